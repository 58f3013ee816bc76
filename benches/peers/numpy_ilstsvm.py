"""Two-class ILSTSVM as a careful NumPy user would write it, with twinsvm's default penalties."""

from typing import Self

import numpy as np
from inputs import Array
from scipy.linalg import solve


class NumpyILSTSVM:
    """Linear, or Gaussian with γ = 1 / features on the given landmarks."""

    def __init__(self, landmarks: Array | None = None) -> None:
        self.landmarks = landmarks
        self.c, self.ridge = (2**-6, 0.5) if landmarks is None else (0.25, 0.125)

    def fit(self, X: Array, y: Array) -> Self:
        self.mean = X.mean(axis=0)
        centred = X - self.mean
        self.deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
        G_A, G_B = (self._moments(centred[y == label]) for label in (1, 0))
        ridge = self.ridge * np.eye(len(G_A))
        self.planes = np.column_stack(
            [
                solve(G_A + self.c * G_B + ridge, -self.c * G_B[-1], assume_a="pos"),
                solve(G_B + self.c * G_A + ridge, self.c * G_A[-1], assume_a="pos"),
            ]
        )
        return self

    def decision_function(self, X: Array) -> Array:
        residuals = np.abs(self._features(X - self.mean) @ self.planes[:-1] + self.planes[-1])
        return np.subtract(residuals[:, 1], residuals[:, 0])  # type: ignore[no-any-return]

    def _moments(self, centred: Array) -> Array:
        features = self._features(centred)
        sums = np.ones(len(features)) @ features
        return np.block([[features.T @ features, sums[:, None]], [sums, len(features)]])

    def _features(self, centred: Array) -> Array:
        """Overwrites its argument."""
        centred /= self.deviation
        if self.landmarks is None:
            return centred
        gamma, Z = 1 / centred.shape[1], (self.landmarks - self.mean) / self.deviation
        K: Array = centred @ (2 * gamma * Z.T)
        K -= gamma * np.einsum("ij,ij->i", centred, centred)[:, None]
        K -= gamma * np.einsum("ij,ij->i", Z, Z)
        return np.exp(K, out=K)
