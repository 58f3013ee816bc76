"""Accuracy against training time, beside SVC."""

from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
from goals import SVC_CACHE_MB, magic_model
from inputs import Split, uci
from matplotlib.figure import Figure
from sklearn.svm import SVC
from timing import in_turns

LANDMARKS = (50, 100, 200, 500, 1000, 2000)
SHARES = (0.1, 0.25, 0.5, 1.0)


def _point(model: Any, data: Split, share: float = 1.0) -> tuple[float, float]:
    rows = round(share * len(data.y))
    [runner] = in_turns(partial(model.fit, data.X[:rows], data.y[:rows]))
    return 1000 * runner.median, 100 * model.score(data.X_test, data.y_test)


def draw(path: Path) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, title in zip(figure.subplots(1, 2), ("MAGIC", "Letter"), strict=True):
        data = uci(title.lower())
        svc = SVC(C=16, cache_size=SVC_CACHE_MB)
        series = {
            "ILSTSVM, by landmarks": {f"{n}": _point(magic_model(n), data) for n in LANDMARKS},
            "SVC, by share of the rows": {f"{s:.0%}": _point(svc, data, s) for s in SHARES},
        }
        for label, points in series.items():
            axes.plot(*zip(*points.values(), strict=True), "o-", label=label)
            for text, point in points.items():
                axes.annotate(text, point, (4, -11), textcoords="offset points", fontsize=8)
        axes.set(xscale="log", xlabel="Training time (ms)", ylabel="Test accuracy (%)", title=title)
        axes.margins(0.1)
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "twinsvm"}):
        figure.savefig(path, metadata={"Date": None})
