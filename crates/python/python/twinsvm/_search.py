"""The automatic search."""

from numbers import Integral
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.utils import Tags

from . import _inputs
from ._base import Classifier, ClassWeight, Costs, Kernel, Multiclass, Rule, Scale, Splits
from ._classifiers import METHODS, Incremental
from ._inputs import Seed

Scoring: TypeAlias = Literal[
    "accuracy",
    "balanced_accuracy",
    "f1",
    "auc",
    "roc_auc",
    "average_precision",
    "log_loss",
    "neg_log_loss",
]
SKLEARN_NAMES = {"roc_auc": "auc", "neg_log_loss": "log_loss"}
_GROUP_FOLDS = 5


class TwinSVMCV(Incremental):
    """A twin SVM that learns its kernel, tunes itself and calibrates its probabilities.

    It chooses gamma, c, ridge and rule where they are None. The other parameters are those of
    `ILSTSVM`. On sparse rows of over 1,024 columns it takes the linear model; there
    ``multiclass="auto"`` is each class against the rest, and ``scale="auto"`` is tuned.

    Parameters
    ----------
    method : "ilstsvm", "lstsvm", "wlstsvm", "twsvm" or "smi-ilstsvm".
    kernel : None is "auto", which is learned from the data, or "rbf" if gamma is given.
    scoring : "accuracy", "balanced_accuracy", "f1", "auc", "average_precision" or "log_loss"; or
        "roc_auc" and "neg_log_loss", as in scikit-learn. None is accuracy, or balanced accuracy
        if the classes are balanced. F1 and balanced accuracy also move the decision.
    cv : A number of folds, a scikit-learn splitter, or pairs of training and test positions.
        None deals shuffled folds, or keeps together the ``groups`` that `fit` is given.
    probability : False skips the calibration, if there is nothing to tune either.

    Attributes
    ----------
    best_estimator_ : The model that predicts, fitted on every row. It can go on as a stream.
    best_params_ : Its parameters.
    best_score_, scoring_ : The winning score and its metric. As the best of many, the score is
        optimistic; ``cross_val_score`` of this estimator is not. It is None if no row was held
        out, and with many classes may be only that of telling the closest pairs apart.
    """

    _takes_gaps = True

    def __init__(
        self,
        *,
        method: Literal["ilstsvm", "lstsvm", "wlstsvm", "twsvm", "smi-ilstsvm"] = "ilstsvm",
        scoring: Scoring | None = None,
        cv: Any = None,
        kernel: Kernel | None = None,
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
        scale: Scale = "auto",
        multiclass: Multiclass = "auto",
        class_weight: ClassWeight = None,
        probability: bool = True,
        costs: Costs = None,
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
            probability=probability,
            costs=costs,
            ledger=ledger,
            tolerance=tolerance,
            max_passes=max_passes,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        del self.window
        self.method = method
        self.scoring = scoring
        self.cv = cv

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        like: Classifier | None = None,
    ) -> Self:
        """Searches, then fits the best parameters to every row.

        ``groups`` goes to the splitter. With ``like``, a fitted model, there is no search: this
        model takes its parameters, feature map and calibration, so that the two can merge.
        """
        targets = _inputs.targets(y)
        self._check_class_weight(targets)
        if like is None:
            self._train("search", X, y, sample_weight, self._splits(X, targets, groups))
            return self._name_best(targets.dtype, X, y)
        method, params = like._fitted().params()
        shared = {
            name: params[name] for name in ("kernel", "gamma", "rule", "c1", "c2", "c3", "c4")
        }
        for name, value in {**shared, "c": params["c1"], "ridge": params["c3"]}.items():
            if getattr(self, name) not in (None, value):
                raise ValueError(f"{name}={getattr(self, name)!r} differs from like's {value!r}")
        settings = METHODS[method](**params)._settings()
        if self.class_weight is not None:
            own = self._settings()
            settings.update(balanced=own["balanced"], class_weights=own["class_weights"])
        settings["ledger"] = settings["ledger"] and self.ledger
        self._fit_like(like, settings, X, targets, sample_weight)
        self.best_score_, self.scoring_ = None, getattr(like, "scoring_", "accuracy")
        return self._name_best(targets.dtype, None, y)

    def _splits(self, X: Any, targets: Any, groups: Any) -> Splits | None:
        cv = self.cv
        if groups is not None and (cv is None or isinstance(cv, Integral)):
            cv = GroupKFold(min(_GROUP_FOLDS, len(np.unique(groups))) if cv is None else cv)
        if cv is None:
            return None
        ids = _inputs.labels(targets)[0]
        positions = np.arange(len(ids), dtype=np.uintp)
        try:
            splits = check_cv(cv, ids, classifier=True).split(X, ids, groups)
            return [(positions[train], positions[test]) for train, test in splits]
        except IndexError as error:
            raise ValueError(f"cv has a split that does not suit the rows: {error}") from error

    def _settings(self) -> dict[str, Any]:
        scoring = SKLEARN_NAMES.get(str(self.scoring), self.scoring)
        return {**super()._settings(), "scoring": scoring, "cv": None}

    def _name_best(self, dtype: Any, X: Any, y: Any) -> Self:
        if self.scoring in SKLEARN_NAMES:
            self.scoring_ = self.scoring
        if self.scoring == "neg_log_loss" and self.best_score_ is not None:
            self.best_score_ = -self.best_score_
        method, params = self._recipe()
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
        return self.fit(X, y, sample_weight)._expect(listed)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
