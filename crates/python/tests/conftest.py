import numpy as np
import pytest


@pytest.fixture
def worked():
    """The nine rows whose planes are known to ten digits."""
    X = [[0, 0], [1, 0], [0, 1], [1, 1.5], [3.2, 2.5], [3, 3], [4, 3], [3, 4], [4, 5]]
    return np.array(X), np.array([1] * 5 + [0] * 4)


@pytest.fixture
def blobs():
    """Three overlapping classes in columns of very different units."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=600)
    X = rng.normal(size=(600, 4)) + 3 * np.eye(4)[y]
    return X * [1, 10, 0.1, 1000], y
