"""The default model beside boosted trees: `cargo xtask bench accuracy` sets up and starts this."""

import pickle
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import lightgbm
import matplotlib
import numpy as np
import pandas as pd
import tables
from catboost import CatBoostClassifier
from inputs import Array
from matplotlib.figure import Figure
from report import section, significant
from scipy import stats
from sklearn.metrics import log_loss
from sklearn.model_selection import ParameterSampler, train_test_split
from timing import PAUSE

import twinsvm

OURS = "twinsvm"
FIRST_SEED = 11
TRIALS = 20
SPACE = {
    "learning_rate": stats.loguniform(0.03, 0.3),
    "num_leaves": [7, 15, 31, 63, 127],
    "min_child_samples": [2, 5, 10, 20, 50],
    "colsample_bytree": stats.uniform(0.5, 0.5),
    "reg_lambda": stats.loguniform(1e-2, 10),
}


def searched_lightgbm(X: Array, y: Array) -> Any:
    """Random settings, each stopped early on a fifth of the rows, and the best fitted to all."""
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    known = np.isin(y_held, y_fit)
    trials = []
    for params in ParameterSampler(SPACE, TRIALS, random_state=0):
        model = lightgbm.LGBMClassifier(n_estimators=300, verbose=-1, **params)
        stop: list[Callable[..., Any]] = [lightgbm.early_stopping(10, verbose=False)]
        model.fit(X_fit, y_fit, eval_X=X_held[known], eval_y=y_held[known], callbacks=stop)
        [loss] = model.best_score_["valid_0"].values()
        trials.append((loss, params | {"n_estimators": model.best_iteration_}))
    best = min(trials, key=lambda trial: trial[0])[1]
    return lightgbm.LGBMClassifier(verbose=-1, **best).fit(X, y)


FITS: dict[str, Callable[[Any, Array], Any]] = {
    OURS: lambda X, y: twinsvm.TwinSVMCV().fit(X, y),
    "LightGBM": lambda X, y: lightgbm.LGBMClassifier(verbose=-1).fit(X, y),
    "CatBoost": lambda X, y: CatBoostClassifier(verbose=0, allow_writing_files=False).fit(X, y),
    "LightGBM, searched": searched_lightgbm,
}


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def runs(
    name: str, table: pd.DataFrame, splits: int, models: list[str]
) -> Iterator[dict[str, Any]]:
    """We get the table as it is. The peers get it one-hot coded, outside their time."""
    labels = table.iloc[:, -1]
    table = table[labels.map(labels.value_counts()) >= 4]
    frame, y = table.iloc[:, :-1], pd.factorize(table.iloc[:, -1], sort=True)[0]
    coded = pd.get_dummies(frame).to_numpy(float)
    for seed in range(FIRST_SEED, FIRST_SEED + splits):
        train, test = train_test_split(np.arange(len(y)), stratify=y, random_state=seed)
        for model_name in models:
            X, X_test = (
                frame.iloc[rows] if model_name == OURS else coded[rows] for rows in (train, test)
            )
            time.sleep(PAUSE)
            model, seconds = timed(FITS[model_name], X, y[train])
            answers = [timed(model.predict_proba, X_test) for _ in range(3)]
            yield {
                "table": name,
                "shape": f"{len(y):,} × {frame.shape[1]}, {y.max() + 1}",
                "model": model_name,
                "seed": seed,
                "accuracy": 100 * np.mean(np.ravel(model.predict(X_test)) == y[test]),
                "log loss": log_loss(y[test], answers[0][0], labels=np.arange(y.max() + 1)),
                "fit": seconds,
                "probabilities": np.median([seconds for _, seconds in answers]),
                "megabytes": len(pickle.dumps(model)) / 1e6,
            }
    print(name, file=sys.stderr)


def summary(means: pd.DataFrame, model: str) -> dict[str, str]:
    ours, own = (means.xs(name, level="model") for name in (OURS, model))
    row = {
        "Model": model,
        "Accuracy (%)": f"{own['accuracy'].mean():.2f}",
        "Log loss": f"{own['log loss'].mean():.3f}",
    }
    for column, title, unit in [
        ("fit", "Fit (s)", 1),
        ("probabilities", "Probabilities (ms)", 1e3),
    ]:
        ratio = "" if model == OURS else f", {significant(own[column].sum() / ours[column].sum())}×"
        row[title] = significant(unit * own[column].sum()) + ratio
    row["Mean MB"] = significant(own["megabytes"].mean())
    if model != OURS:
        lead = ours["accuracy"] - own["accuracy"]
        reach = stats.t.ppf(0.975, len(lead) - 1) * lead.sem()
        row["Our lead, 95% interval"] = f"{lead.mean():+.2f} ± {reach:.2f}"
        row["Wins, ties, losses"] = (
            f"{(lead > 0.1).sum()}, {(lead.abs() <= 0.1).sum()}, {(lead < -0.1).sum()}"
        )
        row["Worst"] = f"{lead.min():+.1f} on {lead.idxmin()}"
    return row


def by_table(means: pd.DataFrame, shapes: pd.Series, models: list[str]) -> Iterator[dict[str, str]]:
    for table, shape in shapes.items():
        own = means.loc[table]
        cells = {m: f"{own['accuracy'][m]:.1f}% in {significant(own['fit'][m])} s" for m in models}
        yield {"Table": str(table), "Rows × columns, classes": shape, **cells}


def draw(means: pd.DataFrame, models: list[str], path: Path) -> None:
    accuracy, seconds = (means[column].unstack("model") for column in ("accuracy", "fit"))
    order = (accuracy[OURS] - accuracy[models[-1 if len(models) < 3 else 2]]).sort_values().index
    figure = Figure(figsize=(9, 1.4 + 0.19 * len(order)), layout="constrained")
    leads, times = figure.subplots(1, 2, sharey=True)
    for model, marker in zip(models[1:], "os^", strict=False):
        leads.plot((accuracy[OURS] - accuracy[model])[order], order, marker, label=model, alpha=0.8)
        times.plot((seconds[model] / seconds[OURS])[order], order, marker, alpha=0.8)
    leads.set(xlabel="Our accuracy less the peer's (points)")
    times.set(xlabel="The peer's training time over ours", xscale="log")
    for axes, even in ((leads, 0), (times, 1)):
        axes.axvline(even, color="black", linewidth=0.8)
        axes.grid(alpha=0.3)
        axes.margins(y=0.02)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "twinsvm"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = ArgumentParser(prog="cargo xtask bench accuracy", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="CSV files, with the label last")
    parser.add_argument("--splits", type=int, default=3, help="stratified 75:25 splits a table")
    parser.add_argument("--only", nargs="+", metavar="TABLE", help="just these tables")
    parser.add_argument("--no-search", action="store_true", help="leave out the searched LightGBM")
    parser.add_argument("--out", type=Path, default=Path("results/accuracy"), help="where to write")
    options = parser.parse_args()
    loaders = tables.in_folder(options.folder) if options.folder else tables.public()
    if unknown := set(options.only or ()) - set(loaders):
        parser.error(f"there is no {min(unknown)}; choose from {', '.join(loaders)}")
    if not loaders or options.splits < 1:
        parser.error("there is nothing to run: no .csv or .csv.gz file, or no split")
    models = list(FITS)[: -1 if options.no_search else None]
    names = options.only or loaders
    results = pd.DataFrame(
        run for n in names for run in runs(n, loaders[n](), options.splits, models)
    )
    means = results.groupby(["table", "model"]).mean(numeric_only=True)
    shapes = results.groupby("table")["shape"].first()

    where = "a folder" if options.folder else "the public tables"
    text = "\n".join(
        [
            section(f"Means over {where}", (summary(means, model) for model in models)),
            section(f"Each table of {where}", by_table(means, shapes, models)),
        ]
    )
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "tables.md").write_text(text, encoding="utf-8")
    results.to_csv(options.out / "runs.csv", index=False)
    draw(means, models, options.out / ("trees-folder.svg" if options.folder else "trees.svg"))
    print(text)


if __name__ == "__main__":
    main()
