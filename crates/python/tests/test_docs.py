"""The manual's examples, run in order, print what their pages show."""

import re

import pytest
from test_tables_guide import DOCS, EXAMPLE, NUMBER, percentages, run

ROOT = DOCS.parent
PAGES = [
    "README.md",
    "crates/python/README.md",
    "docs/choosing.md",
    "docs/limits.md",
    "docs/program.md",
    "docs/python.md",
]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_print_what_the_page_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crates").symlink_to(ROOT / "crates")
    examples, names = EXAMPLE.findall((ROOT / page).read_text(encoding="utf-8")), {}
    assert any(shown for _, _, shown in examples)
    for language, code, shown in examples:
        # `cargo xtask test` itself runs the commands that build and install.
        if code.startswith(("cargo ", "pip ")):
            continue
        printed = run(language, code, names)
        # A search can choose differently on another processor, so only the words must be equal.
        assert NUMBER.sub("#", printed).split() == NUMBER.sub("#", shown).split()
        assert percentages(printed) == pytest.approx(percentages(shown), abs=5)


def test_every_command_has_an_example_in_its_help():
    listed = run("sh", "twinsvm --help", {}).split("Commands:\n")[1].split("\n\n")[0]
    commands = set(re.findall(r"^  (\w+)", listed, re.MULTILINE)) - {"help"}
    assert "train" in commands
    for command in commands:
        examples = run("sh", f"twinsvm {command} --help", {}).partition("\nExample")[2]
        assert f"twinsvm {command} " in examples
