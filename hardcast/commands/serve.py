"""The command that runs the HTTP service."""

import logging
import os
import signal
import sys
from contextlib import closing, suppress

import click

from hardcast.configuration import apply_settings

log = logging.getLogger(__name__)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other address opens the service to others.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(host: str, port: int) -> None:
    """Serve /predict and /solve over HTTP. The API is described at /docs.

    \b
    Example: hardcast serve --port 8080
    """
    # In a container, PID 1 receives only the signals that it has a handler for.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    settings = apply_settings(is_serving=True)
    from api.server import Server
    from api.service import Service
    from predictor.pipeline import Pipeline
    from predictor.telemetry.logging import log_in_background
    from predictor.workers.fork_server import ForkServer

    settings.check_models_dir()
    log.info("Loading solvers and models.")
    limits = settings.compute_limits(settings.workers)
    pipeline = Pipeline.load(settings.models_dir, limits, settings.model_versions)
    log.info(
        "Memory limits: %d MiB for each worker, %d MiB for all uploads.",
        limits.memory_bytes >> 20,
        settings.uploads_memory_bytes >> 20,
    )
    for kind, forecaster in pipeline.forecasters.items():
        log.info("Serving the %s model %s.", kind, forecaster.artifact.manifest.model_version)
    with closing(ForkServer(pipeline)) as fork_server, log_in_background():
        # uvicorn drains on SIGTERM and then raises it again, which must leave time to clean up.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with suppress(KeyboardInterrupt):
            Server(Service(settings, pipeline, fork_server), host, port).run()
