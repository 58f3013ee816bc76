import pytest
from sklearn.datasets import load_digits

from twinsvm import TWSVM


@pytest.mark.parametrize("multiclass", ["pairs", "rest"])
def test_linear_twsvm_converges_without_a_ridge_on_pixels_that_a_class_never_inks(multiclass):
    X, y = load_digits(return_X_y=True)
    model = TWSVM(kernel="linear", multiclass=multiclass).fit(X[::2], y[::2])
    assert model.report_.converged and model.report_.duality_gap <= 1e-4
    assert model.score(X[1::2], y[1::2]) > 0.9
