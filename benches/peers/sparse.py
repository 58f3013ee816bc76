"""Races on sparse rows: generated word counts, and the LIBSVM files of a named folder."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import races
from inputs import Array, Split
from races import Entry
from scipy.sparse import csr_matrix
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from timing import Command, Race

import twinsvm

Counts: TypeAlias = Callable[[], Split]


def held_out(X: Any, y: Any) -> Split:
    return Split(*train_test_split(X, y, random_state=1, stratify=y))


def weighted(counts: Counts) -> Split:
    """TF-IDF, with the weights of the training rows."""
    X, X_test, y, y_test = counts()
    weights = TfidfTransformer().fit(X)
    return Split(weights.transform(X), weights.transform(X_test), y, y_test)


@cache
def two_topics() -> Split:
    """50 words a row, drawn by Zipf's law. For a few of them, the class shuffles the ranks."""
    rng, total, width, words = np.random.default_rng(0), 200_000 * 4 // 3, 50_000, 50
    y = rng.integers(2, size=total)
    odds = 1 / (np.arange(width) + 50)
    ranks = rng.choice(width, size=(total, words), p=odds / odds.sum())
    orders = np.array([rng.permutation(width) for _ in range(2)])
    columns = np.where(rng.random(ranks.shape) < 0.04, orders[y[:, None], ranks], ranks)
    starts = np.arange(0, columns.size + 1, words)
    X = csr_matrix((np.ones(columns.size), columns.ravel(), starts), shape=(total, width))
    X.sum_duplicates()
    return held_out(X, y)


@cache
def newsgroups() -> Split:
    """Posts with the sizes, lengths and word frequencies of 4,000 from 20 Newsgroups.

    A tenth of a post's words are its group's, and a tenth its thread's. Words come in bursts.
    """
    rng, total, width, groups, threads = np.random.default_rng(0), 4000, 60_000, 20, 1333
    thread = rng.integers(threads, size=total)
    y = thread % groups
    post = np.repeat(np.arange(total), 1 + rng.lognormal(4.1, 0.85, total).astype(int))

    def zipf(words: int, flat_head: int) -> Array:
        odds = (np.arange(words) + flat_head) ** -1.05
        return rng.choice(words, len(post), p=odds / odds.sum())

    general = zipf(width, 10)
    topical = rng.integers(100, width // 3, size=(groups, 1000))[y[post], zipf(1000, 5)]
    quoted = rng.integers(width, size=(threads, 30))[thread[post], zipf(30, 5)]
    words = np.choose(rng.choice(3, len(post), p=[0.8, 0.1, 0.1]), [general, topical, quoted])
    repeats = rng.geometric(0.75, len(post)).astype(float)
    return held_out(csr_matrix((repeats, (post, words)), shape=(total, width)), y)


@cache
def from_file(path: Path) -> Split:
    X, y = load_svmlight_file(path)
    # LinearSVC takes only 32-bit indices.
    return held_out(csr_matrix((X.data, X.indices, X.indptr), shape=X.shape), y.astype(int))


def model() -> twinsvm.ILSTSVM:
    return twinsvm.ILSTSVM(kernel="linear")


def fit(counts: Counts) -> Race:
    return races.fit(model(), LinearSVC(), weighted(counts))


def tune(counts: Counts) -> Race:
    """Ours is cross-validated and calibrated, and theirs is neither."""
    return races.fit(twinsvm.TwinSVMCV(), make_pipeline(TfidfTransformer(), LinearSVC()), counts())


def predict(counts: Counts) -> Race:
    X, fitting = weighted(counts).X, fit(counts)
    ours, peer = fitting.ours(), fitting.peer()
    return Race(
        fitting.peer_name,
        partial(ours.predict, X),
        partial(peer.predict, X),
        lambda *_: fitting.agree(ours, peer),
    )


@contextmanager
def read(counts: Counts) -> Iterator[Race]:
    """The program has no command that only reads, so it also starts, loads a model and scores."""
    X, _, y, _ = counts()
    with TemporaryDirectory() as folder:
        path, saved = Path(folder, "rows.svm"), Path(folder, "model")
        dump_svmlight_file(X, y, str(path))
        # Two classes keep the model, which the peer has not to load, small.
        y = y == y[0]
        fitted = model().fit(X, y)
        fitted.save(saved, predict_only=True)
        command: list[str | Path] = ["twinsvm", "predict", saved, path, "--index-base", "0"]

        def agree(*_: Any) -> str:
            ours = np.array(subprocess.check_output(command).split()) == b"True"
            return races.accuracies(ours, fitted.predict(X), y, 0)

        yield Race("load_svmlight_file", Command(command), partial(load_svmlight_file, path), agree)


def other_work(key: str, counts: Counts) -> list[Entry]:
    return [
        Entry(
            f"{key}-tuned", f"The tuned default on the counts of {key}", 1, partial(tune, counts)
        ),
        Entry(f"{key}-predict", f"Predict the rows of {key}", 1, partial(predict, counts)),
        Entry(f"{key}-read", f"Read the rows of {key} as LIBSVM", 1, partial(read, counts)),
    ]


RACES = [
    Entry("19", "Sparse fit, 200,000 × 50,000, 50 non-zeros a row", 2, partial(fit, two_topics)),
    Entry("20", "Sparse fit, 3,000 × 60,000 in 20 classes", 5, partial(fit, newsgroups)),
    # Tuning is not raced here, as it would only repeat the peer's long fit.
    *other_work("19", two_topics)[1:],
    *other_work("20", newsgroups),
]


def of_folder(folder: Path | None) -> list[Entry]:
    """The same races on each file of word counts. That of 20 Newsgroups has the goal of row 20."""
    entries = []
    for path in sorted(folder.glob("*.svm*")) if folder else []:
        name, counts = path.name.partition(".")[0], partial(from_file, path)
        goal = 5 if name == "news20" else 1
        entries.append(
            Entry(name, f"Sparse fit on the TF-IDF of {name}", goal, partial(fit, counts))
        )
        entries += other_work(name, counts)
    return entries
