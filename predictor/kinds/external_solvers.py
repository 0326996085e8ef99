"""External solvers, which an operator's TOML file adds to `KINDS`."""

import logging
import re
import shutil
import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator

from predictor.kinds.kind import AnyKind
from predictor.kinds.lookup import get_kind
from predictor.kinds.registry import KINDS
from predictor.options import format_validation_errors
from problems.diagnostics import quote_excerpt
from problems.errors import InputError, WrongAnswerError
from solvers.command import INSTANCE_PLACEHOLDER, Command, CommandError, CommandSolver
from solvers.protocols import PROTOCOLS

# A name goes into URLs, logs and metric labels, and the option `solver` is read in lower case.
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
_MISTYPED_PLACEHOLDER = re.compile(r"\{\w*\}")

log = logging.getLogger(__name__)


class _SolverEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    name: str
    kind: str
    version: str = Field(min_length=1)
    command: list[Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]] = Field(min_length=1)
    protocol: str
    complete: bool = True
    time_share: float = Field(default=0, ge=0, allow_inf_nan=False)

    @field_validator("command", mode="before")
    @classmethod
    def _check_is_list(cls, command: object) -> object:
        if isinstance(command, str):
            raise InputError(
                f'no shell is used, so write the command as a list: ["./solver", "{INSTANCE_PLACEHOLDER}"]'
            )
        return command


def register_external_solvers(path: Path, log_stderr: bool = True) -> None:
    """Call it once, before any process is forked. A solver's standard error may quote the instance."""
    for number, table in enumerate(_read_tables(path), 1):
        try:
            entry = _read_entry(table)
            kind = get_kind(entry.kind)
            solver = _create_solver(entry, kind, path.absolute().parent, log_stderr)
            time_shares = {**kind.time_shares, solver.name: entry.time_share}
            KINDS[kind.name] = replace(kind, solvers=(*kind.solvers, solver), time_shares=time_shares)
        except InputError as error:
            raise InputError(f"{path}, solver {number}: {error}") from None


def _read_tables(path: Path) -> list[dict[str, Any]]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as TOML: {error}") from None
    tables = document.pop("solver", [])
    if document or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        found = f", found the key {quote_excerpt(min(document))}" if document else ""
        raise InputError(f"{path}: expected a [[solver]] table for each solver{found}")
    return tables


def _read_entry(table: dict[str, Any]) -> _SolverEntry:
    try:
        entry = _SolverEntry.model_validate(table)
    except ValidationError as error:
        by_key = ({**problem, "loc": problem["loc"][:1]} for problem in error.errors())
        raise InputError(format_validation_errors(by_key, lambda key: f"the key {quote_excerpt(key)}")) from None
    if not _NAME.fullmatch(entry.name):
        raise InputError(
            f"the name {quote_excerpt(entry.name)} must be up to 40 of a-z, 0-9 and, after the first, . _ -"
        )
    if entry.protocol not in PROTOCOLS:
        raise InputError(f"no protocol {quote_excerpt(entry.protocol)}; there are {', '.join(PROTOCOLS)}")
    for argument in entry.command:
        if argument != INSTANCE_PLACEHOLDER and _MISTYPED_PLACEHOLDER.fullmatch(argument):
            raise InputError(f"no placeholder {quote_excerpt(argument)}; the instance's file is {INSTANCE_PLACEHOLDER}")
    return entry


def _find_program(name: str, directory: Path) -> str:
    """Resolve `name` as a shell in `directory` would."""
    path = Path.home() / name[2:] if name.startswith("~/") else directory / name
    if program := shutil.which(path if "/" in name else name):
        return str(Path(program).absolute())
    if "/" not in name:
        hint = f"; for the file beside this one, write {quote_excerpt('./' + name)}" if path.is_file() else ""
        raise InputError(f"the command {quote_excerpt(name)} is not found on the PATH{hint}")
    raise InputError(f"the command {str(path)!r} is {'not executable' if path.exists() else 'not found'}")


def _create_solver(entry: _SolverEntry, kind: AnyKind, directory: Path, log_stderr: bool) -> CommandSolver[Any, Any]:
    if any(solver.name == entry.name for solver in kind.solvers):
        raise InputError(f"{kind.name} already has a solver {quote_excerpt(entry.name)}: choose another name")
    if entry.protocol == "sat-competition" and kind.name != "sat":
        raise InputError(f"the protocol sat-competition cannot answer {kind.name}: use json")
    arguments = [_find_program(entry.command[0], directory), *entry.command[1:]]

    def solve(instance: Any, report: Callable[[Any], None]) -> None:
        command, best = Command(arguments, directory, kind.write(instance), kind.standard_format.suffix), None
        try:
            for solution in PROTOCOLS[entry.protocol](command):
                # The runner sees only the latest report, and a program's latest solution need not be its best.
                best = kind.accept(instance, kind.read_solution(instance, solution), best)
                report(best)
        except WrongAnswerError as error:
            log.warning("%s gave a wrong answer: %s", entry.name, error)
            raise
        except (CommandError, InputError) as error:
            errors = command.stderr_tail.decode(errors="replace").strip() if log_stderr else ""
            log.warning("%s crashed: %r%s", entry.name, str(error), errors and f"; standard error: {errors!r}")
            raise CommandError from error

    return CommandSolver(entry.name, entry.version, solve, entry.complete, kind.get_unwritable_reason)
