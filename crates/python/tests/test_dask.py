"""Dask fits on a real cluster of worker processes, on loopback."""

import os
import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, wait
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import twinsvm.dask
from twinsvm import ILSTSVM, LSTSVM, SMIILSTSVM, TWSVM, TwinSVMCV


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **options)
    with cluster, Client(cluster) as client:
        yield client


def assert_same(a, b, X):
    assert_array_equal(a.classes_, b.classes_)
    assert_allclose(a.decision_function(X), b.decision_function(X), atol=1e-7)


@pytest.mark.parametrize(
    "estimator",
    [
        ILSTSVM(landmarks=40),
        SMIILSTSVM(landmarks=40, class_weight="balanced"),
        LSTSVM(kernel="linear"),
    ],
)
def test_sorted_weighted_arrays_equal_one_machine(estimator, blobs):
    order = np.argsort(blobs[1])
    X, y, weights = blobs[0][order], blobs[1][order], np.arange(600) % 3
    pieces = da.from_array(X, (70, 2)), da.from_array(y, 250), da.from_array(weights, 70)
    spread = twinsvm.dask.fit(clone(estimator), *pieces)
    assert_same(spread, clone(estimator).fit(X, y, weights, like=spread), X)
    # So few rows are all in the sample, so even the feature map is the same.
    local = clone(estimator).fit(X, y, weights)
    assert_same(spread, local, X)
    assert_same(twinsvm.dask.fit(clone(estimator), *pieces, like=local), local, X)


def test_a_frame_with_text_labels_and_empty_partitions(blobs):
    frame = pd.DataFrame(blobs[0], columns=list("abcd"))
    frame = frame.assign(kind=np.array(["x", "y", "z"])[blobs[1]], row=range(600))
    lazy = dd.from_pandas(frame, npartitions=6)
    lazy, frame = lazy[lazy.row >= 250], frame[250:]
    spread = twinsvm.dask.fit(ILSTSVM(landmarks=40), lazy[list("abcd")], lazy.kind)
    assert list(spread.feature_names_in_) == list("abcd")
    assert_same(spread, ILSTSVM().fit(frame, frame.kind, like=spread), frame)


def test_a_sample_stands_for_more_rows_than_it_holds():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 2))
    X = X[np.argsort(np.hypot(*X.T))]
    y = np.arange(30_000) > 20_000
    spread = twinsvm.dask.fit(ILSTSVM(landmarks=50), da.from_array(X, 3000), da.from_array(y, 3000))
    assert abs(spread.score(X, y) - ILSTSVM(landmarks=50).fit(X, y).score(X, y)) < 0.02


def test_a_killed_worker_changes_nothing(blobs, tmp_path):
    X, y = blobs
    marker = tmp_path / "killed"

    def die_once(block, block_id):
        if block_id[0] == 5 and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    rows = da.from_array(X, (50, 4)).map_blocks(die_once, meta=X[:0])
    spread = twinsvm.dask.fit(ILSTSVM(kernel="linear"), rows, da.from_array(y, 50))
    assert marker.exists()
    assert_same(spread, ILSTSVM(kernel="linear").fit(X, y), X)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_errors_say_what_and_where(kernel, blobs):
    X, y = blobs[0].copy(), da.from_array(blobs[1], 100)
    with pytest.raises(ValueError, match="one class"):
        twinsvm.dask.fit(ILSTSVM(kernel=kernel), da.from_array(X, 100), y * 0)
    X[205, 1] = np.nan
    with pytest.raises(ValueError, match="partition 2: row 5, column 1"):
        twinsvm.dask.fit(ILSTSVM(kernel=kernel), da.from_array(X, 100), y)
    with pytest.raises(ValueError, match="all its rows at once"):
        twinsvm.dask.fit(TWSVM(kernel=kernel), da.from_array(X, 100), y)
    with pytest.raises(ValueError, match="must be Dask"):
        twinsvm.dask.fit(ILSTSVM(kernel=kernel), X, y)


@pytest.mark.parametrize(("kernel", "documented"), [("linear", 10e3), ("rbf", 2.2e6)])
def test_the_documented_bytes_of_a_partition(kernel, documented):
    X = np.random.default_rng(0).normal(size=(2000, 32))
    model = ILSTSVM(kernel=kernel, landmarks=500).fit(X, X[:, 0] > 0)
    empty = twinsvm._native.Sum.empty(model._settings(), model._model if kernel == "rbf" else None)
    moments = empty.plus_rows(model._batch(X, X[:, 0] > 0, None), None)
    assert len(pickle.dumps(moments)) == pytest.approx(documented + 5 * len(X), rel=0.05)


@pytest.mark.parametrize("key", ["1", 7])
def test_a_class_weight_for_no_class_is_refused(key, blobs):
    X, y = (da.from_array(each, 100) for each in blobs)
    with pytest.raises(ValueError, match=f"class_weight has {key!r}"):
        twinsvm.dask.fit(ILSTSVM(kernel="linear", class_weight={key: 50}), X, y)


@pytest.mark.parametrize(("method", "scheduler"), [("disk", "threads"), ("p2p", None)])
@pytest.mark.parametrize("step", ["shuffle", "join"])
def test_shuffled_rows_keep_their_labels_or_are_refused(step, method, scheduler, blobs):
    frame = pd.DataFrame(blobs[0], columns=list("abcd")).assign(y=blobs[1], g=np.arange(600) % 7)
    expected, columns = ILSTSVM(kernel="linear").fit(*blobs), list("abcd")
    with dask.config.set({"dataframe.shuffle.method": method, "scheduler": scheduler}):
        lazy = dd.from_pandas(frame, npartitions=4)
        groups = dd.from_pandas(pd.DataFrame({"g": range(7)}), npartitions=4)
        lazy = lazy.shuffle("g") if step == "shuffle" else lazy.merge(groups, on="g")
        with pytest.raises(ValueError, match="would not pair up"):
            twinsvm.dask.fit(clone(expected), lazy[columns].values, lazy.y.values)
        kept = lazy.persist()
        # Under Python 3.11, Dask can deadlock if two threads work on its expressions at once.
        wait(kept)
        for X, y in [(lazy[columns], lazy.y), (kept[columns].values, kept.y.values)]:
            assert_same(twinsvm.dask.fit(clone(expected), X, y), expected, blobs[0])


def test_a_search_tunes_on_the_sample_that_it_would_draw_in_memory():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 3))
    y = np.where(X[:, 0] + rng.normal(size=30_000) > 0, "up", "down")
    y[:40] = "rare"
    local = TwinSVMCV(kernel="linear").fit(X, y)
    spread = twinsvm.dask.fit(clone(local), da.from_array(X, 7000), da.from_array(y, 7000))
    assert spread.best_params_ == local.best_params_
    assert spread.best_score_ == pytest.approx(local.best_score_)
    assert_array_equal(spread.best_estimator_.predict(X), spread.predict(X))
    assert (spread.predict(X) == local.predict(X)).mean() > 0.99
    with pytest.raises(ValueError, match="all its rows at once"):
        twinsvm.dask.fit(TwinSVMCV(method="twsvm"), da.from_array(X, 7000), da.from_array(y, 7000))


def test_the_ledger_follows_the_partitions(blobs):
    X, y = blobs
    spread = twinsvm.dask.fit(ILSTSVM(landmarks=40), da.from_array(X, 70), da.from_array(y, 70))
    spread.forget(X[::50], y[::50])
    with pytest.raises(ValueError, match="cannot forget row 1"):
        spread.forget(X[549:551], y[549:551])
