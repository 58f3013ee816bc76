"""The speed goals."""

from dataclasses import replace
from typing import Any

import numpy as np
import padasip
from inputs import clouds, curved, uci
from lightgbm import LGBMClassifier
from numpy.lib.stride_tricks import sliding_window_view
from numpy_ilstsvm import NumpyILSTSVM
from races import (
    Disagreement,
    Entry,
    accuracies,
    fit,
    linear,
    nystroem,
    predict,
    same_values,
    train_from_csv,
)
from sklearn.linear_model import RidgeClassifier, SGDRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, LinearSVC
from timing import Race

import twinsvm

SVC_CACHE_MB = 2000


def magic_svc() -> SVC:
    return SVC(C=16, cache_size=SVC_CACHE_MB)


def magic_model(landmarks: int = 500) -> twinsvm.ILSTSVM:
    """Like the SVC, it has the default γ and less than the default regularisation."""
    return twinsvm.ILSTSVM(landmarks=landmarks, c=1, ridge=2**-10)


def against_numpy(rows: int, landmarks: int | None) -> Race:
    X, X_test, y, _ = clouds(rows, 32)
    ours = twinsvm.ILSTSVM(kernel="rbf" if landmarks else "linear", landmarks=landmarks or 1)
    peer = NumpyILSTSVM(ours.fit(X, y).landmarks_)
    return Race(
        "ILSTSVM in NumPy",
        lambda: ours.fit(X, y),
        lambda: peer.fit(X, y),
        lambda a, b: same_values(a.decision_function(X_test), b.decision_function(X_test)),
    )


def hinge(rows: int) -> Race:
    return fit(twinsvm.TWSVM(kernel="linear"), LinearSVC(), clouds(rows, 32))


def tuned(name: str, slack: float) -> Race:
    data = uci(name)
    grid = {"C": 4.0 ** np.arange(-1, 5), "gamma": 4.0 ** np.arange(-2, 2) / data.X.shape[1]}
    search = GridSearchCV(SVC(cache_size=SVC_CACHE_MB), grid, cv=5, n_jobs=-1)
    return fit(twinsvm.TwinSVMCV(), search, data, slack)


def stream() -> Race:
    X, first_rows, y, first_labels = clouds(100_000, 32)
    with_bias = np.column_stack([X, np.ones(len(X))])
    return Race(
        "FilterRLS",
        lambda: linear().fit(first_rows[:50], first_labels[:50]).predict_then_learn(X, y),
        lambda: padasip.filters.FilterRLS(33, mu=1.0, w="zeros").run(2.0 * y - 1, with_bias)[0],
        lambda ours, peer: accuracies(ours, peer > 0, y, 0.5),
    )


def lms() -> Race:
    rng = np.random.default_rng(0)
    signal = rng.normal(size=200_000)
    taps = np.ascontiguousarray(sliding_window_view(np.pad(signal, (31, 0)), 32)[:, ::-1])
    desired = taps @ rng.normal(size=32) + 0.1 * rng.normal(size=len(signal))
    return Race(
        "FilterLMS",
        lambda: twinsvm.LMS(32, step=0.01).process(signal, desired)[0],
        lambda: padasip.filters.FilterLMS(32, mu=0.01, w="zeros").run(desired, taps)[0],
        same_values,
    )


def sgd() -> Race:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 32))
    y = X @ rng.normal(size=32) + rng.normal(size=len(X))

    def agree(*models: Any) -> str:
        ours, peer = (model.score(X, y) for model in models)
        text = f"R² {ours:.3f} and {peer:.3f}"
        if ours < peer - 0.002:
            raise Disagreement(text)
        return text

    return Race(
        "SGDRegressor",
        lambda: twinsvm.SGDRegressor(max_iter=5, tol=0).fit(X, y),
        lambda: SGDRegressor(penalty=None, max_iter=5, tol=None, random_state=0).fit(X, y),
        agree,
    )


def ridge(rows: int, width: int) -> Race:
    return fit(linear(), RidgeClassifier(), clouds(rows, width))


def ledger() -> Race:
    race = fit(linear(), linear(ledger=False), clouds(1_000_000, 32))
    return replace(race, peer_name="ours with ledger=False")


GOALS = [
    Entry("1", "Linear ILSTSVM, 1,000,000 × 32", 20, lambda: ridge(1_000_000, 32)),
    Entry("1n", "The same", 2, lambda: against_numpy(1_000_000, None)),
    Entry("1l", "The same, with the ledger and without", 0.87, ledger),
    Entry("2", "Linear ILSTSVM, 50,000 × 512", 2, lambda: ridge(50_000, 512)),
    Entry(
        "3",
        "Gaussian, 100,000 × 32, 500 landmarks",
        5,
        lambda: fit(twinsvm.ILSTSVM(landmarks=500), nystroem(500), clouds(100_000, 32)),
    ),
    Entry("3n", "The same", 2, lambda: against_numpy(100_000, 500)),
    Entry("4a", "Linear TWSVM, 20,000 × 32, gap 1e-4", 2, lambda: hinge(20_000)),
    Entry("4b", "Linear TWSVM, 1,000,000 × 32, gap 1e-4", 2, lambda: hinge(1_000_000)),
    Entry(
        "5",
        "Gaussian fit on 75% of MAGIC, 500 landmarks",
        50,
        lambda: fit(magic_model(), magic_svc(), uci("magic")),
    ),
    Entry(
        "6",
        "Predicting the other 25%",
        100,
        lambda: predict(magic_model(), magic_svc(), uci("magic"), uci("magic").X_test),
    ),
    Entry("7", "Tuned model for MAGIC", 50, lambda: tuned("magic", 0.5)),
    Entry("8", "Tuned model for Letter, 26 classes", 10, lambda: tuned("letter", 1.0)),
    Entry("9", "Predict, then learn, each of 100,000 × 32", 20, stream),
    Entry("10", "LMS, 32 taps, 200,000 samples", 100, lms),
    Entry("11", "SGD regression, 100,000 × 32, 5 passes", 3, sgd),
    Entry("12", "Linear fit, 300 × 13", 3, lambda: ridge(300, 13)),
    Entry(
        "13",
        "CSV of 2,000,000 × 32 to a saved linear model",
        4,
        lambda: train_from_csv(clouds(2_000_000, 32), "pyarrow"),
    ),
    Entry("13c", "The same", 4, lambda: train_from_csv(clouds(2_000_000, 32), "c")),
    Entry(
        "16",
        "Tuned model for 20,000 × 20 in 200 classes",
        1,
        lambda: fit(twinsvm.TwinSVMCV(), SVC(cache_size=SVC_CACHE_MB), clouds(20_000, 20, 200), 0),
    ),
    Entry(
        "17",
        "Tuned model for 1,000,000 × 32, a curved boundary",
        2,
        lambda: fit(twinsvm.TwinSVMCV(), LGBMClassifier(verbose=-1), curved(1_000_000, 32), 0),
    ),
]
