"""A stream as one of river's classifiers. Install ``twinsvm[river]``."""

from collections import deque
from collections.abc import Hashable
from typing import Any

import numpy as np
from river import base
from sklearn.base import clone

from ._classifiers import ILSTSVM, Incremental
from ._inputs import Floats

__all__ = ["TwinSVMClassifier"]

_AUTO_ROWS = 4000
"""The longest window of ``window="auto"``."""


class TwinSVMClassifier(base.Classifier):
    """A twin SVM for river's pipelines and evaluators.

    A feature that a row lacks is 0. When a new one appears, as after river's `OneHotEncoder`, the
    stream starts again from the rows in its window; one without a window refuses it.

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
        window = self.stream.window
        self._recent: deque[tuple[Floats, int, float]] = deque(
            maxlen=_AUTO_ROWS if window == "auto" else window or 0
        )

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learns one row, of weight w."""
        if w == 0 or not (x or self.features):
            return
        features, label = self.features, self.labels.get(y, len(self.labels))
        if new := x.keys() - features.keys():
            if features and self.stream.window is None:
                raise ValueError(f"the feature {new.pop()!r} is new, and the stream has no window")
            features = {name: i for i, name in enumerate([*features, *sorted(new, key=repr)])}
        row = _row(x, features)
        if new:
            rows, labels, weights = zip(*self._recent, (row, label, w), strict=True)
            wide = np.vstack([np.pad(old, ((0, 0), (0, row.size - old.size))) for old in rows])
            self.stream = clone(self.stream).partial_fit(wide, labels, sample_weight=weights)
        else:
            self.stream.partial_fit(row, [label], sample_weight=None if w == 1 else [w])
        self.features, self.labels[y] = features, label
        self._recent.append((row, label, w))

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
