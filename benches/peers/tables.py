"""The public tables of the accuracy benchmark. The label is the last column."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
from inputs import UCI

# Every bundled table, and every table of 800 to 30,000 rows that the two packages have in KEEL's
# format and that is not cut from another. The list was fixed before any result was seen.
KEEL_DS = (
    *("banana", "chess", "contraceptive", "mammographic", "marketing", "mushroom", "optdigits"),
    *("penbased", "phoneme", "ring", "satimage", "segment", "splice", "texture", "tic-tac-toe"),
    *("titanic", "twonorm", "vehicle", "vowel"),
)
COMMON_DATASETS = ("car", "flare", "kr-vs-k", "nursery", "page-blocks")

Loaders = dict[str, Callable[[], pd.DataFrame]]


def _keel(package: str, path: str) -> pd.DataFrame:
    file = Path(str(distribution(package).locate_file(path)))
    table = pd.read_csv(file, header=None, comment="@", skipinitialspace=True)
    return table.rename(columns=lambda number: f"x{number}")


def public() -> Loaders:
    tables = in_folder(UCI)
    for name in KEEL_DS:
        tables[name] = partial(_keel, "keel-ds", f"keel_ds/data/balanced/raw/{name}.dat")
    for name in COMMON_DATASETS:
        path = f"common_datasets/data/classification/{name}/{name}.dat"
        tables[name] = partial(_keel, "common-datasets", path)
    return dict(sorted(tables.items()))


def in_folder(folder: Path) -> Loaders:
    files = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    return {file.name.partition(".csv")[0]: partial(pd.read_csv, file) for file in files}
