import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HEADER = "import numpy as np\nfrom problems.kernels import inline_kernel, kernel\n"
CALLEE = "@inline_kernel\ndef add(x: int) -> int:\n    return x + {}\n"
SCRIPT = "from outer import run; print(run(1), sum(run.stats.cache_hits.values()))"


def run_kernel(source_directory, cache_directory):
    """Returns the kernel's result, and whether it came from the cache."""
    environment = os.environ | {"HARDCAST_CACHE_DIR": str(cache_directory), "PYTHONPATH": str(ROOT)}
    output = subprocess.check_output([sys.executable, "-B", "-c", SCRIPT], cwd=source_directory, env=environment)
    return tuple(map(int, output.split()))


@pytest.mark.parametrize(
    ("inner", "statement", "expression"),
    [
        (CALLEE, "from package.inner import add as alias", "alias(x)"),
        ("ADDEND = {}\n" + CALLEE.format("ADDEND"), "import package.inner", "package.inner.add(x)"),
        ("TABLE = np.array([0, {}])\n", "from package import inner", "x + inner.TABLE[x]"),
        ("import enum\nclass Size(enum.IntEnum): A = {}\n", "from package.inner import Size", "x + Size.A.value"),
    ],
)
def test_editing_a_dependency_recompiles_the_kernel(tmp_path, inner, statement, expression):
    (tmp_path / "package").mkdir()
    (tmp_path / "outer.py").write_text(f"{HEADER}{statement}\n@kernel\ndef run(x: int) -> int: return {expression}\n")
    for addend in (1, 2):
        (tmp_path / "package" / "inner.py").write_text(HEADER + inner.format(addend))
        assert run_kernel(tmp_path, tmp_path) == (1 + addend, 0)


def test_a_copy_with_other_comments_uses_the_cache(tmp_path):
    original, copy = tmp_path / "original", tmp_path / "copy"
    original.mkdir()
    source = f"{HEADER}{CALLEE.format(1)}@kernel\ndef run(x: int) -> int: return add(x)\n"
    (original / "outer.py").write_text(source)
    shutil.copytree(original, copy)
    (copy / "outer.py").write_text(f"# A comment.\n{source}")
    assert [run_kernel(directory, tmp_path) for directory in (original, copy)] == [(2, 0), (2, 1)]
