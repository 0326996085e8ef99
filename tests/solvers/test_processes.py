import signal
from types import SimpleNamespace
from unittest.mock import Mock

import psutil

from solvers.processes import ChildProcess


def test_a_zombie_child_reports_its_last_cpu_time(monkeypatch):
    child = ChildProcess(signal.pause)
    readings = [SimpleNamespace(user=2, system=1), *[psutil.ZombieProcess(0)] * 2]  # as on macOS
    monkeypatch.setattr(psutil.Process, "cpu_times", Mock(side_effect=readings))
    assert [child.get_usage().cpu_s, child.get_usage().cpu_s, child.stop()] == [3, 3, 3]
