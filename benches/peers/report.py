"""Figures as the tables show them."""

from collections.abc import Iterable

from tabulate import tabulate


def significant(value: float) -> str:
    """Three digits, or all before the point."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def milliseconds(seconds: float) -> str:
    return significant(1000 * seconds)


def megabytes(size: int | None) -> str:
    return "–" if size is None else f"{size / 1e6:,.0f}"


def section(title: str, rows: Iterable[dict[str, str]]) -> str:
    table = tabulate(list(rows), headers="keys", tablefmt="github", disable_numparse=True)
    return f"### {title}\n\n{table}\n"
