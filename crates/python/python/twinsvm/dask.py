"""Fits the least-squares models to a Dask array or frame. Install ``twinsvm[dask]``.

Each partition becomes per-class moments on one shared feature map; a tree of merges adds them up;
and one solve gives the planes. Only a kernel's sample of rows, and the moments, leave a worker.
"""

from collections import Counter
from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from dask.base import compute, is_dask_collection
from dask.delayed import delayed
from numpy.typing import NDArray
from sklearn.base import clone

from . import _inputs, _native
from ._base import Classifier
from ._classifiers import METHODS, Incremental
from ._inputs import Floats, Label
from ._search import TwinSVMCV

__all__ = ["fit"]

_Estimator = TypeVar("_Estimator", bound=Incremental)
_Partition: TypeAlias = tuple[Any, Any, Any]
"""X, y and the weights or None."""

_UNORDERED_STEPS = ("diskshuffle-", "p2pshuffle-", "hashjoinp2p-")
_FAN_IN = 4
_PARTITION_ROWS = 1 << 40
"""Partitions of unknown length number their rows from multiples of this."""


def fit(
    estimator: _Estimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    like: Classifier | None = None,
) -> _Estimator:
    """Fits an `LSTSVM`, `ILSTSVM`, `SMIILSTSVM` or `TwinSVMCV` on the current Dask scheduler.

    X, y and the weights are Dask collections with the same partitions of rows. The result is an
    ordinary fitted estimator. A linear model takes one pass. A kernel takes its scaler and
    landmarks from a seeded sample, in a pass before, unless ``like`` supplies them. A search
    tunes on that sample.
    """
    search = estimator if isinstance(estimator, TwinSVMCV) else None
    method = type(estimator) if search is None else METHODS.get(search.method, Incremental)
    if not issubclass(method, Incremental):
        name = method.__name__
        raise ValueError(f"{name} needs all its rows at once: use ILSTSVM, SMIILSTSVM or LSTSVM")
    if search is not None and like is not None:
        raise ValueError("a search makes its own feature map, so it cannot take like")
    if search is not None and search.cv is not None:
        raise ValueError("a Dask search deals its own folds from a sample, so cv must be None")
    if search is None and like is None and estimator._calibrates():
        raise ValueError("on Dask, probability and costs need a TwinSVMCV, or like")
    partitions = _partitions(X, y, sample_weight)
    settings = clone(estimator)._settings()
    template = None if like is None else like._fitted()
    # Dask gives its workers OMP_NUM_THREADS=1, but their tasks share one pool.
    reader = _Reader(clone(estimator), like, estimator.n_jobs or -1)

    if like is not None or (estimator.kernel == "linear" and search is None):
        empty = _native.Sum.empty(settings, template)
    else:
        sample, rows = _sample(reader, partitions, _starts(X, len(partitions)), settings)
        if search is None:
            empty = _native.Sum.from_sample(settings, sample, estimator.n_jobs)
        else:
            empty, score, metric = _native.Sum.tuned(settings, sample, rows, estimator.n_jobs)

    shared = delayed(reader, traverse=False), delayed(empty, traverse=False)
    sums = [delayed(_Reader.moments)(*shared, i, part) for i, part in enumerate(partitions)]
    model = _merge(_native.Sum.plus, sums).solve(like is not None, estimator.n_jobs)
    dtype = y.dtype if isinstance(y.dtype, np.dtype) else None
    estimator._check_class_weight(_inputs.class_array(model.classes(), dtype))
    if like is not None:
        model = estimator._with_costs(model)
    estimator._adopt(model, dtype, X if like is None else None, y)
    if search is not None:
        search.best_score_, search.scoring_ = score, metric
        search._name_best(dtype, X, y)
    return estimator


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


def _starts(X: Any, partitions: int) -> list[int]:
    """Each partition's first position. An array's rows are numbered as they would be in memory."""
    lengths = X.chunks[0] if hasattr(X, "chunks") else [np.nan]
    if np.isnan(lengths).any():
        lengths = [_PARTITION_ROWS] * partitions
    return [0, *accumulate(map(int, lengths[:-1]))]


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
    """Sampled rows, with how many rows of each class they were drawn from."""

    positions: NDArray[np.uintp]
    rows: Floats
    labels: NDArray[np.object_]
    weights: Floats
    counts: Counter[Label]

    def ids(self) -> NDArray[np.int64]:
        """Each row's class, as a position in `counts`."""
        ids = {label: i for i, label in enumerate(self.counts)}
        return np.array([ids[label] for label in self.labels], dtype=np.int64)

    def joined(self, other: "_Draw", settings: dict[str, Any]) -> "_Draw":
        """The draw that the rows behind both would have given."""
        pairs: Any = zip(self[:4], other[:4], strict=True)
        positions, rows, labels, weights = (np.concatenate(pair) for pair in pairs)
        both = _Draw(positions, rows, labels, weights, self.counts + other.counts)
        kept = _native.Sum.draw(settings, rows.shape[1], positions, both.ids())
        return _Draw(positions[kept], rows[kept], labels[kept], weights[kept], both.counts)


class _Reader:
    """What a worker needs to turn a partition into a batch."""

    def __init__(self, estimator: Classifier, like: Classifier | None, jobs: int) -> None:
        self.estimator = estimator
        # Only its schema is needed here.
        self.like = like if like is not None and (like._names or like._encodes) else None
        self.jobs = jobs

    def batch(self, partition: _Partition) -> _inputs.Batch:
        X, y, weights = partition
        _inputs.refuse_sparse(X, "a Dask fit")
        if len(X) != len(y):
            raise ValueError(f"a partition has {len(X)} rows but {len(y)} labels")
        rows = _inputs.matrix(X) if self.like is None else self.like._rows(X)
        return self.estimator._batch(rows, _inputs.targets(y), weights)

    def moments(self, empty: _native.Sum, index: int, partition: _Partition) -> _native.Sum:
        if partition[0].shape[0] == len(partition[1]) == 0:
            return empty
        try:
            return empty.plus_rows(self.batch(partition), self.jobs)
        except ValueError as error:
            raise ValueError(f"partition {index}: {error}") from error

    def draw(self, settings: dict[str, Any], start: int, partition: _Partition) -> _Draw | None:
        if partition[0].shape[0] == 0:
            return None
        rows, ids, classes, weights = self.batch(partition)
        rows = _inputs.matrix(rows)
        weights = np.ones(len(rows)) if weights is None else weights
        # A bad row is left for the pass over the moments, whose error says where it is.
        usable = np.flatnonzero(
            (weights > 0) & np.isfinite(weights) & np.isfinite(rows).all(axis=1)
        )
        positions = (start + usable).astype(np.uintp)
        drawn = _native.Sum.draw(settings, rows.shape[1], positions, ids[usable])

        def named(some: NDArray[np.int64]) -> NDArray[np.object_]:
            return some.astype(object) if classes is None else np.array(classes, object)[some]

        present, counts = np.unique(ids[usable], return_counts=True)
        seen, kept = Counter(dict(zip(named(present), counts.tolist(), strict=True))), usable[drawn]
        return _Draw(positions[drawn], rows[kept], named(ids[kept]), weights[kept], seen)


def _sample(
    reader: _Reader, partitions: list[_Partition], starts: list[int], settings: dict[str, Any]
) -> tuple[_inputs.Batch, int]:
    """The library's sample, weighted to stand for all the rows, and how many those are."""
    landmarks = reader.estimator.landmarks
    if reader.estimator.kernel != "linear" and not isinstance(landmarks, int | np.integer):
        raise ValueError(f"landmarks must be a count for a Dask fit, not {landmarks!r}")

    def combine(ours: _Draw | None, theirs: _Draw | None) -> _Draw | None:
        return ours.joined(theirs, settings) if ours and theirs else ours or theirs

    draw, shared = delayed(reader.draw), delayed(settings, traverse=False)
    parts = [draw(shared, *each) for each in zip(starts, partitions, strict=True)]
    sample = _merge(combine, parts)
    if not (sample and sample.counts):
        raise ValueError("X has no finite row with a weight above zero")
    ids = sample.ids()
    stands_for = np.array(list(sample.counts.values())) / np.bincount(ids)
    batch = sample.rows, ids, list(sample.counts), sample.weights * stands_for[ids]
    return batch, sample.counts.total()
