import pytest

from predictor.cgroup import read_memory_limit
from predictor.settings import Settings

MIB, GIB = 1 << 20, 1 << 30
V1_FILE = "memory.limit_in_bytes"


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"memory.max": 500}, 500),
        ("0::/", {"memory.max": "max"}, None),
        ("0::/pod/app", {"pod/app/memory.max": "max", "pod/memory.max": 700, "other/memory.max": 1}, 700),
        ("0::/pod/app", {"pod/app/memory.max": 300, "pod/memory.max": 700}, 300),
        ("4:memory:/docker/abc\n0::/", {f"memory/{V1_FILE}": 600}, 600),
        ("4:memory:/a:b\n1:cpu:/c", {f"memory/a:b/{V1_FILE}": 400, f"memory/c/{V1_FILE}": 1}, 400),
        ("4:memory:/", {f"memory/{V1_FILE}": 2**63 - 4096}, None),
        (None, {}, None),
    ],
)
def test_the_lowest_cgroup_limit_is_read(tmp_path, membership, files, expected):
    files = {f"sys/fs/cgroup/{name}": content for name, content in files.items()}
    for name, content in (files | ({"proc/self/cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert read_memory_limit(tmp_path) == expected


@pytest.mark.parametrize(
    ("container_bytes", "overrides", "worker_bytes", "uploads_bytes"),
    [
        (None, {}, 8 * GIB, 4 * GIB),
        (512 * GIB, {}, 8 * GIB, 4 * GIB),
        (8 * GIB, {}, 1664 * MIB, GIB),
        (8 * GIB, {"workers": 64}, GIB, GIB),
        (GIB, {}, 384 * MIB, 128 * MIB),
        (GIB, {"uploads_memory_bytes": 2 * GIB}, GIB // 3, 2 * GIB),
        (GIB, {"memory_bytes": 9 * GIB}, 9 * GIB, 128 * MIB),
    ],
)
def test_defaults_follow_the_container_limit(monkeypatch, container_bytes, overrides, worker_bytes, uploads_bytes):
    monkeypatch.setattr("predictor.settings.read_memory_limit", lambda: container_bytes)
    settings = Settings(**{"workers": 2} | overrides)
    assert settings.compute_limits(settings.workers).memory_bytes == worker_bytes
    assert (settings.uploads_memory_bytes, settings.upload_limit_bytes) == (uploads_bytes, min(GIB, uploads_bytes))
