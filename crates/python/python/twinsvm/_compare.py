"""Any classifiers on the same folds, in the tables of the program's ``compare``."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import _safe_indexing, check_array, column_or_1d, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed

from . import _native
from ._search import SKLEARN_NAMES

_Answers: TypeAlias = tuple[list[int], list[int], list[float]]
"""The predicted classes, the classes that have scores, and those scores row after row."""


class Comparison:
    """The result of `compare`. It prints as Markdown tables, and a notebook adds the diagrams.

    Attributes
    ----------
    results : Everything that results.json holds.
    cells : A dict for each data set, rate of noise and method; ``pandas.DataFrame`` takes them.
    rankings : Mean ranks and p-values, for each rate of noise, kernel and metric.
    folds : For each data set, the fold of each row, from 1.
    """

    def __init__(
        self, files: dict[str, str], html: str, folds: dict[str, NDArray[np.int64]]
    ) -> None:
        self._files = files
        self._html = html
        self.results: dict[str, Any] = json.loads(files["results.json"])
        self.cells: list[dict[str, Any]] = self.results["cells"]
        self.rankings: list[dict[str, Any]] = self.results["rankings"]
        self.folds = folds

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes tables.md, tables.tex, report.html, results.json and the diagrams."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, text in self._files.items():
            Path(folder, name).write_bytes(text.encode())

    def __repr__(self) -> str:
        return self._files["tables.md"]

    def _repr_html_(self) -> str:
        return self._html


def compare(
    estimators: Mapping[str, Any],
    datasets: Mapping[str, tuple[Any, Any]],
    *,
    metric: str | Sequence[str] = "accuracy",
    noise: float | Sequence[float] = 0.0,
    kernels: str | Sequence[str] = (),
    nested: bool = True,
    landmarks: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Cross-validates classifiers on the same ten stratified folds, ranks them and tests the gaps.

    Parameters
    ----------
    estimators : scikit-learn classifiers by name. Each fold fits a clone to the rows as they are,
        so put any scaling or tuning inside the estimator.
    datasets : Pairs (X, y) by name. X is whatever the estimators take.
    metric : One or more of "accuracy", "balanced-accuracy", "f1" and "auc" (or "roc_auc").
    noise : One or more shares of the training labels to make wrong. Test labels stay right.
    kernels : Adds the five twin SVMs, tuned as in the paper for the first metric, under each of
        these: "linear", "rbf" or "poly". X must then be dense numbers.
    nested : Ranks those five by nested cross-validation. False is quicker but flatters them, as
        their parameters are then chosen on the test folds.
    landmarks : The most landmarks that those five may have.
    random_state : Fixes the folds and the noise, as the program's --seed does.
    n_jobs : How many folds of an estimator are fitted at once, and the threads of the five.
    """
    for what, named in (("estimators", estimators), ("datasets", datasets)):
        if not (isinstance(named, Mapping) and all(isinstance(name, str) for name in named)):
            raise TypeError(f"{what} must be a dict whose keys are names")
    rates, kernels = _listed(noise), _listed(kernels)
    metrics = [SKLEARN_NAMES.get(name, name) for name in _listed(metric)]
    settings = {"metric": metrics, "noise": rates, "kernels": kernels, "nested": nested}
    settings |= {"landmarks": landmarks, "random_state": random_state}
    bench = _native.Bench(settings, list(estimators))
    tables = [_Table.add(bench, name, pair) for name, pair in datasets.items()]

    for table in tables:
        for rate in rates:
            y = table.classes[bench.noisy_ids(table.name, rate)]
            for method, estimator in estimators.items():
                with _noting(f"while comparing {method!r} on {table.name!r}"):
                    outcomes = Parallel(n_jobs)(
                        delayed(_try)(estimator, table, y, fold, bench.needs_scores())
                        for fold in range(table.folds.max() + 1)
                    )
                for fold, (answers, seconds) in enumerate(outcomes):
                    bench.record((method, table.name, rate, fold), answers, seconds)
        if kernels:
            with _noting(f"while comparing the five twin SVMs on {table.name!r}"):
                rows = np.require(check_array(table.X, input_name="X"), np.float64, ("C", "A"))
            bench.run(table.name, rows, table.ids, n_jobs)
    files, html = bench.finish()
    return Comparison(dict(files), html, {table.name: table.folds + 1 for table in tables})


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


@contextmanager
def _noting(place: str) -> Iterator[None]:
    """Lets an error keep its type and traceback, and adds where it arose."""
    try:
        yield
    except Exception as error:
        error.add_note(place)
        raise


@dataclass(frozen=True)
class _Table:
    """A data set, with its sorted classes, and each row's class and fold from 0."""

    name: str
    X: Any
    classes: NDArray[Any]
    ids: list[int]
    folds: NDArray[np.int64]

    @staticmethod
    def add(bench: _native.Bench, name: str, pair: Any) -> "_Table":
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise TypeError(f"the data set {name!r} must be a pair (X, y)")
        with _noting(f"in the data set {name!r}"):
            X, y = indexable(pair[0], column_or_1d(pair[1], warn=True))
            try:
                classes, positions = np.unique(y, return_inverse=True)
            except TypeError as error:
                raise ValueError("y has missing labels, or mixes text and numbers") from error
            check_classification_targets(y)
        shape = X.shape if hasattr(X, "shape") else np.shape(X[:1])
        ids = positions.tolist()
        folds = bench.add_dataset(name, ids, int(np.prod(shape[1:])))
        return _Table(name, X, classes, ids, np.array(folds))

    def positions(self, labels: Any) -> list[int]:
        known = {label: position for position, label in enumerate(self.classes.tolist())}
        try:
            return [known[label] for label in np.ravel(labels).tolist()]
        except KeyError as error:
            raise ValueError(f"the estimator answered {error}, which is not a class") from None


def _try(
    estimator: Any, table: _Table, y: NDArray[Any], fold: int, needs_scores: bool
) -> tuple[_Answers, float]:
    """Fits a clone without one fold, and returns its answers on that fold and the fit's time."""
    train, test = np.flatnonzero(table.folds != fold), np.flatnonzero(table.folds == fold)
    # Any object with fit and predict will do, but a class gets scikit-learn's own refusal.
    model = clone(estimator, safe=isinstance(estimator, type))
    seen, held_out = _safe_indexing(table.X, train), _safe_indexing(table.X, test)
    if isinstance(model, BaseEstimator) and get_tags(model).input_tags.pairwise:
        seen, held_out = (_safe_indexing(rows, train, axis=1) for rows in (seen, held_out))
    start = time.perf_counter()
    model.fit(seen, y[train])
    seconds = time.perf_counter() - start
    predicted = table.positions(model.predict(held_out))
    if not needs_scores:
        return (predicted, [], []), seconds
    scored = table.positions(getattr(model, "classes_", np.unique(y[train])))
    return (predicted, scored, _scores(model, held_out, len(scored)).ravel().tolist()), seconds


def _scores(model: Any, X: Any, classes: int) -> NDArray[np.float64]:
    """A score for each class, from the method that scikit-learn's own AUC scorers prefer."""
    methods = ["decision_function", "predict_proba"]
    for method in methods if classes == 2 else reversed(methods):
        if hasattr(model, method):
            scores = np.asarray(getattr(model, method)(X), dtype=np.float64)
            is_margin = classes == 2 and scores.size == len(scores)
            return np.column_stack([-scores, scores]) if is_margin else scores
    raise TypeError("AUC needs an estimator with decision_function or predict_proba")
