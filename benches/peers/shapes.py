"""Other inputs and calls. The goal for each is not to lose."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from goals import SVC_CACHE_MB, magic_svc, ridge
from inputs import Array, Split, clouds, uci
from lightgbm import LGBMClassifier
from races import Entry, accuracies, fit, linear, nystroem, predict, train_from_csv
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeClassifier, SGDClassifier
from sklearn.svm import SVC, LinearSVC
from timing import Race

import twinsvm


def rearranged(arrange: Callable[[Array], Any]) -> Race:
    data = clouds(500_000, 32)
    data = data._replace(X=arrange(data.X), X_test=arrange(data.X_test))
    return fit(linear(), RidgeClassifier(), data)


def text_labels() -> Race:
    data, words = clouds(500_000, 32), np.array(["benign", "malignant"])
    return fit(
        linear(), RidgeClassifier(), data._replace(y=words[data.y], y_test=words[data.y_test])
    )


def sorted_classes() -> Race:
    data = clouds(500_000, 32)
    order = np.argsort(data.y, kind="stable")
    return fit(linear(), RidgeClassifier(), data._replace(X=data.X[order], y=data.y[order]))


def linear_predict(
    rows: int, width: int, classes: int = 2, order: Any = "C", **params: Any
) -> Race:
    data = clouds(max(rows, 20_000), width, classes)
    X = np.asarray(data.X[:rows], order=order)
    return predict(linear(**params), RidgeClassifier(), data, X, slack=1)


def learn_one_row() -> Race:
    data = clouds(20_000, 32)
    ours, peer = linear(), SGDClassifier(average=True, random_state=0)
    fitting = fit(ours, peer, data)
    agreement = fitting.agree(fitting.ours(), fitting.peer())
    row = data.X[:1], data.y[:1]
    return Race(
        "SGDClassifier",
        lambda: ours.partial_fit(*row),
        lambda: peer.partial_fit(*row),
        lambda *_: agreement,
    )


def against_refit(ours: Callable[[], Any], data: Split) -> Race:
    race = fit(linear(), RidgeClassifier(), data)
    return Race("a RidgeClassifier refit", ours, race.peer, race.agree)


def forget() -> Race:
    data = clouds(100_000, 32)
    model = linear().fit(data.X, data.y)
    kept = data._replace(X=data.X[1000:], y=data.y[1000:])
    return against_refit(lambda: deepcopy(model).forget(data.X[:1000], data.y[:1000]), kept)


def merge() -> Race:
    data = clouds(100_000, 32)
    first = linear().fit(data.X[:50_000], data.y[:50_000])
    second = linear().fit(data.X[50_000:], data.y[50_000:], like=first)
    return against_refit(lambda: deepcopy(first).merge(second), data)


@contextmanager
def save_and_load() -> Iterator[Race]:
    fitting = fit(twinsvm.ILSTSVM(landmarks=500), nystroem(500), uci("magic"))
    ours, peer = fitting.ours(), fitting.peer()
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model"

        def through_our_file() -> Any:
            ours.save(path, predict_only=True)
            return twinsvm.load(path)

        def through_pickle() -> Any:
            path.write_bytes(pickle.dumps(peer))
            return pickle.loads(path.read_bytes())

        yield Race(f"pickled {fitting.peer_name}", through_our_file, through_pickle, fitting.agree)


def first_rows(data: Split, count: int) -> Split:
    return data._replace(X=data.X[:count], y=data.y[:count])


def against_svc(ours: Any, data: Split, slack: float = 1.0) -> Race:
    return fit(ours, SVC(cache_size=SVC_CACHE_MB), data, slack)


def full_kernel() -> Race:
    """KernelRidge regresses on ±1, so its sign is its class."""
    X, X_test, y, y_test = first_rows(uci("magic"), 5000)
    ours, peer, later = twinsvm.ILSTSVM(landmarks="all"), KernelRidge(kernel="rbf"), y.max()
    signs = np.where(y == later, 1.0, -1.0)
    return Race(
        "KernelRidge",
        lambda: ours.fit(X, y),
        lambda: peer.fit(X, signs),
        lambda a, b: accuracies(
            a.predict(X_test) == later, b.predict(X_test) > 0, y_test == later, 1
        ),
    )


def window() -> Race:
    data = clouds(3000, 32)
    X, y, size = data.X, data.y, 2800

    def refits() -> Array:
        models = (
            (RidgeClassifier().fit(X[row - size : row], y[row - size : row]), row)
            for row in range(size, len(X))
        )
        return np.concatenate([model.predict(X[row : row + 1]) for model, row in models])

    return Race(
        "a RidgeClassifier refit a row",
        lambda: linear(window=size).fit(X[:size], y[:size]).predict_then_learn(X[size:], y[size:]),
        refits,
        lambda ours, peer: accuracies(ours, peer, y[size:], 0.5),
    )


def beside_trees(ours: Callable[[Any, Split], Any], peer: Callable[[Any, Split], Any]) -> Race:
    """A call on the default model of MAGIC, and the one that does its job for LightGBM."""
    data = uci("magic")
    fitting = fit(twinsvm.TwinSVMCV(), LGBMClassifier(verbose=-1), data, slack=1)
    model, trees = fitting.ours(), fitting.peer()
    agreement = fitting.agree(model, trees)
    return Race(
        fitting.peer_name,
        lambda: ours(model, data),
        lambda: peer(trees, data),
        lambda *_: agreement,
    )


def one_probability(model: Any, data: Split) -> Any:
    return model.predict_proba(data.X_test[:1])


def learn_and_forget(model: Any, data: Split) -> Any:
    row = data.X_test[:1], data.y_test[:1]
    return model.partial_fit(*row).forget(*row)


RACES: dict[str, tuple[str, Callable[[], Any]]] = {
    "tiny": ("Linear fit, 20 × 2", lambda: ridge(20, 2)),
    "narrow": ("Linear fit, 1,000,000 × 3", lambda: ridge(1_000_000, 3)),
    "broad": ("Linear fit, 12,000 × 5,000", lambda: ridge(12_000, 5000)),
    "wide": (
        "Linear fit, 200 × 20,000",
        lambda: fit(linear(), RidgeClassifier(), clouds(200, 20_000), 2),
    ),
    "square": (
        "Linear fit, 2,000 × 3,000",
        lambda: fit(linear(), RidgeClassifier(), clouds(2000, 3000), 2),
    ),
    "classes": (
        "Linear fit, 200,000 × 16, 26 classes",
        lambda: fit(linear(), RidgeClassifier(), clouds(200_000, 16, 26)),
    ),
    "sorted": ("Linear fit, 500,000 × 32, sorted classes", sorted_classes),
    "fortran": ("The same size, column-major", lambda: rearranged(np.asfortranarray)),
    "float32": ("The same size, float32", lambda: rearranged(lambda X: X.astype(np.float32))),
    "frame": ("The same size, a pandas frame", lambda: rearranged(pd.DataFrame)),
    "text": ("The same size, text labels", text_labels),
    "smi": (
        "Linear SMI-ILSTSVM, 100,000 × 32",
        lambda: fit(twinsvm.SMIILSTSVM(kernel="linear"), RidgeClassifier(), clouds(100_000, 32)),
    ),
    "weighted": (
        "Linear WLSTSVM, 100,000 × 32",
        lambda: fit(twinsvm.WLSTSVM(kernel="linear"), RidgeClassifier(), clouds(100_000, 32)),
    ),
    "hinge-magic": (
        "Linear TWSVM, MAGIC",
        lambda: fit(twinsvm.TWSVM(kernel="linear", c=0.5), LinearSVC(), uci("magic"), 1.5),
    ),
    "hinge-kernel": (
        "Gaussian TWSVM, MAGIC, 500 landmarks",
        lambda: against_svc(twinsvm.TWSVM(landmarks=500), uci("magic")),
    ),
    "small-kernel": (
        "Gaussian fit with defaults, WDBC",
        lambda: against_svc(twinsvm.ILSTSVM(), uci("wdbc")),
    ),
    "mid-kernel": (
        "Gaussian fit with defaults, Spambase",
        lambda: against_svc(twinsvm.ILSTSVM(), uci("spambase"), 1.5),
    ),
    "letter-kernel": (
        "Gaussian fit with defaults, Letter",
        lambda: against_svc(twinsvm.ILSTSVM(), uci("letter")),
    ),
    "letter-tuned": (
        "The tuned default, Letter",
        lambda: against_svc(twinsvm.TwinSVMCV(), uci("letter")),
    ),
    "full": (
        "Full Gaussian kernel, 5,000 rows of MAGIC",
        full_kernel,
    ),
    "full-svc": (
        "The same",
        lambda: against_svc(twinsvm.ILSTSVM(landmarks="all"), first_rows(uci("magic"), 5000)),
    ),
    "predict": ("Linear predict, 1,000,000 × 32", lambda: linear_predict(1_000_000, 32)),
    "predict-fortran": ("The same, column-major", lambda: linear_predict(1_000_000, 32, order="F")),
    "predict-narrow": ("Linear predict, 1,000,000 × 3", lambda: linear_predict(1_000_000, 3)),
    "predict-classes": (
        "Linear predict, 200,000 × 16, 26 classes",
        lambda: linear_predict(200_000, 16, 26),
    ),
    "predict-rest": (
        "The same, one against the rest",
        lambda: linear_predict(200_000, 16, 26, multiclass="rest"),
    ),
    "predict-one": ("Linear predict, one row", lambda: linear_predict(1, 32)),
    "predict-one-kernel": (
        "Gaussian predict, one row of MAGIC",
        lambda: predict(twinsvm.ILSTSVM(), magic_svc(), uci("magic"), uci("magic").X[:1], 1.5),
    ),
    "probability-one": (
        "The tuned default's probabilities, one row of MAGIC",
        lambda: beside_trees(one_probability, one_probability),
    ),
    "reasons": (
        "Its reasons for 1,000 rows, and the peer's contributions",
        lambda: beside_trees(
            lambda model, data: model.explain(data.X_test[:1000], 3),
            lambda trees, data: trees.predict(data.X_test[:1000], pred_contrib=True),
        ),
    ),
    "update-tuned": (
        "It learns a row and forgets it, and the peer fits again",
        lambda: beside_trees(learn_and_forget, lambda trees, data: trees.fit(data.X, data.y)),
    ),
    "learn-one": ("Learn one row of 32", learn_one_row),
    "window": ("Predict, then learn, 200 rows in a window of 2,800", window),
    "forget": ("Forget 1,000 of 100,000 × 32", forget),
    "merge": ("Merge two halves of 100,000 × 32", merge),
    "save": ("Save and load, 500 landmarks, predict-only", save_and_load),
    "csv-small": ("CSV of 300 × 13 to a saved model", lambda: train_from_csv(clouds(300, 13), "c")),
    "csv-wide": ("CSV of 200 × 20,000", lambda: train_from_csv(clouds(200, 20_000), "c")),
    "csv-tuned": (
        "CSV of 500,000 × 32, ours tuned and theirs not",
        lambda: train_from_csv(clouds(500_000, 32), "pyarrow", ("--kernel", "linear")),
    ),
}
SHAPES = [Entry(key, work, 1, race) for key, (work, race) in RACES.items()]
