"""Applying the settings to this process."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from predictor.settings import Settings


def apply_settings(is_serving: bool) -> "Settings":
    """Set the log format and the instance limits, and register the external solvers."""
    with _defer_log_records():  # importing the solvers may log a warning before the log format is known
        from predictor.kinds.external_solvers import register_external_solvers
        from predictor.settings import read_settings
        from predictor.telemetry.logging import enable_json_logging
        from problems.limits import set_limits

        settings = read_settings()
        if is_serving and settings.log_format == "json":
            enable_json_logging()
    set_limits(settings.instance_limits)
    if settings.solvers_file:
        register_external_solvers(settings.solvers_file, log_stderr=settings.log_solver_stderr or not is_serving)
    return settings


@contextmanager
def _defer_log_records() -> Iterator[None]:
    handler, records = logging.root.handlers[0], list[logging.LogRecord]()

    def defer_record(record: logging.LogRecord) -> bool:
        records.append(record)
        return False

    handler.addFilter(defer_record)
    try:
        yield
    finally:
        handler.removeFilter(defer_record)
        for record in records:
            handler.handle(record)
