"""The regressors and the filters."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge

from twinsvm import LMS, NLMS, RLS, BGDRegressor, SGDRegressor


@pytest.mark.parametrize(
    ("regressor", "tolerance"),
    [
        (BGDRegressor(l2=3), 1e-5),
        (SGDRegressor(l2=3), 0.05),
        (SGDRegressor(l2=3, batch_size=8), 0.05),
    ],
)
def test_regressors_reach_ridge(regressor, tolerance, blobs):
    X, y = pd.DataFrame(blobs[0], columns=list("abcd")), blobs[1]
    expected = Ridge(alpha=3).fit(X, y).predict(X)
    assert_allclose(regressor.fit(X, y).predict(X[list("dcba")]), expected, atol=tolerance)
    assert_allclose(X @ regressor.coef_ + regressor.intercept_, expected, atol=tolerance)


@pytest.mark.parametrize("regressor", [BGDRegressor, SGDRegressor])
def test_divergence_names_a_usable_step(regressor):
    X = np.arange(1000, 10_001, 1000).reshape(-1, 1)
    with pytest.raises(ValueError, match="diverged") as caught:
        regressor(step=0.01).fit(X, 2 * X[:, 0])
    usable = float(re.search(r"a step of (\S+)", str(caught.value))[1])
    assert_allclose(regressor(step=usable, fit_intercept=False).fit(X, 2 * X[:, 0]).coef_, [2])


def test_running_out_of_passes_warns(blobs):
    with pytest.warns(ConvergenceWarning):
        assert BGDRegressor(max_iter=2).fit(*blobs).n_iter_ == 2


@pytest.mark.parametrize("kind", [LMS, NLMS, RLS])
def test_filters_learn_a_response_in_any_form(kind):
    signal = np.random.default_rng(0).integers(-32768, 32767, 3000, dtype=np.int16)
    response = [0.5, -0.3, 0.1]
    desired = np.convolve(signal, response)[: len(signal)]
    whole = kind(3)
    output, error = whole.process(signal, desired)
    assert_allclose(whole.weights, response, atol=1e-5)
    assert_array_equal(error, desired - output)

    windows = np.lib.stride_tricks.sliding_window_view(np.r_[0, 0, signal], 3)[:, ::-1]
    assert_array_equal(kind(3).process(windows, desired)[0], output)

    resumed = kind(3)
    resumed.process(signal[:7], desired[:7])
    with pytest.raises(ValueError, match="index 1 is NaN"):
        resumed.process([1, np.nan], [0, 0])
    resumed = pickle.loads(pickle.dumps(resumed))
    assert_array_equal(resumed.process(signal[7:], desired[7:])[0], output[7:])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: LMS(-1), "taps"),
        (lambda: LMS(2, schedule="slow"), "schedule"),
        (lambda: NLMS(2, step=2), "between 0 and 2"),
        (lambda: RLS(2, forgetting=1.5), "forgetting"),
    ],
)
def test_bad_settings_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()
