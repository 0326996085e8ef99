"""Suspending garbage collection during startup."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def suspend_gc() -> Iterator[None]:
    """For creating objects that live as long as the process. Scanning them would make startup a sixth slower."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
