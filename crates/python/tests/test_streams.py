"""Updates against a fresh fit on the same feature map."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.multiclass import OneVsRestClassifier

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
