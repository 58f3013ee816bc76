"""Tables with text, dates and gaps, which give the models that their CSV files do."""

import pickle
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import twinsvm


@pytest.fixture
def churn():
    rng = np.random.default_rng(0)
    count = 400
    plan = rng.choice(np.array(["gold", "basic", "None", None], dtype=object), count)
    joined = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 9000, count), "h")
    spend = rng.normal(size=count).round(3)
    leaves = (spend > 1) | (joined.dayofweek == 6) | (plan == "basic")
    frame = pd.DataFrame(
        {
            "id": np.arange(count) + 100,
            "plan": plan,
            "region": pd.Categorical(rng.choice(["north", "south"], count)),
            "joined": joined,
            "spend": np.where(leaves & (rng.random(count) < 0.3), np.nan, spend),
            "income": [f"${value:,}" for value in rng.integers(500, 90_000, count)],
            "active": pd.array(rng.choice(np.array([True, False, None]), count), "boolean"),
        }
    )
    return frame, pd.Series(np.where(leaves, "leave", "stay"), name="churn")


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("form", [pd.DataFrame, pa.Table.from_pandas, pl.from_pandas])
@pytest.mark.parametrize("columns", [slice(None), ["id", "spend"]])
def test_a_frame_and_its_file_give_the_same_model(form, columns, churn, tmp_path):
    frame, y = churn[0].loc[:, columns], churn[1]
    data, path = tmp_path / "data.csv", tmp_path / "model"
    frame.assign(churn=y).to_csv(data, index=False)
    subprocess.check_output(["twinsvm", "train", data, "-o", path, "--kernel", "linear"])
    ours, theirs = twinsvm.TwinSVMCV(kernel="linear").fit(form(frame), y), twinsvm.load(path)
    expected = theirs.decision_function(pd.read_csv(data))
    assert_allclose(ours.decision_function(form(frame)), expected, atol=1e-9)
    assert list(ours.feature_names_in_) == list(frame.columns)

    pickle.loads(pickle.dumps(ours)).save(path)
    printed = subprocess.check_output(["twinsvm", "predict", path, data], text=True)
    assert printed.split() == list(ours.predict(form(frame)))


def test_what_is_left_out_is_told_and_the_rest_is_learned(churn):
    frame, y = churn
    with pytest.warns(UserWarning, match=r"\(id\) left out"):
        model = twinsvm.ILSTSVM(kernel="linear").fit(frame[:300], y[:300])
    assert model.score(frame[300:], y[300:]) > 0.85
    assert_array_equal(model.predict(frame.to_numpy()), model.predict(frame.drop(columns="id")))
    with pytest.raises(ValueError, match=r'row 0 .*column "joined".*not a date'):
        model.predict(frame.assign(joined="soon"))
    with pytest.raises(ValueError, match="2024-02-01 or 2024-01-02; convert"):
        model.fit(frame.assign(joined="01/02/2024"), y)


def test_categoricals_of_numbers_are_categories():
    codes = np.arange(90) % 3
    model = twinsvm.ILSTSVM(kernel="linear")
    frame = pd.DataFrame({"code": pd.Categorical(codes)})
    assert model.fit(frame, codes == 1).score(frame.astype(float), codes == 1) == 1


@pytest.mark.parametrize("gaps_in_training", [False, True])
def test_a_search_fills_the_gaps_of_an_array_with_the_mean(gaps_in_training, blobs):
    X, y = blobs[0].copy(), blobs[1]
    X[:3, 1] = np.nan if gaps_in_training else 0
    model = twinsvm.TwinSVMCV(kernel="linear").fit(X, y)
    rows = np.array([[1, np.nan, 2, 3], [1, np.nanmean(X[:, 1]), 2, 3]])
    assert_allclose(*model.decision_function(rows))
    with pytest.raises(ValueError, match="NaN"):
        twinsvm.ILSTSVM().fit(np.where(X > 1, np.nan, X), y)


def test_a_search_learns_forgets_and_merges(churn):
    frame, y = churn[0].drop(columns="id"), churn[1]
    model = twinsvm.TwinSVMCV(kernel="linear").partial_fit(frame[:300], y[:300])
    before = model.decision_function(frame)
    after = model.partial_fit(frame[300:], y[300:]).decision_function(frame)
    assert not np.allclose(before, after)
    assert_allclose(model.forget(frame[300:], y[300:]).decision_function(frame), before, atol=1e-6)
    shard = twinsvm.ILSTSVM(**model.best_params_).fit(frame[300:], y[300:], like=model)
    assert_allclose(model.merge(shard).decision_function(frame), after, atol=1e-6)


@pytest.mark.parametrize("form", [pd.DataFrame, pa.Table.from_pandas, pl.from_pandas])
@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Paris", "Asia/Kolkata"])
def test_times_in_any_zone_are_read_as_their_text_is(form, zone):
    times = pd.Series(pd.date_range("2024-03-01", periods=600, freq="7205250ms", tz=zone))
    at_night = times.dt.hour < 6
    times[7] = pd.NaT
    text = pd.DataFrame({"at": times.map(str)})
    model = twinsvm.ILSTSVM(kernel="linear").fit(text, at_night)
    scores = model.decision_function(form(times.to_frame("at")))
    assert_array_equal(scores, model.decision_function(text))
    assert ((scores > 0) == at_night).mean() > 0.99


@pytest.mark.parametrize("form", [pd.DataFrame, pa.table, pl.DataFrame])
def test_a_column_of_lists_is_refused_by_name(form):
    table = form({"size": [1.0, 2.0, 3.0], "tags": [[1], [2, 3], []]})
    with pytest.raises(ValueError, match="column 'tags' must hold one number, word or date"):
        twinsvm.TwinSVMCV().fit(table, [0, 1, 0])
