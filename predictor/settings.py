"""The settings, each read from an environment variable: HARDCAST_ and the field name in upper case."""

import re
import sys
from pathlib import Path
from typing import Literal

from pydantic import (
    DirectoryPath,
    Field,
    FilePath,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from predictor.cgroup import read_memory_limit
from predictor.kinds.registry import KINDS
from predictor.model.artifact import find_latest_version
from predictor.options import format_option_label, format_validation_errors
from predictor.pipeline import Limits
from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode, InputError, ModelError, TooLargeError
from problems.limits import LIMITS
from solvers.processes import count_usable_cores

_GIB = 1 << 30
_WAITING_PER_WORKER = 8
_MAX_DEFAULT_MEMORY_BYTES = 8 * _GIB
_MAX_DEFAULT_UPLOADS_BYTES = 4 * _GIB
_SERVER_MEMORY_BYTES = _GIB // 2  # the libraries, the models and the idle workers


def _compute_uploads_memory() -> int:
    container_bytes = read_memory_limit()
    return min(_MAX_DEFAULT_UPLOADS_BYTES, container_bytes // 8) if container_bytes else _MAX_DEFAULT_UPLOADS_BYTES


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HARDCAST_", frozen=True, allow_inf_nan=False)

    token: SecretStr | None = None
    allowed_hosts: list[str] = []

    models_dir: DirectoryPath | None = None
    model_versions: dict[str, str] = {}
    solvers_file: FilePath | None = None
    log_solver_stderr: bool = False
    run_log: Path | None = None
    max_run_log_bytes: PositiveInt = _GIB // 4
    log_format: Literal["json", "text"] = Field(default_factory=lambda: "text" if sys.stderr.isatty() else "json")

    workers: PositiveInt = Field(default_factory=count_usable_cores)  # in each pool
    max_waiting: NonNegativeInt | None = None
    max_waiting_forecasts: NonNegativeInt = 64
    small_bytes: PositiveInt = 1 << 20

    max_connections: int = Field(default=10_000, ge=2)  # one is reserved for probes
    keep_alive_s: PositiveInt = 75  # above the 60 s for which common proxies reuse an idle connection
    header_timeout_s: PositiveFloat = 30

    max_upload_bytes: PositiveInt = _GIB
    uploads_memory_bytes: PositiveInt = Field(default_factory=_compute_uploads_memory)
    upload_idle_s: PositiveFloat = 30
    min_upload_bytes_per_s: PositiveFloat = 10_000
    max_instance_bytes: int = Field(default=_GIB, gt=0, le=4 * _GIB)  # offsets into an instance have 32 bits
    instance_limits: dict[str, PositiveInt] = {}
    memory_bytes: PositiveInt | None = None
    max_timeout_s: PositiveFloat = 3600
    predict_timeout_s: PositiveFloat = 120

    @field_validator("token")
    @classmethod
    def _validate_token(cls, token: SecretStr | None) -> SecretStr | None:
        """A secret's file often ends in a newline. An empty token must not disable authentication."""
        if token is None:
            return None
        if not re.fullmatch(r"[!-~]+", text := token.get_secret_value().strip()):
            raise ValueError("it must be visible ASCII characters, at least one")
        return SecretStr(text)

    @field_validator("models_dir", "solvers_file", "run_log", mode="before")
    @classmethod
    def _reject_empty_path(cls, path: object) -> object:
        """An empty string would become the working directory."""
        if isinstance(path, str) and not path.strip():
            raise ValueError("it is empty; give a path, or unset it")
        return path

    @field_validator("model_versions")
    @classmethod
    def _validate_model_versions(cls, versions: dict[str, str]) -> dict[str, str]:
        if unknown := versions.keys() - KINDS.keys():
            raise ValueError(f"no kind {quote_excerpt(min(unknown))}; there are {', '.join(KINDS)}")
        return versions

    @field_validator("instance_limits")
    @classmethod
    def _validate_instance_limits(cls, limits: dict[str, int]) -> dict[str, int]:
        if unknown := limits.keys() - LIMITS.keys():
            raise ValueError(f"no limit {quote_excerpt(min(unknown))}; there are {', '.join(LIMITS)}")
        for name, maximum in limits.items():
            if maximum > LIMITS[name].ceiling:
                raise ValueError(f"{name} may be at most {LIMITS[name].ceiling}")
        return limits

    @property
    def limits(self) -> Limits:
        """For a command that runs one solve at a time."""
        return self.compute_limits(slot_count=1)

    def compute_limits(self, slot_count: int) -> Limits:
        return Limits(self.max_instance_bytes, self.memory_bytes or self._compute_worker_memory(slot_count))

    def _compute_worker_memory(self, slot_count: int) -> int:
        """The container's memory, divided between a solve and a large forecast for each slot."""
        container_bytes = read_memory_limit()
        if not container_bytes:
            return _MAX_DEFAULT_MEMORY_BYTES
        available_bytes = max(container_bytes - _SERVER_MEMORY_BYTES - self.uploads_memory_bytes, container_bytes // 3)
        # A solver's resident memory includes the libraries, so with many slots an equal share would fail every solve.
        minimum_bytes = min(_GIB, available_bytes)
        return min(_MAX_DEFAULT_MEMORY_BYTES, max(minimum_bytes, available_bytes // (2 * slot_count)))

    @property
    def max_waiting_solves(self) -> int:
        return _WAITING_PER_WORKER * self.workers if self.max_waiting is None else self.max_waiting

    @property
    def upload_limit_bytes(self) -> int:
        return min(self.max_upload_bytes, self.uploads_memory_bytes)

    @property
    def drain_timeout_s(self) -> float:
        """A request's maximum duration after its upload. A forecast has one timeout to queue and one to run."""
        return max(self.max_timeout_s, 2 * self.predict_timeout_s)

    def check_timeout(self, timeout_s: float) -> None:
        if timeout_s > self.max_timeout_s:
            message = f"{format_option_label('timeout_s')} may be at most {self.max_timeout_s:g}"
            raise InputError(message, code=ErrorCode.INVALID_OPTION, option="timeout_s")

    def check_threads(self, threads: int) -> None:
        if threads > self.workers:
            message = f"{format_option_label('threads')} may be at most {self.workers}, the number of solve slots"
            raise InputError(message, code=ErrorCode.INVALID_OPTION, option="threads")

    def check_models_dir(self) -> None:
        """Call it before loading models. It is not a validator, since `train` may write the directory's first model."""
        if self.models_dir and not any(find_latest_version(self.models_dir, kind) for kind in KINDS):
            raise ModelError(
                f"HARDCAST_MODELS_DIR: {self.models_dir} contains no model (KIND/VERSION); give the directory "
                "that `hardcast train --out` wrote, or unset it to use the shipped models"
            )

    def check_upload_size(self, size: int) -> None:
        if size > self.upload_limit_bytes:
            raise TooLargeError(f"the upload is over the limit of {self.upload_limit_bytes:,} bytes")


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        by_setting = ({**problem, "loc": problem["loc"][:1]} for problem in error.errors())
        raise InputError(format_validation_errors(by_setting, _format_variable_name)) from None
    except SettingsError as error:
        name = next(name for name in Settings.model_fields if f'"{name}"' in str(error))
        raise InputError(f"{_format_variable_name(name)} must be JSON: {error.__cause__}") from None


def _format_variable_name(name: str) -> str:
    return f"HARDCAST_{name.upper()}"
