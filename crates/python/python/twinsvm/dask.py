"""Fits the least-squares models to a Dask array or frame. Install ``twinsvm[dask]``.

Each partition becomes per-class moments on one shared feature map; a tree of merges adds them up;
and one solve gives the planes. Only a kernel's sample of rows, and the moments, leave a worker.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from dask.base import compute, is_dask_collection
from dask.delayed import delayed
from sklearn.base import clone

from . import _inputs, _native
from ._base import Classifier
from ._classifiers import Incremental
from ._inputs import Floats, Label

__all__ = ["fit"]

_Estimator = TypeVar("_Estimator", bound=Incremental)
_Partition: TypeAlias = tuple[Any, Any, Any]
"""X, y and the weights or None."""

_UNORDERED_STEPS = ("diskshuffle-", "p2pshuffle-", "hashjoinp2p-")
_FAN_IN = 4
_MIN_SAMPLE = 2000
"""Rows a class, which give a kernel's scaler to about 2%."""


def fit(
    estimator: _Estimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    like: Classifier | None = None,
) -> _Estimator:
    """Fits an `LSTSVM`, `ILSTSVM` or `SMIILSTSVM` on the current Dask scheduler, and returns it.

    X, y and the weights are Dask collections with the same partitions of rows. The result is an
    ordinary fitted estimator. A linear model takes one pass. A kernel takes its scaler and
    landmarks from a seeded sample of each class, in a pass before, unless ``like`` supplies them.
    """
    if not isinstance(estimator, Incremental):
        name = type(estimator).__name__
        raise ValueError(f"{name} needs all its rows at once: use ILSTSVM, SMIILSTSVM or LSTSVM")
    partitions = _partitions(X, y, sample_weight)
    settings = clone(estimator)._settings()
    template = None if like is None else like._fitted()
    # Dask gives its workers OMP_NUM_THREADS=1, but their tasks share one pool.
    reader = _Reader(clone(estimator), like, estimator.n_jobs or -1)

    if like is not None or estimator.kernel == "linear":
        empty = _native.Sum.empty(settings, template)
    else:
        sample = _sample(reader, partitions, settings["random_state"])
        empty = _native.Sum.from_sample(settings, sample, estimator.n_jobs)

    shared = delayed(reader, traverse=False), delayed(empty, traverse=False)
    sums = [delayed(_Reader.moments)(*shared, i, part) for i, part in enumerate(partitions)]
    model = _merge(_native.Sum.plus, sums).solve(template, estimator.n_jobs)
    dtype = y.dtype if isinstance(y.dtype, np.dtype) else None
    estimator._check_class_weight(_inputs.class_array(model.classes(), dtype))
    return estimator._adopt(model, dtype, X if like is None else None, y)


def _partitions(X: Any, y: Any, sample_weight: Any) -> list[_Partition]:
    given = [X, y] if sample_weight is None else [X, y, sample_weight]
    if not all(map(is_dask_collection, given)):
        raise ValueError("X, y and sample_weight must be Dask arrays, frames or series")
    if X.ndim != 2 or any(column.ndim != 1 for column in given[1:]):
        raise ValueError("X must have two dimensions, and y and sample_weight one")
    if hasattr(X, "chunks"):
        given[0] = X.rechunk({1: -1})
        if all(hasattr(c, "chunks") and c.shape[0] == X.shape[0] for c in given[1:]):
            given[1:] = [column.rechunk((X.chunks[0],)) for column in given[1:]]
    # Unoptimised, X and y keep the tasks that they share, and their partitions stay paired.
    pieces = [list(np.ravel(each.to_delayed(optimize_graph=False))) for each in given]
    if len({len(each) for each in pieces}) > 1:
        counts = " and ".join(str(len(each)) for each in pieces)
        raise ValueError(f"X, y and sample_weight must be partitioned alike, not in {counts} parts")
    if len({_shuffles(each[0]) for each in pieces}) > 1:
        raise ValueError(
            "X, y and sample_weight come from separate runs of a shuffle or join, so their rows "
            "would not pair up; pass columns of one frame without .values, or persist it first"
        )
    if sample_weight is None:
        pieces.append([None] * len(pieces[0]))
    return list(zip(*pieces, strict=True))


def _shuffles(piece: Any) -> frozenset[str]:
    """The steps behind a partition whose rows come out in the order that they happened to arrive.

    ``.values`` gives each selection of a frame's columns its own run of them.
    """
    names = (key[0] for key in piece.__dask_graph__() if isinstance(key, tuple))
    return frozenset(name for name in names if name.startswith(_UNORDERED_STEPS))


def _merge(combine: Callable[[Any, Any], Any], parts: list[Any]) -> Any:
    """Computes the parts and combines them along a fixed tree, so the result repeats."""
    while len(parts) > 1:
        starts = range(0, len(parts), _FAN_IN)
        parts = [delayed(reduce)(combine, parts[i : i + _FAN_IN]) for i in starts]
    return compute(parts[0])[0]


class _Draw(NamedTuple):
    """The rows of one class with the lowest random keys, which are a uniform sample of it."""

    keys: Floats
    rows: Floats
    weights: Floats
    class_weight: float

    def lowest(self, size: int) -> "_Draw":
        kept = np.argsort(self.keys)[:size]
        return _Draw(self.keys[kept], self.rows[kept], self.weights[kept], self.class_weight)


class _Reader:
    """What a worker needs to turn a partition into a batch."""

    def __init__(self, estimator: Classifier, like: Classifier | None, jobs: int) -> None:
        self.estimator = estimator
        # Only its schema is needed here.
        self.like = like if like is not None and (like._names or like._encodes) else None
        self.jobs = jobs

    def batch(self, partition: _Partition) -> _inputs.Batch:
        X, y, weights = partition
        if len(X) != len(y):
            raise ValueError(f"a partition has {len(X)} rows but {len(y)} labels")
        rows = _inputs.matrix(X) if self.like is None else self.like._rows(X)
        return self.estimator._batch(rows, _inputs.targets(y), weights)

    def moments(self, empty: _native.Sum, index: int, partition: _Partition) -> _native.Sum:
        if len(partition[0]) == len(partition[1]) == 0:
            return empty
        try:
            return empty.plus_rows(self.batch(partition), self.jobs)
        except ValueError as error:
            raise ValueError(f"partition {index}: {error}") from error

    def draw(self, size: int, seed: list[int], partition: _Partition) -> dict[Label, _Draw]:
        if len(partition[0]) == 0:
            return {}
        rows, ids, classes, weights = self.batch(partition)
        weights = np.ones(len(rows)) if weights is None else weights
        # A bad row is left for the pass over the moments, whose error says where it is.
        usable = (weights > 0) & np.isfinite(weights) & np.isfinite(rows).all(axis=1)
        keys = np.random.default_rng(seed).random(len(rows))
        draws = {}
        for class_id in np.unique(ids[usable]).tolist():
            members = usable & (ids == class_id)
            whole = _Draw(keys[members], rows[members], weights[members], weights[members].sum())
            draws[class_id if classes is None else classes[class_id]] = whole.lowest(size)
        return draws


def _sample(reader: _Reader, partitions: list[_Partition], seed: int) -> _inputs.Batch:
    """Rows of each class, weighted to stand for all of it."""
    landmarks = reader.estimator.landmarks
    if not isinstance(landmarks, int | np.integer):
        raise ValueError(f"landmarks must be a count for a Dask fit, not {landmarks!r}")
    size = max(_MIN_SAMPLE, 2 * landmarks)

    def combine(ours: dict[Label, _Draw], theirs: dict[Label, _Draw]) -> dict[Label, _Draw]:
        both = ours | theirs
        for label in ours.keys() & theirs.keys():
            a, b = ours[label], theirs[label]
            keys, rows, weights = (np.concatenate(pair) for pair in zip(a[:3], b[:3], strict=True))
            both[label] = _Draw(keys, rows, weights, a.class_weight + b.class_weight).lowest(size)
        return both

    draw = delayed(reader.draw)
    draws = _merge(combine, [draw(size, [seed, i], part) for i, part in enumerate(partitions)])
    if not draws:
        raise ValueError("X has no finite row with a weight above zero")
    return (
        np.concatenate([each.rows for each in draws.values()]),
        np.repeat(np.arange(len(draws)), [len(each.keys) for each in draws.values()]),
        list(draws),
        np.concatenate([d.weights * (d.class_weight / d.weights.sum()) for d in draws.values()]),
    )
