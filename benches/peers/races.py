"""The kinds of race that the goals and the other shapes share."""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from inputs import Array, Split, csv_file
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from timing import Command, Race

import twinsvm


@dataclass(frozen=True)
class Entry:
    """A race whose data is made only when its turn comes. The goal is the peer's time over ours."""

    key: str
    work: str
    goal: float
    race: Callable[[], Race | AbstractContextManager[Race]]


class Disagreement(Exception):
    """The two sides did not do the same job, so their times mean nothing."""


def accuracies(ours: Array, peer: Array, truth: Array, slack: float) -> str:
    """Our accuracy may be `slack` points under the peer's."""
    ours_score, peer_score = (100 * np.mean(labels == truth) for labels in (ours, peer))
    text = f"{ours_score:.1f}% and {peer_score:.1f}%"
    if ours_score < peer_score - slack:
        raise Disagreement(text)
    return text


def same_values(ours: Array, peer: Array) -> str:
    error = np.linalg.norm(ours - peer) / np.linalg.norm(peer)
    if not error < 1e-8:
        raise Disagreement(f"differ by {error:.0e}")
    return "equal to 1e-8"


def linear(**params: Any) -> twinsvm.ILSTSVM:
    """At c = 1 the model is a ridge classifier."""
    return twinsvm.ILSTSVM(kernel="linear", c=1, **params)


def nystroem(landmarks: int) -> Pipeline:
    return make_pipeline(Nystroem(n_components=landmarks, random_state=0), RidgeClassifier())


def name(peer: Any) -> str:
    steps = [step for _, step in peer.steps] if isinstance(peer, Pipeline) else [peer]
    return " + ".join(type(step).__name__ for step in steps)


def fit(ours: Any, peer: Any, data: Split, slack: float = 0.5) -> Race:
    X, X_test, y, y_test = data
    return Race(
        name(peer),
        lambda: ours.fit(X, y),
        lambda: peer.fit(X, y),
        lambda a, b: accuracies(a.predict(X_test), b.predict(X_test), y_test, slack),
    )


def predict(ours: Any, peer: Any, data: Split, rows: Array, slack: float = 0.5) -> Race:
    fitting = fit(ours, peer, data, slack)
    agreement = fitting.agree(fitting.ours(), fitting.peer())
    return Race(
        name(peer), lambda: ours.predict(rows), lambda: peer.predict(rows), lambda *_: agreement
    )


PANDAS_SCRIPT = """
import pickle, sys
import pandas as pd
from sklearn.linear_model import RidgeClassifier
table = pd.read_csv(sys.argv[1], engine=sys.argv[3])
y = table.pop("class")
with open(sys.argv[2], "wb") as file:
    pickle.dump(RidgeClassifier().fit(table.to_numpy(), y), file)
"""
FIXED = ("--kernel", "linear", "--c", "1", "--ridge", "0.5")


@contextmanager
def train_from_csv(data: Split, engine: str, options: tuple[str, ...] = FIXED) -> Iterator[Race]:
    with csv_file(data) as path:
        ours, peer = path.with_name("ours.model"), path.with_name("peer.pickle")

        def agree(*_: Any) -> str:
            models = twinsvm.load(ours), pickle.loads(peer.read_bytes())
            labels = [model.predict(data.X_test) for model in models]
            return accuracies(labels[0], labels[1], data.y_test, 0.5)

        yield Race(
            f"read_csv ({engine}) + RidgeClassifier",
            Command(["twinsvm", "train", path, "-o", ours, *options]),
            Command([sys.executable, "-c", PANDAS_SCRIPT, path, peer, engine]),
            agree,
        )
