"""Runs twinsvm beside its peers: `cargo xtask bench` sets up and starts this."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path

import chart
import sparse
import streams
from goals import GOALS
from growth import growth, limits
from races import Disagreement, Entry
from report import megabytes, milliseconds, section, significant
from shapes import SHAPES
from threadpoolctl import threadpool_info
from timing import Race, in_turns

PACKAGES = ("numpy", "scipy", "scikit-learn", "pandas", "pyarrow", "padasip", "river")


def outcome(entry: Entry) -> dict[str, str]:
    prepared = entry.race()
    with nullcontext(prepared) if isinstance(prepared, Race) else prepared as race:
        ours, peer = in_turns(race.ours, race.peer)
        try:
            agreement = race.agree(ours.result, peer.result)
        except Disagreement as error:
            agreement = f"**disagree**: {error}"
    ratio = peer.median / ours.median
    row = {
        "Row": entry.key,
        "Work": entry.work,
        "Peer": race.peer_name,
        "Ours (ms)": milliseconds(ours.median),
        "Peer (ms)": milliseconds(peer.median),
        "Ratio": f"{significant(ratio)}×",
        "Goal": f"{entry.goal}×" + ("" if ratio >= entry.goal else ", **missed**"),
        "Peak MB": f"{megabytes(ours.peak_bytes)} and {megabytes(peer.peak_bytes)}",
        "Check": agreement,
    }
    print(*row.values(), sep=" | ", file=sys.stderr)
    return row


def sections(only: set[str], out: Path, folder: Path | None, texts: Path | None) -> Iterator[str]:
    for group, title, entries in [
        ("goals", "The goals", GOALS),
        ("shapes", "Other work", SHAPES),
        ("sparse", "Sparse rows", sparse.RACES + sparse.of_folder(texts)),
    ]:
        if chosen := [entry for entry in entries if {group, entry.key} & only]:
            yield section(title, map(outcome, chosen))
    if "growth" in only:
        yield section("Rows and threads", growth())
    if "limits" in only:
        yield section("Share of the machine", limits())
    if "streams" in only:
        yield section("Drifting streams", streams.races(folder))
        if folder is None:
            streams.draw(out / "drift.svg")
    if "chart" in only:
        chart.draw(out / "accuracy-time.svg")
    versions = {package: version(package) for package in PACKAGES}
    kernels = {library.get("architecture") or "" for library in threadpool_info()} - {""}
    yield section("Versions", [versions | {"BLAS kernels": ", ".join(sorted(kernels))}])


def main() -> None:
    groups = ["goals", "shapes", "sparse", "growth", "limits", "streams", "chart"]
    parser = ArgumentParser(prog="cargo xtask bench", description="Time twinsvm beside its peers.")
    parser.add_argument("only", nargs="*", default=groups, help=f"rows, or {', '.join(groups)}")
    parser.add_argument(
        "--out", type=Path, default=Path("results/bench"), help="the folder to write"
    )
    parser.add_argument(
        "--streams", type=Path, help="a folder of CSV files to race in place of river's generators"
    )
    parser.add_argument("--texts", type=Path, help="a folder of LIBSVM word counts to race on too")
    options = parser.parse_args()
    known = groups + [entry.key for entry in GOALS + SHAPES + sparse.RACES]
    if unknown := set(options.only) - set(known):
        parser.error(f"there is no {min(unknown)}; choose from {', '.join(known)}")
    options.out.mkdir(parents=True, exist_ok=True)
    text = "\n".join(sections(set(options.only), options.out, options.streams, options.texts))
    (options.out / "tables.md").write_text(text, encoding="utf-8")
    print(text)
    if "**disagree**" in text:
        sys.exit("Some answers disagree, so their times cannot be compared.")


if __name__ == "__main__":
    main()
