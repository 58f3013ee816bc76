"""Linear regression by gradient descent."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning

from . import _inputs, _native
from ._filters import Schedule
from ._inputs import Floats, Seed


class _Regressor(RegressorMixin, BaseEstimator):
    def _settings(self) -> dict[str, Any]:
        return dict(vars(self))

    def fit(self, X: Any, y: Any) -> Self:
        """Minimises ½ Σ (w·x + b − y)² + ½ l2 ‖w‖²."""
        rows = _inputs.dense_matrix(X, type(self).__name__)
        targets = _inputs.vector(_inputs.targets(y), "y")
        self._model = _native.Regression.fit(self._settings(), rows, targets)
        self.coef_, self.intercept_, self.loss_curve_, ran_out = self._model.summary()
        self.n_iter_ = len(self.loss_curve_)
        _inputs.record_features(self, rows.shape[1], _inputs.column_names(X))
        if ran_out and self.tol != 0:
            message = f"the descent had not converged after max_iter={self.max_iter} passes"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Floats:
        """w·x + b for each row. A data frame's columns are matched by name."""
        if not hasattr(self, "_model"):
            raise _inputs.not_fitted(self)
        names, wanted = _inputs.column_names(X), getattr(self, "feature_names_in_", None)
        if names is not None and wanted is not None and not np.array_equal(names, wanted):
            if missing := sorted(set(wanted) - set(names)):
                raise ValueError(f"the model needs a column named {missing[0]!r}")
            X = X[list(wanted)]
        return self._model.predict(
            _inputs.check_width(self, _inputs.dense_matrix(X, type(self).__name__))
        )


class BGDRegressor(_Regressor):
    """Batch gradient descent: one step a pass, by the sum over all rows.

    Parameters
    ----------
    step : None standardises the columns and picks a stable step. A number is applied to the rows
        as given; if it diverges, the error names one that does not.
    l2 : The ridge penalty, as scikit-learn's ``Ridge(alpha=l2)``.
    fit_intercept : Whether to fit b, which is never penalised.
    schedule, schedule_scale : How the step shrinks, and over how many passes.
    max_iter : The most passes.
    tol : Stops when the gradient has fallen to this share of the first; 0 runs every pass.
    target_loss : Stops once a pass's loss is under this.

    Attributes
    ----------
    coef_, intercept_ : w and b, in the units of X.
    loss_curve_ : Each pass's mean squared error, plus l2 ‖w‖² / rows.
    n_iter_ : The passes made.
    """

    def __init__(
        self,
        *,
        step: float | None = None,
        l2: float = 0.0,
        fit_intercept: bool = True,
        schedule: Schedule | Literal["plateau"] | None = None,
        schedule_scale: float = 10.0,
        max_iter: int = 10_000,
        tol: float = 1e-8,
        target_loss: float = 0.0,
    ) -> None:
        self.step = step
        self.l2 = l2
        self.fit_intercept = fit_intercept
        self.schedule = schedule
        self.schedule_scale = schedule_scale
        self.max_iter = max_iter
        self.tol = tol
        self.target_loss = target_loss


class SGDRegressor(_Regressor):
    """Stochastic gradient descent: one step for each row or mini-batch.

    The parameters and attributes are those of `BGDRegressor`, and:

    Parameters
    ----------
    batch_size : Rows a step; their gradients are summed.
    shuffle, random_state : Whether each pass has a new order, and its seed (None is 0).
    schedule : None is "constant" with a step and otherwise "plateau", which divides the step by 5
        after each pass that does not improve the loss.
    tol : Stops when three passes in a row improve the loss by less than this share.
    """

    def __init__(
        self,
        *,
        step: float | None = None,
        l2: float = 0.0,
        fit_intercept: bool = True,
        schedule: Schedule | Literal["plateau"] | None = None,
        schedule_scale: float = 10.0,
        max_iter: int = 1000,
        tol: float = 1e-4,
        target_loss: float = 0.0,
        batch_size: int = 1,
        shuffle: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.step = step
        self.l2 = l2
        self.fit_intercept = fit_intercept
        self.schedule = schedule
        self.schedule_scale = schedule_scale
        self.max_iter = max_iter
        self.tol = tol
        self.target_loss = target_loss
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.random_state = random_state

    def _settings(self) -> dict[str, Any]:
        return vars(self) | {"random_state": _inputs.seed(self.random_state)}
