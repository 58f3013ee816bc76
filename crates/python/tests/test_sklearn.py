"""The estimators as scikit-learn uses them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import twinsvm

METHODS = [twinsvm.TWSVM, twinsvm.LSTSVM, twinsvm.WLSTSVM, twinsvm.ILSTSVM, twinsvm.SMIILSTSVM]
ESTIMATORS = [
    *(method(kernel=kernel) for method in METHODS for kernel in ("rbf", "linear")),
    twinsvm.ILSTSVM(kernel="auto"),
    twinsvm.ILSTSVM(probability=True),
    twinsvm.TwinSVMCV(),
    twinsvm.BGDRegressor(),
    twinsvm.SGDRegressor(),
]


def expected_failures(estimator):
    ridgeless = (twinsvm.TWSVM, twinsvm.LSTSVM, twinsvm.WLSTSVM)
    if isinstance(estimator, ridgeless) and estimator.kernel == "linear":
        reason = (
            "15 rows of 30 columns without a ridge are singular: scores agree to 1e-6, not 1e-7"
        )
    else:
        return {}
    return {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_conformance(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", [*METHODS, twinsvm.TwinSVMCV])
def test_frames_and_string_labels_in_meta_estimators(method, blobs):
    X = pd.DataFrame(blobs[0], columns=list("abcd"))
    y = pd.Series(np.array(["low", "mid", "high"])[blobs[1]])
    estimator = method(landmarks=40)
    for wrapped in [
        make_pipeline(StandardScaler(), estimator),
        GridSearchCV(estimator, {"c": [0.1, 0.5]}, cv=2),
        CalibratedClassifierCV(estimator, cv=2),
    ]:
        fitted = clone(wrapped).fit(X, y)
        assert fitted.score(X, y) > 0.9
        assert list(fitted.classes_) == ["high", "low", "mid"]
        assert (pickle.loads(pickle.dumps(fitted)).predict(X) == fitted.predict(X)).all()
