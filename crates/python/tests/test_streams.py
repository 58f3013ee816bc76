"""Updates against a fresh fit on the same feature map."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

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


def test_forgetting_most_landmarks_warns(blobs):
    X, y = blobs
    model = ILSTSVM().fit(X[:300], y[:300]).partial_fit(X[300:], y[300:])
    with pytest.warns(UserWarning, match="only 20 remain"):
        model.forget(X[:280], y[:280])
