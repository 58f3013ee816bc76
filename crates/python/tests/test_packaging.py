import tomllib
from pathlib import Path

from packaging.requirements import Requirement


def test_no_maturin_is_allowed_whose_sdist_cannot_build():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    (maturin,) = map(Requirement, project["build-system"]["requires"])
    assert list(maturin.specifier.filter(["1.9.4", "1.11.5", "1.12.0"])) == ["1.12.0"]
