import json
import tomllib
from pathlib import Path

import pytest
from hatchling.metadata.core import ProjectMetadata
from hatchling.plugin.manager import PluginManager
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from predictor.model import artifact

ROOT = Path(__file__).parents[1]


def get_requirements():
    return [*map(Requirement, ProjectMetadata(str(ROOT), PluginManager()).core.dependencies)]


@pytest.mark.parametrize(
    ("platform", "machine", "python_version", "expected"),
    [
        ("manylinux_2_34", "x86_64", "3.11", True),
        ("manylinux_2_34", "aarch64", "3.13", True),
        ("manylinux_2_34", "x86_64", "3.14", False),
        ("manylinux_2_34", "ppc64le", "3.11", False),
        ("manylinux_2_31", "x86_64", "3.11", False),
        ("musllinux_1_2", "x86_64", "3.11", False),
    ],
)
def test_pyganak_is_required_only_where_it_has_wheels(platform, machine, python_version, expected, monkeypatch):
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: [f"{platform}_{machine}", f"linux_{machine}"])
    environment = {"platform_machine": machine, "python_version": python_version}
    names = {each.name for each in get_requirements() if not each.marker or each.marker.evaluate(environment)}
    assert "numba" in names
    assert ("pyganak" in names) == expected


def test_the_lock_file_pins_every_requirement():
    """pip takes the lock file as constraints, so it would install an unpinned requirement without an error."""
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    requirements = get_requirements() + [Requirement(text) for extra in extras.values() for text in extra]
    pinned = {Requirement(line).name for line in (ROOT / "requirements.lock").read_text().splitlines()}
    assert {canonicalize_name(each.name) for each in requirements} - pinned == {"hardcast"}


def test_counting_works_without_pyganak(run_hardcast, tmp_path):
    assert "ganak" in artifact.load_artifact(artifact.find_artifact("count", None)).manifest.solvers
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['pyganak'] = None\n")
    # No two consecutive variables are false, so the count is a Fibonacci number.
    variable_count, previous, expected = 3_000, 1, 1
    for _ in range(variable_count):
        previous, expected = expected, previous + expected
    clauses = "".join(f"{variable} {variable + 1} 0\n" for variable in range(1, variable_count))
    (tmp_path / "path.cnf").write_text(f"c t mc\np cnf {variable_count} {variable_count - 1}\n{clauses}")
    result = run_hardcast("solve", tmp_path / "path.cnf", "--json", PYTHONPATH=f"{tmp_path}:{ROOT}")
    assert json.loads(result.stdout)["solution"]["count"] == str(expected)
    assert result.stderr.count("ganak is unavailable") == 1
