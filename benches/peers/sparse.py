"""Races on sparse rows: generated word counts, and the LIBSVM files of a named folder."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import races
from inputs import Split
from races import Entry
from scipy.sparse import csr_matrix
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC
from timing import Command, Race

import twinsvm

READ_SCRIPT = """
import sys
from sklearn.datasets import load_svmlight_file
print(load_svmlight_file(sys.argv[1])[0].shape[0])
"""


def weighted(X: Any, y: Any) -> Split:
    """A quarter held out, and TF-IDF weights from the rest."""
    X, X_test, y, y_test = train_test_split(X, y, random_state=1, stratify=y)
    weights = TfidfTransformer().fit(X)
    return Split(weights.transform(X), weights.transform(X_test), y, y_test)


@cache
def topics(rows: int, width: int, words: int, classes: int, on_topic: float) -> Split:
    """Words are drawn by Zipf's law. For a share of them, the class shuffles the ranks."""
    rng, total = np.random.default_rng(0), rows * 4 // 3
    y = rng.integers(classes, size=total)
    odds = 1 / (np.arange(width) + 50)
    ranks = rng.choice(width, size=(total, words), p=odds / odds.sum())
    orders = np.array([rng.permutation(width) for _ in range(classes)])
    columns = np.where(rng.random(ranks.shape) < on_topic, orders[y[:, None], ranks], ranks)
    starts = np.arange(0, columns.size + 1, words)
    X = csr_matrix((np.ones(columns.size), columns.ravel(), starts), shape=(total, width))
    X.sum_duplicates()
    return weighted(X, y)


def model() -> twinsvm.ILSTSVM:
    return twinsvm.ILSTSVM(kernel="linear", c=0.25, ridge=0.5, scale="none", multiclass="rest")


def fit(data: Callable[[], Split], slack: float = 0.5) -> Race:
    return races.fit(model(), LinearSVC(), data(), slack)


def predict(data: Callable[[], Split], slack: float = 0.5) -> Race:
    split = data()
    return races.predict(model(), LinearSVC(), split, split.X, slack)


@contextmanager
def read(data: Callable[[], Split]) -> Iterator[Race]:
    """The program has no command that only reads, so it scores the rows too."""
    X, _, y, _ = data()
    with TemporaryDirectory() as folder:
        path, saved = Path(folder, "rows.svm"), Path(folder, "model")
        dump_svmlight_file(X, y, str(path))
        fitted = model().fit(X, y)
        fitted.save(saved, predict_only=True)

        command: list[str | Path] = ["twinsvm", "predict", saved, path, "--index-base", "0"]

        def agree(*_: Any) -> str:
            ours = np.array(subprocess.check_output(command).split(), dtype=int)
            return races.accuracies(ours, fitted.predict(X), y, 0)

        yield Race(
            "load_svmlight_file",
            Command(command),
            Command([sys.executable, "-c", READ_SCRIPT, path]),
            agree,
        )


two = partial(topics, 200_000, 50_000, 50, 2, 0.04)
twenty = partial(topics, 3_000, 20_000, 85, 20, 0.25)

RACES = [
    Entry("19", "Sparse fit, 200,000 × 50,000, 50 non-zeros a row", 2, partial(fit, two)),
    # Row 20 itself is on real text, which `of_folder` holds to half a point.
    Entry("20g", "Sparse fit, 3,000 × 20,000 in 20 classes", 5, partial(fit, twenty, 1)),
    Entry("sparse-predict", "Predict the rows of 19", 1, partial(predict, two)),
    Entry("sparse-classes", "Predict the rows of 20g", 1, partial(predict, twenty, 1)),
    Entry("sparse-read", "Read the rows of 19 from a LIBSVM file", 1, partial(read, two)),
]


def of_folder(folder: Path | None) -> list[Entry]:
    """A fit to each file of word counts."""

    def load(path: Path) -> Split:
        X, y = load_svmlight_file(path)
        # LinearSVC takes only 32-bit indices.
        return weighted(csr_matrix((X.data, X.indices, X.indptr), shape=X.shape), y)

    paths = sorted(folder.glob("*.svm*")) if folder else []
    return [
        Entry(path.name, "Sparse fit on TF-IDF", 5, partial(fit, partial(load, path)))
        for path in paths
    ]
