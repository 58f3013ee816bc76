"""`compare` against scikit-learn's scores, SciPy's tests and the program."""

import contextlib
import io
import json
import pickle
import re
import subprocess
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_validate
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import twinsvm

ROOT = Path(__file__).parents[3]
METRICS = ["accuracy", "balanced-accuracy", "f1", "auc"]


def table(seed, classes=2):
    shares = [0.7, 0.3] if classes == 2 else None
    return make_classification(
        90, 6, n_informative=4, n_classes=classes, weights=shares, flip_y=0.1, random_state=seed
    )


@pytest.mark.parametrize(
    ("classes", "f1", "auc"), [(2, "f1", "roc_auc"), (3, "f1_macro", "roc_auc_ovr")]
)
def test_fold_scores_are_scikit_learns(classes, f1, auc):
    X, y = table(0, classes)
    estimators = {"logistic": LogisticRegression(), "knn": KNeighborsClassifier()}
    result = twinsvm.compare(estimators, {"t": (X, y)}, metric=METRICS)
    keys = {"accuracies": "accuracy", "balanced_accuracy": "balanced_accuracy"}
    keys |= {"f1": f1, "auc": auc}
    for cell, estimator in zip(result.cells, estimators.values(), strict=True):
        folds = PredefinedSplit(result.folds["t"])
        expected = cross_validate(estimator, X, y, cv=folds, scoring=keys)
        for key in keys:
            assert cell[f"fold_{key}"] == pytest.approx(expected[f"test_{key}"], abs=1e-12)
        assert cell["auc_std"] == pytest.approx(expected["test_auc"].std(ddof=1))


def ranking_of(right):
    """Ranks methods that get so many of each fold's 100 rows right, by data set and method."""
    methods = [f"m{method}" for method in range(right.shape[1])]
    bench = twinsvm._native.Bench({"metric": ["accuracy"], "noise": [0.0]}, methods)
    ids = np.arange(1000) % 2
    for dataset, counts in enumerate(right):
        folds = np.array(bench.add_dataset(str(dataset), ids.tolist(), 1))
        for method, count in zip(methods, counts, strict=True):
            for fold in range(10):
                predicted = ids[folds == fold] ^ (np.arange(100) >= count)
                bench.record((method, str(dataset), 0.0, fold), (predicted.tolist(), [], []), 1.0)
    files = dict(bench.finish()[0])
    return json.loads(files["results.json"])["rankings"][0], files["tables.md"]


@pytest.mark.parametrize(("n", "k", "spread"), [(3, 3, 30), (9, 4, 4), (13, 7, 9), (70, 5, 12)])
def test_the_statistics_are_scipys(n, k, spread):
    right = 50 + np.random.default_rng(n).integers(spread, size=(n, k)) + np.arange(k)
    found, _ = ranking_of(right)
    assert found["mean_ranks"] == pytest.approx(stats.rankdata(-right, axis=1).mean(axis=0))
    chi, p = stats.friedmanchisquare(*right.T)
    assert (found["friedman_statistic"], found["friedman_p"]) == pytest.approx((chi, p))
    f = (n - 1) * chi / (n * (k - 1) - chi)
    assert found["iman_davenport_p"] == pytest.approx(stats.f.sf(f, k - 1, (k - 1) * (n - 1)))

    unit = np.sqrt(k * (k + 1) / (12 * n))
    ranges = stats.studentized_range(k, np.inf)
    assert found["critical_difference"] == pytest.approx(ranges.ppf(0.95) * unit)
    gap = abs(found["mean_ranks"][0] - found["mean_ranks"][1])
    assert found["nemenyi_p"][0][1] == pytest.approx(ranges.sf(gap / unit))

    pairs = list(combinations(range(k), 2))
    raw = np.array([signed_rank(right[:, a] - right[:, b]) for a, b in pairs])
    assert [found["wilcoxon_p"][a][b] for a, b in pairs] == pytest.approx(raw)
    # Holm's p is the largest Bonferroni p of the steps up to its own.
    holm = [min(1, max(q * (raw >= q).sum() for q in raw[raw <= p])) for p in raw]
    assert [found["holm_p"][b][a] for a, b in pairs] == pytest.approx(holm)


def signed_rank(differences):
    if len(differences) > 50:
        return stats.wilcoxon(differences).pvalue
    every_sign = stats.permutation_test(
        (differences[differences != 0],),
        lambda d, axis: (stats.rankdata(abs(d), axis=axis) * (d > 0)).sum(axis),
        permutation_type="samples",
        n_resamples=np.inf,
    )
    return every_sign.pvalue


def test_the_exact_friedman_test_counts_every_order():
    right = np.array([[60, 70, 70], [55, 60, 65], [50, 58, 57], [61, 62, 63]])
    expected = stats.permutation_test(
        tuple(right.T),
        lambda *columns: stats.friedmanchisquare(*columns).statistic,
        permutation_type="samples",
        alternative="greater",
        n_resamples=np.inf,
    )
    assert ranking_of(right)[0]["exact_p"] == pytest.approx(expected.pvalue)


def test_no_pair_is_marked_unless_the_test_over_all_rejects():
    # Two methods are always a point apart, and the two others are as often best as worst.
    right = np.array([[70, 71, 60, 80], [70, 71, 80, 60]] * 5)
    found, markdown = ranking_of(right)
    assert found["holm_p"][0][1] < 0.05 and not found["differ"]
    assert "no pair is marked" in markdown and "**" not in markdown.split("Mean ranks")[1]
    found, markdown = ranking_of(right[:, :2])
    assert found["differ"] and "**0.002**" in markdown


def test_the_program_gives_the_same_cells_from_its_exported_folds(tmp_path):
    def program(*arguments):
        command = ["twinsvm", "compare", "a.csv", "b.csv", "--noise", "0,0.2", *arguments]
        subprocess.run([*command, "--seed", "3"], cwd=tmp_path, check=True, capture_output=True)

    datasets = {"a": table(1), "b": table(2, classes=3)}
    for name, (X, y) in datasets.items():
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(tmp_path / f"{name}.csv", index=False)
    program("--export-folds", "folds")
    lines = []
    for name in datasets:
        rows = pd.read_csv(tmp_path / f"folds/{name}.folds.csv")
        X = rows.filter(regex="^x")
        for noise, taught in ((0, "class"), (0.2, "class_0.2")):
            for fold in range(1, 11):
                test = rows.fold == fold
                model = GaussianNB().fit(X[~test], rows[taught][~test])
                lines.append((name, noise, fold, model.score(X[test], rows["class"][test])))
    scores = pd.DataFrame(lines, columns=["dataset", "noise", "fold", "accuracy"])
    scores.to_csv(tmp_path / "bayes.csv")
    program("--scores", "bayes.csv", "--kernel", "linear", "--nested", "-o", "program")

    result = twinsvm.compare(
        {"bayes": GaussianNB()}, datasets, noise=[0, 0.2], kernels="linear", random_state=3
    )
    result.save(tmp_path / "python")
    names, results = [], []
    for folder in (tmp_path / "program", tmp_path / "python"):
        names.append(sorted(path.name for path in folder.iterdir()))
        results.append(json.loads((folder / "results.json").read_text()))
        for cell in results[-1]["cells"]:
            del cell["train_seconds"]
    assert names[0] == names[1] and "critical-difference-noise-0.2.svg" in names[0]
    assert results[0] == results[1] and len(results[0]["cells"]) == 2 * 2 * 6


def test_estimators_get_text_frames_and_sparse_rows_as_they_are():
    words, labels = ["good fine", "bad poor"] * 10, ["yes", "no"] * 10
    counter = make_pipeline(CountVectorizer(), MultinomialNB())
    assert twinsvm.compare({"m": counter}, {"t": (words, labels)}).cells[0]["accuracy"] == 1
    X = np.eye(2)[[0, 1] * 10]
    shuffled = pd.DataFrame(X, index=np.arange(20)[::-1])
    datasets = {"sparse": (sparse.coo_matrix(X), labels), "frame": (shuffled, pd.Series(labels))}
    result = twinsvm.compare({"m": SVC(class_weight={"yes": 2})}, datasets, metric="auc")
    assert [cell["auc"] for cell in result.cells] == [1, 1]


def test_a_precomputed_kernel_is_cut_both_ways():
    X, y = table(0)
    gram = twinsvm.compare({"m": SVC(kernel="precomputed")}, {"t": (X @ X.T, y)})
    plain = twinsvm.compare({"m": SVC(kernel="linear")}, {"t": (X, y)})
    assert gram.cells[0]["fold_accuracies"] == plain.cells[0]["fold_accuracies"]


def test_folds_of_one_class_have_no_auc():
    X, y = np.arange(40.0)[:, None], np.arange(40) >= 37
    cell = twinsvm.compare({"m": GaussianNB()}, {"t": (X, y)}, metric="auc").cells[0]
    assert (cell["auc"], cell["fold_auc"].count(None)) == (1, 7)


def test_names_stay_text_and_the_result_pickles(tmp_path):
    name = "<b>β&\x01"
    result = twinsvm.compare({name: GaussianNB(), "d": DummyClassifier()}, {name: table(0)})
    pickle.loads(pickle.dumps(result)).save(tmp_path)
    assert "<b>" not in repr(result) + result._repr_html_()
    assert (tmp_path / "tables.tex").read_bytes().isascii()
    diagram = ElementTree.parse(tmp_path / "critical-difference.svg")
    assert "<b>β& " in [node.text for node in diagram.iter()]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"metric": "recall"}, "one of accuracy, balanced-accuracy, f1, auc"),
        ({"noise": 10}, "below 1, such as 0.1, not 10"),
        ({"noise": [0.1, 0.1]}, "0.1 is listed twice"),
        ({"estimators": [SVC()]}, "estimators must be a dict"),
        ({"estimators": {"m": SVC}}, "instance of scikit-learn estimator"),
        ({"datasets": {"t": (np.eye(3), ["a", None, "b"])}}, "missing labels"),
        ({"estimators": {}}, "no method to compare"),
        ({"estimators": {"twsvm": SVC()}, "kernels": "rbf"}, "already have a method called twsvm"),
        ({"estimators": {"m": LinearRegression()}}, "not a class\nwhile comparing 'm' on 't'"),
        ({"datasets": {"t": np.eye(3)}}, "must be a pair"),
        ({"datasets": {"t": (np.eye(4), [0, 1, 1])}}, "inconsistent.*\nin the data set 't'"),
        ({"datasets": {"t": (np.eye(4), [0, 1, 1, 1])}}, "t: cross-validation needs two classes"),
    ],
)
def test_bad_input_is_refused_by_name(changes, message):
    arguments = {"estimators": {"m": SVC()}, "datasets": {"t": table(0)}} | changes
    with pytest.raises((TypeError, ValueError), match=message):
        twinsvm.compare(**arguments)


def test_the_guides_examples_print_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crates").symlink_to(ROOT / "crates")
    guide = (ROOT / "docs/comparing.md").read_text(encoding="utf-8")
    examples = re.findall(r"```(python|sh)\n(.*?)```\n(?:\n```text\n(.*?)```)?", guide, re.DOTALL)
    assert len(examples) >= 5
    names = {}
    for language, code, shown in examples:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            if language == "python":
                exec(code, names)
            else:
                print(subprocess.check_output(["bash", "-ec", code], encoding="utf-8"))
        # An ellipsis on a line of its own stands for output that is left out.
        for part in shown.split("…\n"):
            assert part in printed.getvalue()


def test_a_metric_may_have_its_name_in_scikit_learn():
    methods, tables = {"Bayes": GaussianNB()}, {"made": make_classification(random_state=0)}
    ours, theirs = (twinsvm.compare(methods, tables, metric=name) for name in ("auc", "roc_auc"))
    assert ours.cells[0]["auc"] == theirs.cells[0]["auc"] > 0.5
