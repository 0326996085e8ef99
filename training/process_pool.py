"""A process pool for long-running tasks."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from predictor.workers.warmup import create_process_pool


@contextmanager
def open_killable_pool(size: int) -> Iterator[Executor]:
    """Kills its processes on exit. After Ctrl-C, a plain pool would wait for its running tasks."""
    existing_children, pool = set(multiprocessing.active_children()), create_process_pool(size)
    try:
        yield pool
    finally:
        for worker in set(multiprocessing.active_children()) - existing_children:
            worker.kill()
        pool.shutdown(cancel_futures=True)
