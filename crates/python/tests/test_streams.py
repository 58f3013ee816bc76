"""Updates against a fresh fit on the same feature map."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsRestClassifier

import twinsvm
from twinsvm import ILSTSVM, LSTSVM, SMIILSTSVM, TWSVM, WLSTSVM


@pytest.fixture(params=[ILSTSVM(landmarks=30), LSTSVM(kernel="linear"), SMIILSTSVM(landmarks=30)])
def estimator(request):
    return clone(request.param)


def assert_equals_a_fit(model, X, y):
    fresh = clone(model).fit(X, y, like=model)
    assert_array_equal(model.classes_, fresh.classes_)
    assert_allclose(model.decision_function(X), fresh.decision_function(X), atol=1e-7)


def test_learn_forget_and_merge(estimator, blobs):
    X, y = blobs
    estimator.fit(X[:300], y[:300]).partial_fit(X[300:301], y[300:301])
    estimator = pickle.loads(pickle.dumps(estimator)).partial_fit(X[301:500], y[301:500])
    assert_equals_a_fit(estimator, X[:500], y[:500])
    assert_equals_a_fit(estimator.forget(X[:50], y[:50]), X[50:500], y[50:500])
    shard = clone(estimator).fit(X[500:], y[500:], like=estimator)
    assert_equals_a_fit(estimator.merge(shard), X[50:], y[50:])


def test_predict_then_learn_equals_a_loop(estimator, blobs):
    X, y = blobs[0], np.array(["a", "bb", "ccc"])[blobs[1]]
    looped, expected = clone(estimator).partial_fit(X[:1], y[:1].tolist()), []
    for i in range(1, len(X)):
        expected.append(looped.predict(X[i : i + 1])[0])
        looped.partial_fit(X[i : i + 1], y[i : i + 1])
    estimator.partial_fit(X[:1], y[:1].tolist())
    assert_array_equal(estimator.predict_then_learn(X[1:], y[1:]), expected)
    assert_equals_a_fit(estimator, X, y)


def test_a_window_keeps_the_latest_rows(blobs):
    X, y = blobs
    model = ILSTSVM(kernel="linear", window=100).fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])
    assert_equals_a_fit(model, X[-100:], y[-100:])


def test_a_refused_update_changes_nothing(estimator, blobs):
    X, y = blobs
    before = estimator.fit(X, y).decision_function(X)
    with pytest.raises(ValueError, match="row 1, column 2"):
        estimator.partial_fit([[1, 1, 1, 1], [1, 1, np.nan, 1]], [0, 7])
    with pytest.raises(ValueError, match="y holds text"):
        estimator.partial_fit(X[:1], ["0"])
    with pytest.raises(ValueError, match="has not learned"):
        estimator.forget(X[:1], [7])
    with pytest.raises(ValueError, match="feature map"):
        estimator.merge(clone(estimator).fit(X[:100], y[:100]))
    assert_array_equal(estimator.decision_function(X), before)


@pytest.mark.parametrize("method", [TWSVM, WLSTSVM])
def test_batch_methods_offer_no_updates(method):
    assert not hasattr(method(), "partial_fit")


def test_a_forget_is_refused_for_a_stranger_or_the_landmarks(blobs):
    X, y = blobs
    model = ILSTSVM().fit(X[:300], y[:300]).partial_fit(X[300:], y[300:])
    with pytest.raises(ValueError, match=r"20 of 300.*train again"):
        model.forget(X[:280], y[:280])
    with pytest.raises(ValueError, match="cannot forget row 2"):
        model.forget(X[[5, 6, 5]], y[[5, 6, 5]])
    assert model.report_.rows == 600


def test_an_endless_stream_can_do_without_the_ledger(blobs, tmp_path):
    X, y = blobs
    ILSTSVM(kernel="linear", ledger=False).fit(X, y).partial_fit(X, y).save(tmp_path / "model")
    model = twinsvm.load(tmp_path / "model")
    size = len(pickle.dumps(model))
    assert len(pickle.dumps(model.partial_fit(X, y))) < size + 100
    assert model.ledger is False


@pytest.mark.parametrize("window", [None, 100, "auto"])
@pytest.mark.parametrize("classes", [["a", "bb", "ccc"], [False, True, True], [5, 1, 3]])
def test_predict_then_learn_starts_a_stream(window, classes, blobs):
    X, y = blobs[0], np.array(classes)[blobs[1]]
    model = ILSTSVM(landmarks=30, window=window)
    started = clone(model).partial_fit(X[:1], y[:1])
    assert model.predict_then_learn(X, y).tolist() == [
        None,
        *started.predict_then_learn(X[1:], y[1:]),
    ]
    assert_array_equal(model.predict(X), started.predict(X), strict=True)
    assert clone(model).predict_then_learn(X[:1], y[:1]).tolist() == [None]
    assert clone(model).predict_then_learn(X[:3], y[:3], [0, 1, 1]).tolist() == [None, None, y[1]]


def test_a_stream_of_frames_keeps_text_and_a_column_that_sleeps(blobs):
    X, y = blobs
    frame = pd.DataFrame({"word": np.array(["p", "q", "r"])[y], "late": X[:, 0]})
    assert (ILSTSVM(window="auto").predict_then_learn(frame, y) == y).mean() > 0.98
    frame = frame.assign(word=["p", "q"] * 300, late=np.where(np.arange(600) < 100, 0, y))
    model = ILSTSVM(landmarks=30).partial_fit(frame[:100], y[:100])
    assert model.partial_fit(frame[100:], y[100:]).score(frame[100:], y[100:]) > 0.98


def test_an_automatic_window_follows_a_drift_and_resumes_from_its_file(blobs, tmp_path):
    X, y = blobs
    model = ILSTSVM(window="auto").partial_fit(X, y, classes=range(4))
    model.save(tmp_path / "model")
    loaded, turned = twinsvm.load(tmp_path / "model"), (y + 1) % 3
    assert loaded.get_params() == model.get_params() | {"random_state": 0}
    answers = model.predict_then_learn(X, turned)
    assert_array_equal(loaded.predict_then_learn(X, turned), answers)
    assert (answers == turned)[200:].mean() > 0.88

    shares = model.predict_proba(X)
    assert_array_equal(shares, loaded.predict_proba(X))
    assert_array_equal(shares.argmax(axis=1), model.predict(X))
    assert log_loss(turned, shares[:, :3]) < 0.3
    assert not hasattr(ILSTSVM(), "predict_proba")
    with pytest.raises(ValueError, match="automatic window cannot forget"):
        model.forget(X[:1], y[:1])
    with pytest.raises(ValueError, match="automatic window cannot share"):
        ILSTSVM().fit(X, y, like=model)
    with pytest.raises(ValueError, match='rows or "auto"'):
        ILSTSVM(window="all").fit(X, y)


@pytest.mark.parametrize("classes", [[False, True], ["no", "yes"], [0, 1]])
def test_class_weights_outlive_the_file(classes, blobs, tmp_path):
    X, y = blobs[0], np.array(classes)[blobs[1] % 2]
    model = ILSTSVM(kernel="linear", class_weight={classes[1]: 9}).fit(X[:300], y[:300])
    model.save(tmp_path / "model")
    loaded = twinsvm.load(tmp_path / "model").partial_fit(X[300:], y[300:])
    assert loaded.class_weight == model.class_weight
    weighted = ILSTSVM().fit(X, y, np.where(y == classes[1], 9, 1), like=model)
    assert_allclose(loaded.decision_function(X), weighted.decision_function(X), atol=1e-9)


def test_class_weights_can_be_given_to_a_model_that_has_none(blobs):
    X, y = blobs
    model = ILSTSVM(kernel="linear").fit(X[:300], y[:300]).set_params(class_weight={2: 9})
    weighted = ILSTSVM().fit(X, y, np.where((y == 2) & (np.arange(600) >= 300), 9, 1), like=model)
    assert_allclose(model.partial_fit(X[300:], y[300:]).planes_[2].w, weighted.planes_[2].w)


def test_an_announced_class_never_wins_before_it_has_rows():
    X, y = load_digits(return_X_y=True)
    early = y != 9
    alone = ILSTSVM(kernel="linear")
    for model in [OneVsRestClassifier(alone), alone]:
        model.partial_fit(X[early], y[early], classes=range(10))
        assert_array_equal(model.classes_, range(10))
        assert 9 not in model.predict(X)
        assert_array_equal(model.decision_function(X).argmax(axis=1), model.predict(X))
        assert model.score(X[early], y[early]) > 0.9
        assert model.partial_fit(X[~early], y[~early]).score(X[~early], y[~early]) > 0.7
    with pytest.raises(ValueError, match="y has 2, which is not in classes"):
        alone.partial_fit(X[:3], y[:3], classes=[0, 1])
    assert_array_equal(alone.fit(X[early], y[early]).classes_, range(9))


@pytest.mark.parametrize("window", [None, "auto"])
def test_announced_classes_are_saved(blobs, tmp_path, window):
    X, y = blobs
    model = ILSTSVM(window=window)
    for rows in np.array_split(np.flatnonzero(y < 2), 4):
        model.partial_fit(
            X[rows], y[rows], classes=None if hasattr(model, "classes_") else [2, 1, 0]
        )
    for predict_only in (False, True):
        model.save(tmp_path / "model", predict_only=predict_only)
        loaded = twinsvm.load(tmp_path / "model")
        assert_array_equal(loaded.classes_, [0, 1, 2])
        assert_array_equal(loaded.decision_function(X), model.decision_function(X))


def late_table(count):
    """The class is in two columns, of which one is constant and one empty at first."""
    rng = np.random.default_rng(0)
    kind, size = rng.integers(6, size=count), rng.choice([50.0, 60.0], count)
    X = pd.DataFrame(
        {"kind": [f"k{k}" for k in kind], "size": size, "noise": rng.normal(size=count)}
    )
    X.loc[:9, "kind"], X.loc[:9, "size"] = "first", np.nan
    return X, (kind % 2 == 1) & (size > 55)


@pytest.mark.parametrize("params", [{}, {"window": 200}, {"window": "auto"}, {"kernel": "auto"}])
def test_a_table_in_pieces_takes_in_late_categories_and_columns(params):
    X, y = late_table(600)
    model = ILSTSVM(**params).partial_fit(X[:1], y[:1])
    for start in range(1, 400, 7):
        model.partial_fit(X[start : start + 7], y[start : start + 7])
    assert model.score(X[400:], y[400:]) > 0.99


def test_a_widened_stream_equals_one_that_had_its_categories_from_the_start():
    X, y = late_table(300)
    X = X.drop(columns="size")
    model = ILSTSVM().partial_fit(X[:10], y[:10])
    before = model.decision_function(X)
    with pytest.raises(ValueError, match="weight"):
        model.partial_fit(X[10:], y[10:], sample_weight=-np.ones(290))
    assert_array_equal(model.decision_function(X), before)
    whole = ILSTSVM().partial_fit(X, y)
    assert_allclose(
        model.partial_fit(X[10:], y[10:]).decision_function(X),
        whole.decision_function(X),
        atol=1e-6,
    )


@pytest.mark.parametrize(("repeats", "width"), [(1, 3), (3, 203)])
def test_a_text_column_stops_growing_and_its_rows_can_still_be_forgotten(repeats, width):
    x = np.random.default_rng(0).normal(size=900)
    X = pd.DataFrame({"name": [f"n{row // repeats}" for row in range(900)], "x": x})
    X.loc[7, "name"] = None
    model = ILSTSVM(kernel="linear").partial_fit(X[:5], x[:5] > 0)
    for start in range(5, 900, 100):
        model.partial_fit(X[start : start + 100], x[start : start + 100] > 0)
    assert len(model.planes_[0].w) == width
    assert model.forget(X[:800], x[:800] > 0).report_.rows == 100


def test_a_stream_refuses_a_class_weight_that_can_match_no_label(blobs):
    X, y = blobs
    with pytest.raises(ValueError, match="class_weight has '1'"):
        ILSTSVM(class_weight={"1": 50}).partial_fit(X, y)
    with pytest.raises(ValueError, match="class_weight has 1"):
        ILSTSVM(class_weight={1: 50}).partial_fit(X, y.astype(str))
    with pytest.raises(ValueError, match="class_weight has 7"):
        ILSTSVM(class_weight={7: 50}).partial_fit(X, y, classes=[0, 1, 2])
    late = ILSTSVM(kernel="linear", class_weight={2: 50})
    assert late.partial_fit(X[y < 2], y[y < 2]).report_.rows == (y < 2).sum()


def test_the_manual_shows_what_its_examples_print(capsys):
    text = (Path(__file__).parents[3] / "docs/streams.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", text, re.DOTALL)
    assert len(examples) == text.count("```python")
    for code, shown in examples:
        exec(code, {})
        assert capsys.readouterr().out == shown
