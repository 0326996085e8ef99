"""Loading the kernels: compiled on all cores at the first start, read from the cache after that."""

import contextlib
import fcntl
import logging
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from pathlib import Path
from typing import Any

from predictor.kinds.registry import KINDS
from problems import kernels
from problems.kernel_cache import get_cache_directory
from solvers import processes
from solvers.engines import native

_MAX_COMPILE_PROCESSES = 8
# Parsing each module would slow every start.
_IMPORT_PATTERN = re.compile(r"^from ((?:solvers|features)\b\S*) import (\([^)]*|.*)", re.MULTILINE)

log = logging.getLogger(__name__)


def load_kernels(kinds: Collection[str] = KINDS) -> None:
    """Load every imported kernel. Those that only kinds outside `kinds` need are compiled, but not loaded."""
    if uncached := _list_uncached_kernels():
        # A cluster starts a process for each core at once. One compiles, and the others then read the cache.
        directory = get_cache_directory()
        directory.mkdir(parents=True, exist_ok=True)
        with (directory / "compiling.lock").open("w") as lock:
            with contextlib.suppress(OSError):  # some network file systems have no locks
                fcntl.flock(lock, fcntl.LOCK_EX)
            if uncached := _list_uncached_kernels():
                log.info("Compiling %d kernels into %s. Each is compiled only once.", len(uncached), directory.parent)
                _compile_modules(list(dict.fromkeys(kernel.__module__ for kernel in uncached)))
    skipped = _find_kind_modules(others) - _find_kind_modules(kinds) if (others := KINDS.keys() - kinds) else set()
    for kernel in kernels.KERNELS:
        if kernel.__module__ not in skipped:
            kernels.load_kernel(kernel)
    native.is_available()  # its self-test runs once here, and not in a timed step of each forked process
    processes.reap_killed_children()  # or the self-test's process would stay a zombie for the life of the server


def create_process_pool(worker_count: int) -> ProcessPoolExecutor:
    """Forked processes, which inherit the loaded kernels and models."""
    return ProcessPoolExecutor(
        worker_count, multiprocessing.get_context("fork"), processes.exit_with_parent, (os.getpid(),)
    )


def _find_kind_modules(kinds: Collection[str]) -> set[str]:
    """The solver and feature modules that `kinds` import. Readers are excluded: kind detection needs all of them."""
    packages = (f"{layer}.{kind}" for layer in ("solvers", "features") for kind in kinds)
    return {name for package in packages for name in _find_imported_modules(package)}


@cache
def _find_imported_modules(module: str) -> frozenset[str]:
    """A module and its transitive imports from `solvers` and `features`. A miss only delays loading to first use."""
    source = Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
    imported = {
        submodule if (submodule := f"{package}.{name}") in sys.modules else package
        for package, names in _IMPORT_PATTERN.findall(source)
        for name in re.findall(r"\w+", names)
    }
    return frozenset([module]).union(*map(_find_imported_modules, imported))


def _list_uncached_kernels() -> list[Any]:
    return [kernel for kernel in kernels.KERNELS if not kernels.is_cached(kernel)]


def _compile_modules(modules: list[str]) -> None:
    start_time = time.monotonic()
    with create_process_pool(min(processes.count_usable_cores(), _MAX_COMPILE_PROCESSES)) as pool:
        futures = [pool.submit(_load_module, module) for module in modules]
        for count, future in enumerate(as_completed(futures), 1):
            elapsed_s = time.monotonic() - start_time
            log.info("Compiled %s (%d of %d, %.0f s)", future.result(), count, len(modules), elapsed_s)


def _load_module(module: str) -> str:
    for kernel in kernels.KERNELS:
        if kernel.__module__ == module:
            kernels.load_kernel(kernel)
    return module
