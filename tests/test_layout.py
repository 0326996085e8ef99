"""`make lint` checks the imports with import-linter, which sees only the packages that it is configured with."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_package_is_a_layer():
    layers, *_, forbidden = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    packages = {path.parent.name for path in ROOT.glob("*/__init__.py")} - {"tests"}
    assert packages <= set(layers["layers"]) == set(forbidden["source_modules"])
