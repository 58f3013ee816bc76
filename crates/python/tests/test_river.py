"""The stream inside river's pipelines and evaluators."""

import numpy as np
import pytest
from river import compose, datasets, evaluate, metrics, preprocessing

from twinsvm import ILSTSVM
from twinsvm.river import TwinSVMClassifier


def test_rivers_evaluator_sees_the_answers_of_predict_then_learn():
    pairs = list(datasets.Phishing())
    X = np.array([[x[name] for name in sorted(x)] for x, _ in pairs])
    y = np.array([label for _, label in pairs])
    ours = (ILSTSVM(window="auto").predict_then_learn(X, y != y[0]) == (y != y[0]))[1:].mean()
    score = evaluate.progressive_val_score(pairs, TwinSVMClassifier(), metrics.Accuracy())
    assert score.get() == pytest.approx(ours)
    assert ours > 0.89


@pytest.mark.parametrize(
    "estimator", [None, ILSTSVM(kernel="linear", window=300), ILSTSVM(landmarks=100)]
)
def test_a_pipeline_whose_features_appear_as_it_goes(estimator):
    rng = np.random.default_rng(0)
    words = [str(rng.integers(2 + row // 200)) for row in range(1000)]
    pairs = [({"word": word, "noise": rng.normal()}, int(word) % 2 == 1) for word in words]
    features = compose.Select("noise") + (compose.Select("word") | preprocessing.OneHotEncoder())
    model = (features | TwinSVMClassifier(estimator)).clone()
    accuracy, auc = evaluate.progressive_val_score(
        pairs, model, metrics.Accuracy() + metrics.ROCAUC()
    )
    assert min(accuracy.get(), auc.get()) > 0.9


def test_a_refused_row_changes_nothing():
    model = TwinSVMClassifier(ILSTSVM(kernel="linear"))
    assert (model.predict_one({"a": 1}), model.predict_proba_one({"a": 1})) == (None, {})
    model.learn_one({"a": 1}, "low")
    with pytest.raises(ValueError, match="finite"):
        model.learn_one({"a": 1, "b": np.inf}, "high")
    assert model.stream.n_features_in_ == 1
    with pytest.raises(ValueError, match="encode text first"):
        model.learn_one({"a": "word"}, "high")
    assert model.predict_proba_one({"a": 5}) == {"low": 1.0}


def test_a_stream_that_has_let_its_rows_go_refuses_a_new_feature():
    model = TwinSVMClassifier(ILSTSVM(kernel="linear"))
    for row in range(300):
        model.learn_one({"a": row}, row % 2)
    with pytest.raises(ValueError, match="columns are fixed"):
        model.learn_one({"a": 1, "b": 2}, 0)
