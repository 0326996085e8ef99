"""One instance's state in the pipeline: its features and its best answer so far."""

import logging
import math
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from predictor.kinds.declarations import DECLARATIONS
from predictor.kinds.kind import AnyKind
from predictor.kinds.lookup import get_kind
from predictor.kinds.registry import KINDS
from predictor.model.runtime_model import SETTLED
from predictor.options import SolveOptions
from predictor.planning.planner import GroupResult
from problems.errors import ErrorCode, InputError, WrongAnswerError
from problems.upload import find_json_keys, is_json, unpack_upload
from solvers.runner import Outcome
from solvers.solver import Solver

log = logging.getLogger(__name__)


@dataclass
class Job:
    kind: AnyKind
    instance: Any
    warnings: list[str] = field(default_factory=list)
    unused_groups: Collection[str] = ()  # the feature groups that the model does not use
    features: dict[str, float] = field(default_factory=dict)
    best: Any = None  # the best checked answer so far
    _visited_groups: set[str] = field(default_factory=set)
    _applicable_solvers: dict[str, Solver[Any, Any]] | None = None

    def accept_answer(self, answer: Any) -> bool:
        """Check an answer, keep it if it is better, and return whether the instance is now solved."""
        self.best = self.kind.accept(self.instance, answer, self.best)
        return bool(self.best.proven)

    @property
    def pending_groups(self) -> list[str]:
        names = (group.name for group in self.kind.feature_groups)
        return [name for name in names if name not in self._visited_groups and name not in self.unused_groups]

    def measure_pending_groups(self) -> list[GroupResult]:
        """Compute the features of all pending groups."""
        return [result for name in self.pending_groups if (result := self.measure_group(name))]

    def measure_group(self, name: str) -> GroupResult | None:
        """Keeps the answer that a probe finds. None if the group is too costly for the instance."""
        self._visited_groups.add(name)
        group = next(group for group in self.kind.feature_groups if group.name == name)
        if not group.is_affordable(self.instance):
            return None
        started, features, outcome = time.process_time(), {}, None
        try:
            measurement = group.measure(self.instance)
            features = dict(zip(group.feature_names, map(float, measurement.values), strict=True))
            if measurement.answer is not None and self.accept_answer(measurement.answer):
                outcome = Outcome.SOLVED
        except MemoryError:
            outcome = Outcome.MEMORY_LIMIT
        except Exception as error:  # only its features are lost: the solvers do not need them
            log.exception("The feature group %s failed.", name)
            outcome = Outcome.WRONG_ANSWER if isinstance(error, WrongAnswerError) else Outcome.CRASHED
        self.features |= features
        return GroupResult(name, outcome, time.process_time() - started, features)

    @property
    def is_variant(self) -> bool:
        """Whether runtimes depend on something that no feature shows, so that training on them would mislead."""
        return bool(self.kind.get_forecast_warning(self.instance) or self.kind.get_unfamiliar_reason(self.instance))

    @property
    def inputs(self) -> dict[str, float]:
        """The model's input values."""
        return {**self.features, SETTLED: float(self.best is not None and self.best.proven)}

    def build_feature_table(self) -> dict[str, float | None]:
        """Every feature of the kind, with None for those that were skipped or are not defined."""
        values = {name: self.features.get(name, math.nan) for name in self.kind.feature_names}
        return {name: value if math.isfinite(value) else None for name, value in values.items()}

    @property
    def truth(self) -> bool | None:
        """The answer to the kind's question, if it has one and the instance is solved."""
        question = self.kind.question
        return question.get_label(self.best) if question and self.best is not None and self.best.proven else None

    def get_applicable_solvers(self) -> dict[str, Solver[Any, Any]]:
        """The solvers that support this instance."""
        if self._applicable_solvers is None:
            self._applicable_solvers = {
                s.name: s for s in self.kind.solvers if s.get_unsupported_reason(self.instance) is None
            }
        return self._applicable_solvers


def read_job(body: bytes, options: SolveOptions, max_bytes: int) -> Job:
    data = unpack_upload(body, max_bytes)
    kind = get_kind(options.kind) if options.kind else detect_kind(data)
    kind_options = options.get_kind_options()
    if inapplicable := kind_options.keys() - {option.name for option in DECLARATIONS[kind.name].options}:
        message = f"the option {min(inapplicable)} does not apply to the kind {kind.name}"
        raise InputError(message, code=ErrorCode.INVALID_OPTION, option=min(inapplicable))
    solver = kind.get_solver(options.solver) if options.solver else None
    warnings: list[str] = []
    instance = kind.read(data, kind_options, warnings.append)
    if solver and (unsupported_reason := solver.get_unsupported_reason(instance)):
        message = f"{options.solver} cannot take this instance: {unsupported_reason}"
        raise InputError(message, code=ErrorCode.INVALID_OPTION, option="solver")
    return Job(kind, instance, warnings)


def detect_kind(data: bytes) -> AnyKind:
    if is_json(data):
        keys = find_json_keys(data, [kind.json_key for kind in KINDS.values()])
        matches = (kind for kind in KINDS.values() if kind.json_key in keys)
        hint = f"the JSON has none of the keys {', '.join(kind.json_key for kind in KINDS.values() if kind.json_key)}"
    else:
        matches = (kind for kind in KINDS.values() if kind.has_header(data))
        hint = f"the file has no header that identifies it; give the option kind ({', '.join(KINDS)})"
    if kind := next(matches, None):
        return kind
    raise InputError(f"cannot tell the kind of problem: {hint}", code=ErrorCode.OPTION_REQUIRED, option="kind")
