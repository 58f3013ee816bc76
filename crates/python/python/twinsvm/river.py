"""A stream as one of river's classifiers. Install ``twinsvm[river]``."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from river import base
from sklearn.base import clone

from ._classifiers import ILSTSVM, Incremental
from ._inputs import Floats

__all__ = ["TwinSVMClassifier"]


class TwinSVMClassifier(base.Classifier):
    """A twin SVM for river's pipelines and evaluators.

    A feature that a row lacks is 0. A new one may appear, as after river's `OneHotEncoder`, for
    as long as the stream holds its rows. One with a window always does.

    Parameters
    ----------
    estimator : An `ILSTSVM`, `SMIILSTSVM` or `LSTSVM` to copy. None is ``ILSTSVM(window="auto")``.

    Attributes
    ----------
    stream : The copy that learns. Its classes are positions in `labels`.
    labels, features : Each label and feature so far, with its position.
    """

    def __init__(self, estimator: Incremental | None = None) -> None:
        self.estimator = estimator
        self.stream = ILSTSVM(window="auto") if estimator is None else clone(estimator)
        if isinstance(self.stream.class_weight, dict):
            raise ValueError("give each row's weight to learn_one as w, not as a class_weight dict")
        self.labels: dict[Any, int] = {}
        self.features: dict[Hashable, int] = {}

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learns one row, of weight w."""
        if w == 0 or not (x or self.features):
            return
        features, label = self.features, self.labels.get(y, len(self.labels))
        if new := x.keys() - features.keys():
            features = {name: i for i, name in enumerate([*features, *sorted(new, key=repr)])}
        row, stream = _row(x, features), self.stream
        if new and self.features:
            stream = stream._with_more_columns(len(new))
        self.stream = stream.partial_fit(row, [label], sample_weight=None if w == 1 else [w])
        self.features, self.labels[y] = features, label

    def predict_one(self, x: dict[Any, Any], **_: Any) -> Any:
        """The label, or None before the first row."""
        if not self.labels:
            return None
        return list(self.labels)[self.stream.predict(_row(x, self.features))[0]]

    def predict_proba_one(self, x: dict[Any, Any], **_: Any) -> dict[Any, float]:
        """Each label's probability. A stream without probabilities gives its answer all of it."""
        if not self.labels:
            return {}
        if not hasattr(self.stream, "predict_proba"):
            return dict.fromkeys(self.labels, 0.0) | {self.predict_one(x): 1.0}
        shares, labels = self.stream.predict_proba(_row(x, self.features))[0], list(self.labels)
        return {labels[i]: p for i, p in zip(self.stream.classes_, shares.tolist(), strict=True)}


def _row(x: dict[Any, Any], features: dict[Hashable, int]) -> Floats:
    try:
        return np.array([[x.get(name, 0.0) for name in features]], dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"features must be numbers ({error}); encode text first") from error
