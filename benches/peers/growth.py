"""Our own time and memory by rows and threads, and our share of the machine's limit."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count
from typing import Any

import numpy as np
from inputs import clouds, csv_file
from races import FIXED, linear
from report import megabytes, milliseconds
from sklearn.base import clone
from timing import Command, Runner, in_turns

import twinsvm

Row = dict[str, str]

MODELS: dict[str, tuple[Any, int]] = {
    "Linear ILSTSVM": (linear(), 400_000),
    "Linear SMI-ILSTSVM": (twinsvm.SMIILSTSVM(kernel="linear"), 100_000),
    "Linear WLSTSVM": (twinsvm.WLSTSVM(kernel="linear"), 100_000),
    "Linear TWSVM": (twinsvm.TWSVM(kernel="linear"), 100_000),
    "Gaussian ILSTSVM, 500 landmarks": (twinsvm.ILSTSVM(landmarks=500), 50_000),
}


def _growth(work: str, rows: int, small: Runner, large: Runner, alone: Runner) -> Row:
    return {
        "Work": work,
        "Rows": f"{rows:,}",
        "Time (ms)": milliseconds(small.median),
        "10 × the rows": f"{large.median / small.median:.1f}×",
        "Peak MB, each size": f"{megabytes(small.peak_bytes)}, {megabytes(large.peak_bytes)}",
        "One thread": f"{alone.median / small.median:.1f}×",
    }


def growth() -> Iterator[Row]:
    for work, (model, rows) in MODELS.items():
        X, _, y, _ = clouds(10 * rows, 32)
        runners = in_turns(
            partial(model.fit, X[:rows], y[:rows]),
            partial(model.fit, X, y),
            partial(clone(model).set_params(n_jobs=1).fit, X[:rows], y[:rows]),
        )
        yield _growth(work, rows, *runners)
    data = clouds(1_000_000, 32)
    with csv_file(data) as small, csv_file(data, repeats=10) as large:
        train = ["twinsvm", "train", *FIXED, "-o", str(small.with_name("model"))]
        runners = in_turns(
            Command([*train, small]),
            Command([*train, large]),
            Command(["env", "RAYON_NUM_THREADS=1", *train, small]),
        )
    yield _growth("`twinsvm train`, linear, from CSV", len(data.y), *runners)


def _beside_limit(
    work: str,
    ours: Callable[[], Any],
    amount: float,
    limit: Callable[[], Any],
    most: float,
    unit: str,
) -> Row:
    ours_runner, limit_runner = in_turns(ours, limit)
    rate, best = amount / ours_runner.median / 1e9, most / min(limit_runner.seconds) / 1e9
    return {
        "Work": work,
        "Ours": f"{rate:.0f} {unit}",
        "The machine": f"{best:.0f} {unit}",
        "Share": f"{rate / best:.0%}",
    }


def limits() -> Iterator[Row]:
    X, _, y, _ = clouds(1_000_000, 32)
    parts = np.array_split(X.view(np.int64).ravel(), cpu_count() or 1)
    with ThreadPoolExecutor() as pool:
        yield _beside_limit(
            "Row 1, beside reading the array once",
            lambda: linear().fit(X, y),
            X.nbytes,
            lambda: list(pool.map(np.max, parts)),
            X.nbytes,
            "GB/s",
        )
    square = np.random.default_rng(0).normal(size=(3000, 3000))
    product = partial(np.matmul, square, square, out=np.empty_like(square))
    # A row costs a multiply and an add for each entry of a triangle, and of its kernel's product.
    for work, model, rows, operations in [
        ("Row 1", linear(), 1_000_000, 33 * 34),
        ("Row 3", twinsvm.ILSTSVM(landmarks=500), 100_000, 501 * 502 + 2 * 500 * 32),
    ]:
        job = partial(model.fit, X[:rows], y[:rows])
        yield _beside_limit(
            f"{work}, beside OpenBLAS's gemm",
            job,
            rows * operations,
            product,
            2 * 3000**3,
            "GFLOP/s",
        )
