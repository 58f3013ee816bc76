"""Known values, and the forms in which people bring rows and labels."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from twinsvm import ILSTSVM, LSTSVM, SMIILSTSVM, TWSVM, TwinSVMCV

RIDGE_PLANES = [
    [-0.0453360373, -0.1942637982, 0.1382249483],
    [-0.1040516942, -0.0928821030, 0.7840225397],
]


@pytest.mark.parametrize(
    ("estimator", "planes"),
    [
        (ILSTSVM(c3=0.1, c4=0.3), RIDGE_PLANES),
        (SMIILSTSVM(ridge=0.1, c4=0.3), RIDGE_PLANES),
        (LSTSVM(), [[-0.04301457, -0.19888694, 0.14440921], [-0.16760401, -0.1151195, 1.08286349]]),
        (
            TWSVM(tolerance=1e-12),
            [[-0.1240844, -0.23647097, 0.20575052], [-0.23333333, -0.14710145, 1.45398551]],
        ),
    ],
)
def test_worked_planes_and_their_scores(estimator, planes, worked):
    X, y = worked
    estimator.set_params(kernel="linear", scale="none", c1=0.5, c2=0.25).fit(X, y)
    assert_allclose([[*plane.w, plane.b] for plane in estimator.planes_], planes, atol=1e-6)
    later, earlier = (abs(X @ plane.w + plane.b) for plane in estimator.planes_)
    assert_allclose(estimator.decision_function(X), earlier - later, atol=1e-12)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([2, 4], np.uint8),
        np.array([False, True]),
        np.array([-1.0, 1.0]),
        np.array([0.2, 0.7]),
        np.array([0.2, 0.7], np.float32),
        np.array([1, 2**64 - 1], np.uint64),
        np.array(["no", "yes"]),
        np.array(["10", "9"], object),
    ],
)
def test_labels_come_back_as_they_were_given(classes, worked):
    X, y = worked
    plain, model = ILSTSVM().fit(X, y), ILSTSVM().fit(X, classes[y])
    assert_array_equal(model.decision_function(X), plain.decision_function(X))
    assert_array_equal(model.predict(X), classes[plain.predict(X)], strict=True)


def test_layouts_and_dtypes_agree(blobs):
    X, y = blobs[0].round(), blobs[1]
    expected = ILSTSVM(landmarks=50).fit(X, y).decision_function(X)
    for form in [
        np.asfortranarray(X),
        X.astype(np.float32),
        X.astype(np.int32),
        X.astype(">f8"),
        np.repeat(X, 2, axis=1)[:, ::2],
        X.tolist(),
        pd.DataFrame(X).convert_dtypes(),
    ]:
        scores = ILSTSVM(landmarks=50).fit(form, y).decision_function(form)
        assert_allclose(scores, expected, atol=1e-9)


@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, pd.DataFrame])
def test_float64_is_not_copied(form):
    values = np.random.default_rng(0).normal(size=(20_000, 50))
    X, y = form(values), np.arange(20_000) % 2
    tracemalloc.start()
    ILSTSVM(kernel="linear").fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 10


def test_columns_are_matched_by_name(blobs):
    frame = pd.DataFrame(blobs[0], columns=list("abcd"))
    model = ILSTSVM(landmarks=50).fit(frame, blobs[1])
    shuffled = frame[list("dbca")].assign(note="extra")
    assert_array_equal(model.predict(shuffled), model.predict(blobs[0]))
    with pytest.raises(ValueError, match='column named "c"'):
        model.predict(frame.drop(columns="c"))


@pytest.mark.parametrize(
    ("table", "names"),
    [
        (pa.table, list("abcd")),
        (pa.record_batch, list("abcd")),
        (pl.DataFrame, list("abcd")),
        (pd.DataFrame, [0, "b", 2, "d"]),
        (pd.DataFrame, [0, 1, 2, 3]),
        (pd.DataFrame, [("a", 1), ("a", 2), ("b", 1), ("b", 2)]),
    ],
)
def test_every_kind_of_table_is_matched_by_name(table, names, blobs):
    X, y = blobs
    columns = list(zip(names, X.T.copy(), strict=True))
    model = ILSTSVM(landmarks=50).fit(table(dict(columns)), y)
    assert_array_equal(model.predict(table(dict(columns[::-1]))), model.predict(X))
    assert model.score(X, y) > 0.9


def test_class_weights_are_sample_weights(blobs):
    X, y = blobs
    weighted = ILSTSVM(kernel="linear").fit(X, y, sample_weight=np.where(y == 2, 5, 1))
    by_class = ILSTSVM(kernel="linear", class_weight={2: 5}).fit(X, y)
    assert_array_equal(by_class.decision_function(X), weighted.decision_function(X))


def test_the_search_solves_crossed_lines_and_names_its_choice():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-0.8, 1.2, 400), np.arange(400) % 2
    X = np.column_stack([x, (2 * y - 1) * x + rng.normal(0, 0.08, 400)])
    search = TwinSVMCV(kernel="linear", scoring="balanced_accuracy").fit(X[:200], y[:200])
    assert search.score(X[200:], y[200:]) > 0.9
    assert search.scoring_ == "balanced_accuracy"
    again = clone(search.best_estimator_).fit(X[:200], y[:200])
    assert_allclose(again.decision_function(X), search.decision_function(X))


def test_an_unfinished_twsvm_warns(blobs):
    with pytest.warns(ConvergenceWarning, match="max_passes"):
        assert not TWSVM(max_passes=1, tolerance=1e-12).fit(*blobs).report_.converged


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"kernel": "gauss"}, "kernel must be one of rbf, linear, poly"),
        ({"gamma": "scale"}, "gamma cannot be 'scale'"),
        ({"c": -1}, "above 0"),
        ({"landmarks": 0.5}, "landmarks"),
        ({"class_weight": "even"}, "class_weight"),
        ({"random_state": -1}, "random_state"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_parameters_are_named(params, message, worked):
    with pytest.raises(ValueError, match=message):
        ILSTSVM(**params).fit(*worked)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1] * 9, "one class"),
        ([0, 1] * 4, "9 rows but 8 labels"),
        ([0, 1] * 4 + [np.nan], r"y\[8\] is nan"),
        (["a", "b"] * 4 + [np.nan], r"y\[8\] is nan"),
        (["a", "b"] * 4 + [None], r"y\[8\] is None"),
        (["a", "b"] * 4 + [1], "mixes text and numbers"),
    ],
)
def test_bad_labels_are_named(y, message, worked):
    with pytest.raises(ValueError, match=message):
        ILSTSVM().fit(worked[0], y)


def test_a_kernel_too_large_for_memory_is_refused():
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    with pytest.raises(ValueError, match=r"GiB.*landmarks"):
        ILSTSVM(landmarks="all").fit(X, X[:, 0] > 0)


def test_landmarks_and_planes_give_the_decision_function(worked):
    X, y = worked
    model = ILSTSVM(gamma=0.5, landmarks=4, scale="none").fit(X, y)
    kernel = np.exp(-0.5 * ((X[:, None] - model.landmarks_) ** 2).sum(axis=2))
    later, earlier = (np.abs(kernel @ plane.w + plane.b) for plane in model.planes_)
    assert_allclose(model.decision_function(X), earlier - later)
    assert ILSTSVM(kernel="linear").fit(X, y).landmarks_ is None


def test_a_frame_with_boolean_columns_in_another_order(blobs):
    X, y = blobs
    frame = pd.DataFrame({"a": X[:, 0], "high": X[:, 1] > 10})
    model = ILSTSVM(kernel="linear").fit(frame, y)
    assert_allclose(model.decision_function(frame[["high", "a"]]), model.decision_function(frame))


def test_a_class_weight_for_no_class_is_refused(worked):
    with pytest.raises(ValueError, match="class_weight has '1'"):
        ILSTSVM(class_weight={"1": 5}).fit(*worked)


def test_best_params_give_the_same_model_again(worked):
    search = TwinSVMCV().fit(*worked)
    again = TwinSVMCV(**search.best_params_).fit(*worked)
    assert_array_equal(again.decision_function(worked[0]), search.decision_function(worked[0]))
