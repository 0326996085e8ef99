import os
import re
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from benchmarks import fuzz
from predictor.kinds.registry import KINDS


def test_every_kind_and_every_sample_directory_has_a_reader():
    assert set(fuzz.READERS.values()) == KINDS.keys()
    assert {directory.name for directory in fuzz.SAMPLES.iterdir()} == fuzz.READERS.keys() - {"compressed"}


def test_mutated_files_cause_no_fault_with_bounds_checked(tmp_path):
    """The fuzzer refuses to start unless a kernel's out-of-bounds read is detected."""
    command = [sys.executable, "-m", "benchmarks.fuzz", "--files=1000", "--solve-every=0", f"--faults={tmp_path}"]
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    run = subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count(" 0 faults") == len(fuzz.READERS)
    assert " 0 accepted" not in run.stdout


@pytest.mark.parametrize("reader", [reader for reader in fuzz.READERS if reader != "compressed"])
def test_accepted_mutants_are_measured_and_solved(reader, tmp_path, capfd):
    assert fuzz.run_campaign(fuzz.Campaign(reader, seed=0, file_count=30, solve_every=2, fault_directory=tmp_path)) == 0
    assert re.search(r" [1-9]\d* sent to the solvers", capfd.readouterr().out)


@pytest.mark.parametrize(
    ("faulty_read", "fault"),
    [
        (lambda *_: int("x"), "ValueError"),
        (lambda *_: np.empty(1 << 30, np.uint8), "MemoryError"),
        (lambda *_: signal.raise_signal(signal.SIGKILL), "crash"),
        (lambda *_: sum(count()), "hang"),
    ],
)
def test_each_type_of_fault_is_detected(faulty_read, fault, tmp_path, monkeypatch, capfd):
    monkeypatch.setitem(KINDS, "sat", replace(KINDS["sat"], read=faulty_read))
    monkeypatch.setattr(fuzz, "_READ_CPU_S", 0.1)
    assert (
        fuzz.run_campaign(fuzz.Campaign("dimacs", seed=0, file_count=2, solve_every=0, fault_directory=tmp_path)) == 2
    )
    assert capfd.readouterr().out.count(fault) >= 2
    assert len(list(tmp_path.iterdir())) == 2
