"""Probabilities, costs, splits of one's own, and the columns that matter."""

import io
import json
import subprocess

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_selection import RFE
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, TimeSeriesSplit

import twinsvm
import twinsvm.dask
from twinsvm import ILSTSVM, TwinSVMCV

METHODS = [twinsvm.TWSVM, twinsvm.LSTSVM, twinsvm.WLSTSVM, ILSTSVM, twinsvm.SMIILSTSVM]


def program(*arguments):
    return subprocess.check_output(["twinsvm", *map(str, arguments)], text=True)


def customers(count):
    """They leave if their plan is basic and they call often. One label in ten is flipped."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "plan": rng.choice(["basic", "plus", "gold"], count),
            "calls": rng.integers(10_000, size=count) / 128,
            "noise": rng.integers(10_000, size=count) / 128,
        }
    )
    left = ((X.plan == "basic") & (X.calls > 25)) ^ (rng.random(count) < 0.1)
    return X, left.rename("left")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kernel", ["auto", "rbf"])
def test_a_fixed_model_has_probabilities_on_request(method, kernel, blobs):
    X, y = blobs
    plain = method(kernel=kernel, landmarks=40).fit(X, y)
    assert plain.score(X, y) > 0.9
    assert not hasattr(plain, "predict_proba")
    model = clone(plain).set_params(probability=True).fit(X, y)
    chances = model.predict_proba(X)
    assert log_loss(y, chances) < 0.2
    assert_array_equal(chances.argmax(axis=1), model.predict(X))
    assert_array_equal(model.decision_function(X).argmax(axis=1), model.predict(X))
    assert_allclose(model.planes_[0].w, plain.planes_[0].w, atol=1e-9)


def test_costs_and_thresholds_move_only_the_decision(tmp_path):
    X, y = customers(600)
    plain, costly = TwinSVMCV().fit(X, y), TwinSVMCV(costs={True: 9}).fit(X, y)
    chance = plain.predict_proba(X)[:, 1]
    costly.save(tmp_path / "model")
    loaded = twinsvm.load(tmp_path / "model")
    assert loaded.costs == {True: 9}
    for model in (costly, loaded, clone(loaded).fit(X, y), clone(loaded).partial_fit(X, y)):
        assert_allclose(model.predict_proba(X)[:, 1], chance)
        assert_array_equal(model.predict(X), chance > 0.1)
        assert_array_equal(model.predict(X, threshold=0.8), chance > 0.8)
    with pytest.raises(ValueError, match="cost for maybe"):
        TwinSVMCV(costs={"maybe": 2}).fit(X, y)
    with pytest.raises(ValueError, match="no probabilities"):
        ILSTSVM().fit(X, y).predict(X, threshold=0.3)


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"scoring": "f1", "landmarks": 50},
        {"scoring": "roc_auc", "kernel": "linear", "class_weight": {True: 2}},
        {"scoring": "neg_log_loss", "gamma": 0.5, "landmarks": 50, "class_weight": "balanced"},
    ],
)
def test_the_best_parameters_fit_the_same_model(given):
    X, y = customers(500)
    search = TwinSVMCV(**given).fit(X, y)
    kernel = given.get("kernel", "rbf" if "gamma" in given else "auto")
    assert (search.best_params_["kernel"], search.scoring_) == (
        kernel,
        search.scoring or "accuracy",
    )
    assert (search.best_score_ < 0) == (search.scoring == "neg_log_loss")
    again = ILSTSVM(**search.best_params_).fit(X, y)
    assert_allclose(again.decision_function(X), search.decision_function(X), atol=1e-8)
    assert_allclose(again.predict_proba(X), search.predict_proba(X), atol=1e-8)


def test_shards_share_the_calibration():
    X, y = customers(600)
    whole = TwinSVMCV(costs={True: 3}).fit(X, y)
    first, second = (TwinSVMCV().fit(X[part], y[part], like=whole) for part in (y, ~y))
    first.merge(second)
    assert_allclose(first.predict_proba(X), whole.predict_proba(X), atol=1e-6)
    assert_array_equal(first.predict(X), whole.predict(X))
    with pytest.raises(ValueError, match="differs from like's"):
        TwinSVMCV(c=7).fit(X, y, like=whole)
    with pytest.raises(ValueError, match="need a calibration"):
        ILSTSVM(c=7, probability=True).fit(X, y, like=whole)


def test_dask_keeps_costs_and_refuses_what_it_cannot_honour(blobs):
    X, y = blobs
    spread = da.from_array(X, chunks=(200, -1)), da.from_array(y, chunks=200)
    model = twinsvm.dask.fit(TwinSVMCV(costs={2: 50}), *spread)
    assert_array_equal(model.predict(X), (model.predict_proba(X) * [1, 1, 50]).argmax(axis=1))
    for estimator in (TwinSVMCV(cv=3), ILSTSVM(probability=True)):
        with pytest.raises(ValueError, match="Dask"):
            twinsvm.dask.fit(estimator, *spread)


@pytest.mark.parametrize("kernel", ["auto", "rbf"])
def test_splitters_keep_near_copies_from_leaking(kernel):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(80), 8)
    X = rng.random((80, 4))[groups] + 0.005 * rng.random((640, 4))
    y = rng.integers(2, size=80)[groups]

    def score(cv, **given):
        return TwinSVMCV(kernel=kernel, landmarks=100, cv=cv).fit(X, y, **given).best_score_

    assert score(None) > 0.9
    for cv in (None, 3, GroupKFold(4), LeaveOneGroupOut()):
        assert score(cv, groups=groups) < 0.7
    assert score(TimeSeriesSplit(3)) < 0.7
    with pytest.raises(ValueError, match="does not suit the rows"):
        score([([0, 1], [640])])


@pytest.mark.parametrize("estimator", [TwinSVMCV(), ILSTSVM()])
def test_rfe_finds_a_pair_that_matters_only_together(estimator):
    X = np.random.default_rng(0).uniform(-1, 1, (600, 6))
    selector = RFE(estimator, n_features_to_select=2, step=2).fit(X, X[:, 1] * X[:, 4] > 0)
    assert selector.get_support(indices=True).tolist() == [1, 4]


def test_reasons_name_the_columns_of_a_frame(tmp_path):
    X, y = customers(600)
    X.insert(0, "customer", [f"C{i}" for i in range(600)])
    with pytest.warns(UserWarning, match="left out"):
        model = TwinSVMCV().fit(X, y)
    shares = dict(zip(X.columns, model.feature_importances_, strict=True))
    assert shares.pop("customer") == 0
    assert shares["plan"] + shares["calls"] > 0.95
    new = pd.DataFrame({"noise": [9, np.nan], "calls": [70, 3], "plan": ["gold", "basic"]})
    reasons = model.explain(new, 2)
    assert [row[0].column for row in reasons] == ["plan", "calls"]

    model.save(tmp_path / "model")
    new.to_csv(tmp_path / "new.csv", index=False)
    assert json.loads(program("inspect", tmp_path / "model", "--json"))["importance"] == shares
    text = program("predict", tmp_path / "model", tmp_path / "new.csv", "--explain", 2)
    effects = pd.read_csv(io.StringIO(text))[["effect_1", "effect_2"]]
    assert_allclose(effects, [[reason.effect for reason in row] for row in reasons], rtol=0.01)


# The longer files exceed the search's sample.
@pytest.mark.parametrize(("kernel", "count"), [("auto", 500), ("auto", 62_000), ("rbf", 21_000)])
def test_the_program_gives_the_same_model_and_figures(kernel, count, tmp_path):
    data, saved = tmp_path / "data.csv", tmp_path / "model"
    pd.concat(customers(count), axis=1).to_csv(data, index=False)
    options = f"--kernel {kernel} --landmarks 24 --seed 7 --cost True=2"
    program("train", data, "-o", saved, *options.split())
    X = pd.read_csv(data)
    y = X.pop("left")
    model = TwinSVMCV(kernel=kernel, landmarks=24, random_state=7, costs={True: 2}).fit(X, y)
    theirs = pd.read_csv(io.StringIO(program("predict", saved, data, "--probabilities")))
    assert_allclose(theirs[["p_False", "p_True"]], model.predict_proba(X), atol=1e-7)
    assert_array_equal(theirs.label, model.predict(X))

    figures = json.loads(program("eval", saved, data, "--json"))
    for name, metric in [
        ("auc", roc_auc_score),
        ("average_precision", average_precision_score),
        ("log_loss", log_loss),
    ]:
        assert figures[name] == pytest.approx(metric(y, theirs.p_True), abs=1e-5)
