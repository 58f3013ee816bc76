"""Test-then-train on drifting streams, beside river's adaptive random forest."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from inputs import Array
from matplotlib.figure import Figure
from races import Disagreement
from report import significant
from river.datasets import synth
from river.forest import ARFClassifier
from timing import in_turns

from twinsvm import ILSTSVM

Stream = tuple[Array, Array]
PHASE = 5000
"""The rows of a generator before the next takes over."""
UNSCORED = 1000
"""Accuracy leaves out this many first rows, or a tenth of a short stream."""
BLOCK = 1000
GOALS = {"rows": 2, "blocks": 4}

GENERATORS: dict[str, Callable[[int], Any]] = {
    "SEA": lambda phase: synth.SEA(variant=phase + 1, noise=0.1, seed=phase),
    "Agrawal": lambda phase: synth.Agrawal(2 * phase, seed=phase),
    "Sine": lambda phase: synth.Sine(phase, seed=phase, has_noise=True),
    "STAGGER": lambda phase: synth.STAGGER(phase, seed=phase),
    "LED": lambda phase: synth.LEDDrift(phase, 0.1, True, n_drift_features=3 * phase),
}
"""Streams that change abruptly, twice."""
MOVING: dict[str, Callable[[], Any]] = {
    "Hyperplane": lambda: synth.Hyperplane(seed=1, n_drift_features=5, mag_change=0.01),
    "RBF": lambda: synth.RandomRBFDrift(1, 2, 4, 10, 30, change_speed=0.001, n_drift_centroids=15),
}
"""Streams that change all the time."""


@cache
def generated(name: str) -> Stream:
    if name in MOVING:
        pairs = list(MOVING[name]().take(3 * PHASE))
    else:
        pairs = [pair for phase in range(3) for pair in GENERATORS[name](phase).take(PHASE)]
    return np.array([list(x.values()) for x, _ in pairs], float), np.array(
        [y for _, y in pairs], int
    )


def read(path: Path) -> Stream:
    """A CSV file with a header, its rows in order and its label last."""
    table = pd.read_csv(path)
    return pd.get_dummies(table.iloc[:, :-1]).to_numpy(float), pd.factorize(table.iloc[:, -1])[0]


def by_rows(X: Array, y: Array) -> Array:
    model, answers = ILSTSVM(window="auto").partial_fit(X[:1], y[:1]), [-1]
    for i in range(1, len(y)):
        row = X[i : i + 1]
        answers.append(model.predict(row)[0])
        model.partial_fit(row, y[i : i + 1])
    return np.array(answers)


def by_blocks(X: Array, y: Array, **params: Any) -> Array:
    model = ILSTSVM(**{"window": "auto", **params}).partial_fit(X[:1], y[:1])
    blocks = (slice(start, start + BLOCK) for start in range(1, len(y), BLOCK))
    return np.concatenate([[-1], *(model.predict_then_learn(X[rows], y[rows]) for rows in blocks)])


def forest(rows: list[dict[Any, float]], y: list[int]) -> Array:
    model, answers = ARFClassifier(seed=1), []
    for x, label in zip(rows, y, strict=True):
        answers.append(model.predict_one(x))
        model.learn_one(x, label)
    return np.array(answers)


def _forest_job(X: Array, y: Array) -> Callable[[], Array]:
    return partial(forest, [dict(enumerate(row)) for row in X.tolist()], y.tolist())


def race(name: str, X: Array, y: Array) -> dict[str, str]:
    jobs = partial(by_rows, X, y), partial(by_blocks, X, y), _forest_job(X, y)
    rows, blocks, peer = in_turns(*jobs)
    if not np.array_equal(rows.result, blocks.result):
        raise Disagreement(f"on {name}, rows and blocks give different answers")
    start = min(UNSCORED, len(y) // 10)
    ours, theirs = (100 * np.mean((each.result == y)[start:]) for each in (rows, peer))
    row = {
        "Stream": name,
        "Rows": f"{len(y):,}",
        "Ours (%)": f"{ours:.1f}" + ("" if ours >= theirs else ", **behind**"),
        "Forest (%)": f"{theirs:.1f}",
        "Forest (µs a row)": significant(1e6 * peer.median / len(y)),
    }
    for (way, goal), runner in zip(GOALS.items(), (rows, blocks), strict=True):
        ratio = peer.median / runner.median
        missed = "" if ratio >= goal else ", **missed**"
        row[f"By {way} (goal {goal}×)"] = f"{significant(ratio)}×{missed}"
    return row


def races(folder: Path | None) -> Iterator[dict[str, str]]:
    """On river's generators, or on the CSV files of a folder."""
    if folder is None:
        yield from (race(name, *generated(name)) for name in [*GENERATORS, *MOVING])
        return
    if not (paths := sorted(folder.glob("*.csv*"))):
        raise SystemExit(f"{folder} has no CSV files")
    yield from (race(path.name.partition(".csv")[0], *read(path)) for path in paths)


def draw(path: Path) -> None:
    """Accuracy through the two drifts of one generator."""
    X, y = generated("Sine")
    series = {
        'window="auto"': by_blocks(X, y),
        "window=1000, 100 landmarks": by_blocks(X, y, window=1000, landmarks=100),
        "no window, 100 landmarks": by_blocks(X, y, window=None, landmarks=100),
        "river's ARFClassifier": _forest_job(X, y)(),
    }
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    axes = figure.subplots()
    for order, (label, answers) in enumerate(series.items()):
        accuracy = 100 * (answers == y).reshape(-1, 125).mean(axis=1)
        axes.plot(125 * np.arange(1, len(accuracy) + 1), accuracy, label=label, zorder=9 - order)
    for phase in (1, 2):
        axes.axvline(phase * PHASE, color="grey", linestyle=":")
    axes.set(xlabel="Rows", ylabel="Accuracy on the last 125 rows (%)", ylim=(0, 101))
    axes.set_title("River's Sine stream, whose rule changes at the dotted lines")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "twinsvm"}):
        figure.savefig(path, metadata={"Date": None})
