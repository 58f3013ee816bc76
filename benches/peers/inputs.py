"""Seeded data, in arrays and files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

Array = NDArray[Any]
UCI = Path(__file__).parents[2] / "crates" / "experiments" / "data"


class Split(NamedTuple):
    X: Array
    X_test: Array
    y: Array
    y_test: Array


def clouds(rows: int, width: int, classes: int = 2) -> Split:
    """Overlapping normal clouds in random order, with 2,000 more rows to test on."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(classes, width))
    centres *= 2 / np.linalg.norm(centres, axis=1, keepdims=True)
    y = rng.integers(classes, size=rows + 2000)
    X = rng.normal(size=(len(y), width))
    X += centres[y]
    return Split(X[:rows], X[rows:], y[:rows], y[rows:])


def curved(rows: int, width: int) -> Split:
    """Normal rows whose class follows waves, a product and a bowl in six columns, with noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + 20_000, width))
    wave = (
        np.sin(2 * X[:, 0])
        + X[:, 1] * X[:, 2]
        + 0.5 * (X[:, 3] ** 2 - 1)
        + 0.5 * (X[:, 4] - X[:, 5])
    )
    y = (wave + 0.5 * rng.normal(size=len(X)) > 0).astype(np.int64)
    return Split(X[:rows], X[rows:], y[:rows], y[rows:])


@cache
def uci(name: str) -> Split:
    """A stratified 75% and 25%, standardised beforehand so that no peer pays for that."""
    table = pd.read_csv(UCI / f"{name}.csv")
    y = pd.factorize(table.pop("class"), sort=True)[0]
    X, X_test, y, y_test = train_test_split(table.to_numpy(float), y, stratify=y, random_state=0)
    scaler = StandardScaler().fit(X)
    X, X_test = (np.ascontiguousarray(scaler.transform(part)) for part in (X, X_test))
    return Split(X, X_test, y, y_test)


@contextmanager
def csv_file(data: Split, repeats: int = 1) -> Iterator[Path]:
    """The training rows, to six decimals, in a folder of their own."""
    columns = {f"x{index}": column.round(6) for index, column in enumerate(data.X.T)}
    table = pa.table(columns | {"class": data.y})
    with TemporaryDirectory() as folder:
        path = Path(folder) / "rows.csv"
        with csv.CSVWriter(path, table.schema) as writer:
            for _ in range(repeats):
                writer.write(table)
        yield path
