"""The five methods."""

from collections.abc import Mapping
from copy import copy
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from . import _frames, _inputs, _native
from ._base import Classifier
from ._inputs import Batch, Label


class Incremental(Classifier):
    """A twin SVM whose updates equal a fresh fit on the same feature map.

    An update that fails leaves the model as it was.
    """

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learns more rows, or starts a stream from as little as one.

        A class may first appear at any time, so ``classes`` is not needed. Those that it names
        are in ``classes_`` and `decision_function` at once, and cannot win until they have rows.
        A stream also takes in a table's new categories, for as long as it holds its rows.
        """
        targets = _inputs.targets(y)
        announced = () if classes is None else self._announce(_inputs.targets(classes), targets)
        if hasattr(self, "_model"):
            wider = self._admitting(X)
            wider._model.learn(wider._update(X, targets, sample_weight), self.n_jobs)
            self._model = wider._model
        else:
            self._train("start_stream", X, y, sample_weight)
        return self._expect(announced)

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Removes rows that were learned with these labels and weights.

        A row that the model does not have is refused. A landmark leaves with the last copy of its
        row, and a forget that would leave too few is refused too.
        """
        self._fitted().forget(self._update(X, _inputs.targets(y), sample_weight), self.n_jobs)
        return self

    def merge(self, other: Classifier) -> Self:
        """Takes in the rows of a model with the same feature map: see ``like`` in `fit`."""
        self._fitted().merge(other._fitted(), self.n_jobs)
        return self

    def predict_then_learn(self, X: Any, y: Any, sample_weight: Any = None) -> NDArray[Any]:
        """Predicts each row and then learns it, in order, and returns the predictions.

        This can start a stream. The answer is then None until a row has been learned, so that
        first array holds objects.
        """
        targets = _inputs.targets(y)
        if hasattr(self, "_model"):
            wider = self._admitting(X)
            batch = wider._update(X, targets, sample_weight)
            ids, labels = wider._model.predict_then_learn(batch, self.n_jobs)
            self._model = wider._model
            return _inputs.class_array(labels, self._classes[1].dtype).take(ids)
        # A search or a calibration needs a first batch.
        if not hasattr(self, "window") or (self._calibrates() and self.window != "auto"):
            raise _inputs.not_fitted(self)
        # A table's schema comes from all its rows, and the least model is enough to carry it.
        least = ILSTSVM(landmarks=1, multiclass="rest", random_state=self.random_state)
        least._train("start_stream", X, y, None)
        batch = self._batch(least._rows(X), targets, sample_weight)
        model, (ids, labels) = _native.Model.start_testing(
            self._settings(), batch, least._model, self.n_jobs
        )
        self._adopt(model, targets.dtype, X, y)
        answers = np.full(len(targets), None, dtype=object)
        answers[len(targets) - len(ids) :] = _inputs.class_array(labels, targets.dtype).take(ids)
        return answers

    def _admitting(self, X: Any) -> Self:
        """This stream or, if X has categories that are new to it, a copy with room for them."""
        if self._plain or issparse(X) or not self._model.has_open_columns():
            return self
        X, names = self._match_columns(X)
        columns = _frames.columns(X)
        if names is None:
            _inputs.check_column_count(self, len(columns))
        wider = copy(self)
        wider._model = self._model.admitting(names, columns, self.n_jobs) or self._model
        return wider

    def _with_more_columns(self, count: int) -> Self:
        """A copy with more columns at the end, which were 0 in its rows so far."""
        model = self._model.with_more_columns(count, self.n_jobs)
        return copy(self)._adopt(model, self._classes[1].dtype)

    def _expect(self, classes: tuple[Label, ...]) -> Self:
        if classes and classes != self._announced:
            self._model.announce(list(classes))
            self._announced = classes
        return self

    def _announce(self, classes: NDArray[Any], targets: NDArray[Any]) -> tuple[Label, ...]:
        listed = set(classes.tolist())
        for label in targets.tolist():
            if label not in listed:
                raise ValueError(f"y has {label!r}, which is not in classes")
        self._check_class_weight(classes)
        announced = _inputs.distinct_labels(classes)
        if hasattr(self, "_model") and "b" in (classes.dtype.kind, self.classes_.dtype.kind):
            announced = self._as_spelled(announced)
        return tuple(announced)

    def _as_spelled(self, booleans: list[Label]) -> list[Label]:
        """The program's training file may have written TRUE or true."""
        spelled = {str(label).lower(): label for label in self._model.classes()}
        return [spelled.get(str(label).lower(), label) for label in booleans]

    def _update(self, X: Any, targets: NDArray[Any], sample_weight: Any) -> Batch:
        rows, ids, classes, weights = self._batch(self._rows(X), targets, sample_weight)
        known = self._model.classes()
        text = classes is not None and isinstance(classes[0], str)
        # Text sorts after numbers, so this end of the classes is of the same kind if any is.
        if text != isinstance(known[-1 if text else 0], str):
            kind = "text" if text else "numbers"
            raise ValueError(f"y holds {kind}, but the model's classes are {self.classes_}")
        if classes is not None and "b" in (targets.dtype.kind, self._classes[1].dtype.kind):
            classes = self._as_spelled(classes)
        if isinstance(self.class_weight, Mapping):
            # A file of version 1 has no weights, so they are set again on the loaded estimator.
            factors = dict(self._settings()["class_weights"])
            keys = self._as_spelled([*factors]) if targets.dtype.kind == "b" else [*factors]
            self._model.set_class_weights(list(zip(keys, factors.values(), strict=True)))
        return rows, ids, classes, weights


class TWSVM(Classifier):
    """The twin SVM with a hinge loss, solved to a certified duality gap; TBSVM with a ridge."""

    _method = "twsvm"


class LSTSVM(Incremental):
    """The least-squares twin SVM, which has no ridge."""

    _method = "lstsvm"


class WLSTSVM(Classifier):
    """LSTSVM, fitted again with less weight on outlying errors."""

    _method = "wlstsvm"


class ILSTSVM(Incremental):
    """The least-squares twin SVM with a ridge: the one to start with."""

    _method = "ilstsvm"


class SMIILSTSVM(Incremental):
    """ILSTSVM, fitted row by row with Sherman–Morrison updates."""

    _method = "smi-ilstsvm"


METHODS = {method._method: method for method in (TWSVM, LSTSVM, WLSTSVM, ILSTSVM, SMIILSTSVM)}


def load(path: str | PathLike[str]) -> Any:
    """Reads a model that ``save`` or the program wrote, as an estimator of its method's class."""
    try:
        model = _native.Model.load(path)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    method, params = model.params()
    estimator = METHODS[method](**params)._adopt(model, None)
    return estimator.set_params(**estimator._recipe()[1])
