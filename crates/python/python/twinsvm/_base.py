"""What every twin SVM estimator shares."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any, ClassVar, Literal, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from . import _frames, _inputs, _native
from ._inputs import Batch, Floats, Label, Matrix, Seed
from ._results import Plane, Reason, Report

Kernel: TypeAlias = Literal["auto", "rbf", "linear", "poly"]
Rule: TypeAlias = Literal["residual", "distance"]
Scale: TypeAlias = Literal["auto", "standard", "none", "unit", "tfidf"]
Multiclass: TypeAlias = Literal["auto", "pairs", "rest"]
ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None
Costs: TypeAlias = Mapping[Any, float] | None
Splits: TypeAlias = list[tuple[NDArray[np.uintp], NDArray[np.uintp]]]

_NEVER = -1e30
"""The score of a class without rows: below any other, yet finite, as metrics need."""
_Answer = TypeVar("_Answer")


def _has_probabilities(estimator: "Classifier") -> bool:
    if hasattr(estimator, "_model"):
        found = estimator._model.has_probabilities()
    else:
        found = estimator._calibrates() or getattr(estimator, "window", None) == "auto"
    if not found:
        raise AttributeError("predict_proba needs a model that was fitted with probability=True")
    return found


class Classifier(ClassifierMixin, BaseEstimator):
    """A twin SVM.

    Parameters
    ----------
    kernel : "rbf", "linear", "poly", which is (gamma x·z + coef0) ** degree, or "auto", which is
        learned from the data.
    gamma : The kernel's γ. None is 1 / features.
    landmarks : The most training rows that a kernel keeps, or "all".
    c : How hard each plane pushes the other class away. None is ¼, or 2⁻⁶ if linear.
    ridge : None is ⅛, or ½ if linear, for ILSTSVM and SMIILSTSVM, and otherwise 0.
        With "auto" it multiplies the learned ridge, and both c and ridge default to 1. So they do
        for a linear model of text.
    c1, c2, c3, c4 : c and ridge for each plane, the later class's first; they override both.
    rule : The nearer plane wins, by "residual" |f(x)| (also None) or "distance" |f(x)| / ‖w‖.
    scale : "standard" standardises the columns inside the model; "none" does not; "unit" gives
        each row length 1; "tfidf" weighs the columns by IDF first. "auto" is "standard", but
        for text.
    multiclass : "pairs" of classes vote, or one plane a class faces the "rest". "auto" is
        pairs, but for a linear model of text.
    class_weight : "balanced", or a weight for each label.
    probability : Calibrates `predict_proba` by cross-validation, which takes a few more fits.
    costs : What it costs to miss a row of a label, if not 1. This implies ``probability``, and
        the model predicts the class whose probability times its cost is largest.
    window : A stream keeps only this many of its latest rows, or with "auto" chooses its own
        memory, gamma, c and ridge as the data drifts.
    ledger : Keeps five bytes a row, so that forgetting a row that was never learned is refused.
    tolerance, max_passes : TWSVM, and any linear model on wide sparse rows, stops at this
        relative duality gap, or this many passes.
    random_state : Fixes the landmarks. None is 0, so fits repeat.
    n_jobs : Threads, which change no result. None is OMP_NUM_THREADS if set, or every core.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_ : As in scikit-learn.
    feature_importances_ : Each column's share in the model's scores.
    planes_ : A list of `Plane`.
    landmarks_ : The rows that a kernel keeps, one for each entry of a plane's w.
    report_ : A `Report`.
    """

    _method: ClassVar[str]
    _takes_gaps: ClassVar[bool] = False
    """Whether an array may hold NaN, as any table may."""
    _classes: tuple[list[Label], NDArray[Any]]
    _announced: tuple[Label, ...] = ()
    """The ``classes`` of `partial_fit`, which may have no rows yet."""
    _numbering: list[int] | None = None
    """The columns of a training frame that had numbers for names."""
    n_features_in_: int
    best_score_: float | None
    scoring_: str

    def __init__(
        self,
        *,
        kernel: Kernel | None = "rbf",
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
        probability: bool = False,
        costs: Costs = None,
        window: int | Literal["auto"] | None = None,
        ledger: bool = True,
        tolerance: float = 1e-4,
        max_passes: int = 2000,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.landmarks = landmarks
        self.c = c
        self.ridge = ridge
        self.c1 = c1
        self.c2 = c2
        self.c3 = c3
        self.c4 = c4
        self.rule = rule
        self.scale = scale
        self.multiclass = multiclass
        self.class_weight = class_weight
        self.probability = probability
        self.costs = costs
        self.window = window
        self.ledger = ledger
        self.tolerance = tolerance
        self.max_passes = max_passes
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # help() on each method's class shows the shared parameters too.
        if "_method" in vars(cls) and cls.__doc__ and Classifier.__doc__:
            cls.__doc__ += "\n" + Classifier.__doc__.partition("\n")[2]

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, like: "Classifier | None" = None
    ) -> Self:
        """Fits the planes. A weight of 2 is the row twice, and 0 leaves it out.

        ``like`` is a fitted model whose feature map (scaler, kernel and landmarks) this one will
        share, so that the two can merge. If their parameters agree, they share probabilities too.
        """
        targets = _inputs.targets(y)
        self._check_class_weight(targets)
        if like is None:
            return self._train("fit", X, y, sample_weight)
        return self._fit_like(like, self._settings(), X, targets, sample_weight)

    def predict(self, X: Any, *, threshold: float | None = None) -> NDArray[Any]:
        """The class of each row. A data frame's columns are matched by name.

        With a ``threshold``, it is ``classes_[1]`` where its probability is above that.
        """
        model = self._fitted()
        if threshold is not None:
            model = _native.deciding({"threshold": threshold}, model)
        (ids, classes), _ = self._answer(model.predict_ids, X)
        return self._class_array(classes).take(ids)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of ``classes_``. Costs move the decision, and not these."""
        (flat, classes), rows = self._answer(self._fitted().probabilities, X)
        shares, listed = flat.reshape(len(rows), -1), self._with_announced(classes)
        if len(listed) == len(classes):
            return shares
        padded = np.zeros((len(rows), len(listed)))
        padded[:, [listed.index(label) for label in classes]] = shares
        return padded

    def explain(self, X: Any, n: int = 3) -> list[list[Reason]]:
        """For each row, the ``n`` columns that moved it most, the strongest first."""
        if not isinstance(n, Integral) or n < 1:
            raise ValueError(f"n must be a whole number of 1 or more, not {n!r}")
        found, rows = self._answer(partial(_native.reasons, self._fitted(), n), X)
        names: list[Any] = self._names or [
            self._numbering[place] if self._numbering else place for place in self._input_places()
        ]
        columns, effects = (part.reshape(len(rows), -1).tolist() for part in found)
        return [
            [Reason(names[column], effect) for column, effect in zip(*row, strict=True)]
            for row in zip(columns, effects, strict=True)
        ]

    def decision_function(self, X: Any) -> Floats:
        """With two classes one score a row, positive for ``classes_[1]``; else one a class."""
        (flat, classes), rows = self._answer(self._fitted().scores, X)
        scores, listed = flat.reshape(len(rows), -1), self._with_announced(classes)
        if len(listed) > len(classes):
            if len(listed) == 2:
                return np.full(len(rows), _NEVER if listed[0] == classes[0] else -_NEVER)
            padded = np.full((len(rows), len(listed)), _NEVER)
            padded[:, [listed.index(label) for label in classes]] = scores
            return padded
        return scores[:, 1].copy() if scores.shape[1] == 2 else scores

    def save(self, path: str | PathLike[str], *, predict_only: bool = False) -> None:
        """Writes the file that `twinsvm.load` and the program read.

        A predict-only file is far smaller, and its model cannot learn more.
        """
        self._fitted().save(path, predict_only)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, sorted. Updates may add or remove some."""
        return self._class_array(self._with_announced(self._fitted().classes()))

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share in how much the scores vary. One that was left out has 0."""
        model, shares = self._fitted(), np.zeros(self.n_features_in_)
        if getattr(self, "window", None) == "auto":
            raise AttributeError('a model with window="auto" has no feature_importances_')
        shares[self._input_places()] = _native.importances(model, self.n_jobs)
        return shares

    @property
    def planes_(self) -> list[Plane]:
        """Two planes for each pair of classes, or one for each class against the rest."""
        return [Plane(*plane) for plane in self._fitted().planes()]

    @property
    def landmarks_(self) -> Floats | csr_array | None:
        """The training rows that a kernel keeps, in the units of X. None if the model is linear."""
        rows = self._fitted().landmarks()
        return csr_array(*rows) if isinstance(rows, tuple) else rows

    @property
    def report_(self) -> Report:
        """How the fit and later updates went."""
        return Report(*self._fitted().report())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fitted(self) -> _native.Model:
        if not hasattr(self, "_model"):
            raise _inputs.not_fitted(self)
        return self._model

    def _input_places(self) -> list[int]:
        """Where the model's inputs are among this estimator's, of which some may be left out."""
        places = _native.input_positions(self._model)
        return places if len(places) < self.n_features_in_ else list(range(len(places)))

    def _calibrates(self) -> bool:
        return bool(self.probability or self.costs)

    def _recipe(self) -> tuple[str, dict[str, Any]]:
        """The method's name, and the parameters that fit this very model again."""
        method, params = self._model.params()
        if self._model.has_probabilities() and params["window"] != "auto":
            params["probability"] = True
        params["costs"] = dict(_native.stated_costs(self._model))
        for name in ("costs", "class_weight"):
            if isinstance(params[name], dict) and self.classes_.dtype == bool:
                params[name] = {key == "True": value for key, value in params[name].items()}
        if not params["costs"]:
            del params["costs"]
        return method, params

    def _class_array(self, classes: list[Label]) -> NDArray[Any]:
        known, array = self._classes
        if classes != known:
            array = _inputs.class_array(classes, array.dtype)
            self._classes = classes, array
        return array

    def _with_announced(self, classes: list[Label]) -> list[Label]:
        return sorted({*classes, *self._announced}) if self._announced else classes

    def _settings(self) -> dict[str, Any]:
        weight = self.class_weight
        if not (weight is None or isinstance(weight, Mapping) or weight == "balanced"):
            raise ValueError(f'class_weight must be "balanced", a dict or None, not {weight!r}')
        if not (self.costs is None or isinstance(self.costs, Mapping)):
            raise ValueError(f"costs must be a dict or None, not {self.costs!r}")
        if self.costs and getattr(self, "window", None) == "auto":
            raise ValueError('costs do not apply to a model with window="auto"')
        factors = weight.items() if isinstance(weight, Mapping) else ()
        return {
            "method": getattr(self, "_method", None),
            **vars(self),
            "balanced": None if weight is None else weight == "balanced",
            "class_weights": [(_inputs.as_label(key), factor) for key, factor in factors],
            "costs": [(_inputs.as_label(key), cost) for key, cost in (self.costs or {}).items()],
            "random_state": _inputs.seed(self.random_state),
        }

    def _check_class_weight(self, targets: NDArray[Any], *, more_to_come: bool = False) -> None:
        """As in scikit-learn, a key that no row has is a slip if some class has no key.

        A stream may yet meet a key's class, unless one of them is text and the other is not.
        """
        if not isinstance(self.class_weight, Mapping):
            return
        keys, labels = set(self.class_weight), set(targets.tolist())
        strays: Iterable[Any] = keys - labels
        if more_to_come:
            kinds = {isinstance(label, str) for label in labels}
            strays = (key for key in strays if isinstance(key, str) not in kinds)
        if labels - keys:
            for key in strays:
                raise ValueError(f"class_weight has {key!r}, which is not in y")

    def _batch(self, rows: Matrix, targets: NDArray[Any], sample_weight: Any) -> Batch:
        ids, classes = _inputs.labels(targets)
        weights = None if sample_weight is None else _inputs.vector(sample_weight, "sample_weight")
        if isinstance(self.class_weight, Mapping):
            self._check_class_weight(targets, more_to_come=True)
        return rows, ids, classes, weights

    def _fit_like(
        self, like: "Classifier", settings: dict[str, Any], X: Any, y: Any, sample_weight: Any
    ) -> Self:
        batch = self._batch(like._rows(X), y, sample_weight)
        model = _native.Model.fit(settings, batch, like._model, self.n_jobs)
        return self._adopt(self._with_costs(model), y.dtype)

    def _with_costs(self, model: _native.Model) -> _native.Model:
        """A model that got its calibration from another, as this estimator's parameters want it."""
        if self._calibrates() and not model.has_probabilities():
            raise ValueError(
                "probabilities need a calibration: like must have one, and the same method, "
                "c, ridge, rule, multiclass and class_weight as this estimator"
            )
        return _native.deciding(self._settings(), model) if self.costs else model

    def _train(
        self,
        how: Literal["fit", "start_stream", "search"],
        X: Any,
        y: Any,
        sample_weight: Any,
        splits: Splits | None = None,
    ) -> Self:
        """Fits afresh. A table gets its schema as a file does, so that both give one model."""
        targets, settings = _inputs.targets(y), self._settings()
        is_table = _inputs.headings(X) is not None
        names, label = _inputs.column_names(X), getattr(y, "name", None)
        label = label if names and isinstance(label, str) else ""

        def train(schema: _native.Schema | None, rows: Matrix) -> None:
            batch = self._batch(rows, targets, sample_weight)
            if how == "search":
                found = _native.search(settings, batch, schema, splits, self.n_jobs)
                model, self.best_score_, self.scoring_ = found
            elif self._calibrates() and self.window != "auto":
                model = _native.calibrate(settings, batch, schema, self.n_jobs)
            elif schema is None:
                like = (None,) if how == "fit" else ()
                model = getattr(_native.Model, how)(settings, batch, *like, self.n_jobs)
            else:
                model = getattr(schema, how)(settings, batch, self.n_jobs)
            self._adopt(model, targets.dtype, X, y)

        if issparse(X):
            train(None, _inputs.any_matrix(X))
            return self
        values = X
        if _frames.is_numeric(X):
            rows = _inputs.matrix(X)
            if not (is_table or self._takes_gaps):
                train(None, rows)
                return self
            values = X if is_table else rows
            # The fit finds a NaN at no cost, so there is no look for one before it.
            if schema := _native.Schema.of_numbers(names, label, rows):
                try:
                    train(schema, rows)
                    return self
                except ValueError:
                    if not _frames.has_gaps(rows):
                        raise
        classes = _inputs.labels(targets)[0]
        schema, notes, flat = _native.Schema.survey(
            settings,
            names,
            label,
            _frames.columns(values),
            classes,
            how == "start_stream",
            self.n_jobs,
        )
        if left_out := [note for note in notes if " left out: " in note]:
            warnings.warn("; ".join(left_out), stacklevel=3)
        train(schema, flat.reshape(len(classes), -1))
        return self

    def _answer(
        self, judge: Callable[[Matrix, int | None], _Answer], X: Any
    ) -> tuple[_Answer, Matrix]:
        """What `judge` says of X, and X as rows. It finds a NaN at no cost, so it goes first."""
        rows = self._rows(X, fill=False)
        try:
            return judge(rows, self.n_jobs), rows
        except ValueError:
            if not (self._encodes and _frames.has_gaps(rows)):
                raise
        rows = self._rows(X)
        return judge(rows, self.n_jobs), rows

    def _rows(self, X: Any, *, fill: bool = True) -> Matrix:
        """X as the model's rows, through its schema unless that would change nothing."""
        model = self._fitted()
        if type(X) is np.ndarray:
            names, numeric = None, X.dtype.kind not in "OU"
        elif issparse(X):
            return self._sparse_rows(X)
        else:
            X, names = self._match_columns(X)
            numeric = not self._encodes or _frames.is_numeric(X)
        if self._plain and names in (None, self._names) and (numeric or not self._encodes):
            rows = _inputs.check_width(self, _inputs.matrix(X))
            if not (fill and self._encodes and _frames.has_gaps(rows)):
                return rows
        columns = _frames.columns(X)
        if names is None:
            _inputs.check_column_count(self, len(columns))
        count = len(X)
        return model.encode(names, columns, count).reshape(count, -1)

    def _sparse_rows(self, X: Any) -> Matrix:
        rows = _inputs.check_width(self, _inputs.any_matrix(X))
        if self._plain:
            return rows
        count, used = self._model.inputs()[0], _native.Schema.plain_inputs(self._model)
        if used is None or count != X.shape[1]:
            return self._rows(X.toarray())
        return _inputs.any_matrix(X.tocsr()[:, used])

    def _match_columns(self, X: Any) -> tuple[Any, list[str] | None]:
        """X, and the names to match it by. Numbers count as names if the fit had the same."""
        headings = _inputs.headings(X)
        if headings is None:
            return X, None
        if self._names is not None:
            names = [str(heading) for heading in headings]
            return X, names if set(names) >= set(self._names) else _inputs.column_names(X)
        wanted = self._numbering
        if wanted and headings != wanted and set(headings) == set(wanted):
            return X[wanted], None
        return X, None

    def _adopt(
        self, model: _native.Model, dtype: np.dtype[Any] | None, X: Any = None, y: Any = None
    ) -> Self:
        """Becomes `model`, which takes the names of its columns from X and y if they have any."""
        names, headings = _inputs.column_names(X), _inputs.headings(X)
        count, self._names, self._encodes = model.inputs()
        if names and self._names is None:
            label = getattr(y, "name", None)
            model.name_columns(names, label if isinstance(label, str) else "")
            self._names = names
        self._model, self._announced = model, tuple(model.announced())
        self._numbering = None if names else headings
        # Columns that were left out are still inputs of this estimator.
        given = X.shape[1] if len(getattr(X, "shape", ())) == 2 and self._encodes else count
        self._plain = given == count and _native.Schema.is_plain(model)
        _inputs.record_features(self, given, names or self._names)
        classes = model.classes()
        self._classes = classes, _inputs.class_array(classes, dtype)
        _, gap, passes, converged, _ = model.report()
        if not converged:
            message = f"the solver stopped after {passes} passes"
            message += "" if gap is None else f" at a duality gap of {gap:.1e}"
            warnings.warn(
                f"{message}; give a ridge, or raise max_passes", ConvergenceWarning, stacklevel=3
            )
        return self
