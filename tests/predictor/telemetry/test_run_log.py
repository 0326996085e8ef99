import threading
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import portalocker

from predictor.telemetry.run_log import RunLog

FULL_LOG = b"x" * 999 + b"\n"
RECORD = {"run_log_format": 1, "time": datetime(2026, 1, 1, tzinfo=UTC)}
LINE = msgspec.json.encode(RECORD) + b"\n"


def test_concurrent_rotation_keeps_the_full_file(tmp_path, monkeypatch):
    """The second server appends between the first one's size check and its rename."""
    path = tmp_path / "runs.jsonl"
    path.write_bytes(FULL_LOG)
    first, second = RunLog(path, len(FULL_LOG)), RunLog(path, len(FULL_LOG))
    second_append, replace = threading.Thread(target=second.append, args=[RECORD]), Path.replace

    def replace_after_second_append(source, target):
        if threading.current_thread() is not second_append:
            second_append.start()
            second_append.join(0.2)
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_after_second_append)
    first.append(RECORD)
    second_append.join()
    assert (tmp_path / "runs.jsonl.1").read_bytes() == FULL_LOG
    assert path.read_bytes() == 2 * LINE


def test_a_held_lock_delays_rotation_and_loses_no_line(tmp_path, monkeypatch):
    monkeypatch.setattr("predictor.telemetry.run_log._LOCK_TIMEOUT_S", 0)
    path = tmp_path / "runs.jsonl"
    path.write_bytes(FULL_LOG)
    run_log = RunLog(path, len(FULL_LOG))
    with portalocker.Lock(path, "ab"):
        run_log.append(RECORD)
    run_log.append(RECORD)
    assert ((tmp_path / "runs.jsonl.1").read_bytes(), path.read_bytes()) == (FULL_LOG + LINE, LINE)


def test_a_moved_log_is_created_again(tmp_path):
    path = tmp_path / "runs.jsonl"
    run_log = RunLog(path, len(FULL_LOG))
    run_log.append(RECORD)
    path.rename(tmp_path / "moved")
    run_log.append(RECORD)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"moved": LINE, "runs.jsonl": LINE}
