"""The automatic search."""

from typing import Any, Literal, Self

from sklearn.utils import Tags

from . import _inputs
from ._base import ClassWeight, Kernel, Multiclass, Rule, Scale
from ._classifiers import METHODS, Incremental
from ._inputs import Seed


class TwinSVMCV(Incremental):
    """A twin SVM that tunes gamma, c, ridge and rule by cross-validation, where they are None.

    The other parameters are those of `ILSTSVM`. With two classes beyond 10:1 and no
    ``class_weight``, it balances the classes.

    Parameters
    ----------
    method : "ilstsvm", "lstsvm", "wlstsvm", "twsvm" or "smi-ilstsvm".
    scoring : "accuracy", "balanced_accuracy" or "f1". None is accuracy, or balanced accuracy
        if the classes are balanced.

    Attributes
    ----------
    best_estimator_ : The model that predicts, fitted on every row. It can go on as a stream.
    best_params_ : Its parameters.
    best_score_, scoring_ : The winning score and its metric. As the best of many, the score is
        optimistic; ``cross_val_score`` of this estimator is not. It is None if nothing was tuned,
        and with more than four classes may be only that of telling the closest pairs apart.
    """

    _takes_gaps = True

    def __init__(
        self,
        *,
        method: Literal["ilstsvm", "lstsvm", "wlstsvm", "twsvm", "smi-ilstsvm"] = "ilstsvm",
        scoring: Literal["accuracy", "balanced_accuracy", "f1"] | None = None,
        kernel: Kernel = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1.0,
        landmarks: int | Literal["all"] = 1000,
        c: float | None = None,
        ridge: float | None = None,
        c1: float | None = None,
        c2: float | None = None,
        c3: float | None = None,
        c4: float | None = None,
        rule: Rule | None = None,
        scale: Scale = "standard",
        multiclass: Multiclass = "pairs",
        class_weight: ClassWeight = None,
        ledger: bool = True,
        tolerance: float = 1e-4,
        max_passes: int = 2000,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            kernel=kernel,
            gamma=gamma,
            degree=degree,
            coef0=coef0,
            landmarks=landmarks,
            c=c,
            ridge=ridge,
            c1=c1,
            c2=c2,
            c3=c3,
            c4=c4,
            rule=rule,
            scale=scale,
            multiclass=multiclass,
            class_weight=class_weight,
            ledger=ledger,
            tolerance=tolerance,
            max_passes=max_passes,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        del self.window
        self.method = method
        self.scoring = scoring

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # type: ignore[override]
        """Searches, then fits the best parameters to every row."""
        targets = _inputs.targets(y)
        self._check_class_weight(targets)
        return self._train("search", X, y, sample_weight)._name_best(targets.dtype, X, y)

    def _name_best(self, dtype: Any, X: Any, y: Any) -> Self:
        method, params = self._model.params()
        params["class_weight"] = self.class_weight or params["class_weight"]
        del params["window"]
        self.best_params_ = params
        best = METHODS[method](**self.best_params_, n_jobs=self.n_jobs)
        self.best_estimator_ = best._adopt(self._model, dtype, X, y)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learns more rows with the parameters that were found. The first call searches."""
        if hasattr(self, "_model"):
            return super().partial_fit(X, y, classes, sample_weight)
        listed = () if classes is None else self._announce(*map(_inputs.targets, (classes, y)))
        self.fit(X, y, sample_weight)._announced = listed
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
