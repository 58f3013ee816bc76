"""The guides to tables and to text print what they show."""

import contextlib
import io
import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"
EXAMPLE = re.compile(r"```(python|sh)\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
NUMBER = re.compile(r"-?\d[\d.]*(?:e-\d+)?")


def run(language, code, names):
    if language == "sh":
        return subprocess.check_output(["bash", "-ec", code], encoding="utf-8")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    return printed.getvalue()


def percentages(text):
    return [float(figure) for figure in re.findall(r"([\d.]+)%", text)]


@pytest.mark.parametrize(("page", "least"), [("tables.md", 8), ("text.md", 5)])
def test_the_examples_print_what_the_guide_shows(page, least, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples, names = EXAMPLE.findall((DOCS / page).read_text(encoding="utf-8")), {}
    assert len(examples) >= least
    for language, code, shown in examples:
        printed = run(language, code, names)
        # A search can choose differently on another processor, so only the words must be equal.
        assert NUMBER.sub("#", printed).split() == NUMBER.sub("#", shown).split()
        assert percentages(printed) == pytest.approx(percentages(shown), abs=5)
