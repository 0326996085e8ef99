"""Executing requests locally, in one of the service's workers, so that the same limits apply."""

import asyncio
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Any, BinaryIO

import msgspec

from hardcast.backends.backend import FileError, OnEvent, Operation, Reply
from hardcast.garbage_collection import suspend_gc
from predictor.job import detect_kind
from predictor.kinds.lookup import get_kind
from predictor.kinds.registry import KINDS
from predictor.options import PredictOptions, SolveOptions, parse_options
from predictor.pipeline import Pipeline
from predictor.settings import read_settings
from predictor.workers.fork_server import ForkServer
from predictor.workers.pool import Pool, WorkerLostError
from predictor.workers.warmup import load_kernels
from problems.errors import ErrorCode, InputError
from problems.upload import unpack_upload


class LocalBackend:
    def __init__(self, operation: Operation, options: Mapping[str, Any], is_single_file: bool) -> None:
        self._operation, self._is_single_file = operation, is_single_file
        self._options = parse_options(PredictOptions if operation == "predict" else SolveOptions, options)
        if self._options.kind:
            get_kind(self._options.kind)
        self._settings = read_settings()
        self._settings.check_models_dir()
        self._runner = asyncio.Runner()
        self._pool: Pool | None = None
        self._exit_stack = ExitStack()

    def read(self, file: BinaryIO) -> bytes:
        body = file.read(self._settings.upload_limit_bytes + 1)
        self._settings.check_upload_size(len(body))
        self._pool = self._pool or self._start_pool(body)
        return body

    def execute(self, body: bytes, on_event: OnEvent) -> Reply:
        try:
            reply = self._runner.run(self._call_pool(body, on_event))
        except WorkerLostError as error:
            raise FileError(str(error), ErrorCode.UNAVAILABLE) from None
        return msgspec.json.decode(msgspec.json.encode(reply), type=Reply)  # a solution is already encoded

    def close(self) -> None:
        self._exit_stack.close()

    def _start_pool(self, body: bytes) -> Pool:
        settings = self._settings
        # All loading is done here, before the fork, or a forecast would count it as part of the solve.
        with suspend_gc():
            kinds = self._select_kinds_to_load(body)
            pipeline = Pipeline.load(settings.models_dir, settings.limits, settings.model_versions, kinds)
        fork_server = self._exit_stack.enter_context(closing(ForkServer(pipeline)))
        self._exit_stack.enter_context(self._runner)
        return self._exit_stack.enter_context(closing(Pool(fork_server, range(1), 0, settings.predict_timeout_s)))

    def _select_kinds_to_load(self, body: bytes) -> list[str]:
        """Only a small file is inspected, since this process has no memory limit."""
        if self._options.kind:
            return [self._options.kind]
        if not self._is_single_file or len(body) > self._settings.small_bytes:
            return [*KINDS]
        load_kernels(kinds=())
        try:
            return [detect_kind(unpack_upload(body, self._settings.small_bytes)).name]
        except InputError:  # the worker reports the error, if there is one
            return [*KINDS]

    async def _call_pool(self, body: bytes, on_event: OnEvent) -> object:
        assert self._pool
        if isinstance(self._options, PredictOptions):
            return await self._pool.predict([body], self._options)
        if self._operation == "solve":
            return await self._pool.solve([body], self._options, on_event=on_event)
        return await self._pool.compute_features([body], self._options)
