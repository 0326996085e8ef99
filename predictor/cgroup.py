"""The memory limit of this process's control group, which is how containers and systemd limit memory."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

_V1_UNLIMITED_BYTES = 1 << 62  # cgroup v1 reports no limit as 2**63, rounded down to a page


def read_memory_limit(root: Path = Path("/")) -> int | None:
    """The lowest limit in bytes of the cgroup and its ancestors, in v1 or v2. None if there is no limit."""
    try:
        entries = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    except OSError:
        return None
    limits = []
    for _, controllers, path in entries:
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, file_name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        # Without a cgroup namespace, `path` is the host's, and only the mount's root exists in the container.
        cgroup = PurePosixPath(path.lstrip("/"))
        for directory in (cgroup, *cgroup.parents):
            with suppress(OSError, ValueError):  # cgroup v2 reports no limit as "max"
                limits.append(int((root / "sys/fs/cgroup" / mount / directory / file_name).read_text()))
    return min((limit for limit in limits if limit < _V1_UNLIMITED_BYTES), default=None)
