"""What the pipeline needs to know about a kind of problem."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic

from features.group import FeatureGroup
from predictor.kinds.declaration import ProvenStatus
from predictor.model.feature_versions import format_feature_version, parse_feature_version
from problems.diagnostics import Warn, quote_excerpt
from problems.errors import ErrorCode, InputError
from problems.file_format import FileFormat
from problems.named_graph import NamedGraph
from solvers.solver import AnswerT, InstanceT, Solver


@dataclass(frozen=True)
class Question(Generic[AnswerT]):
    """A boolean property of an instance that its runtime depends on. A forecast gives its probability as `p_NAME`."""

    name: str
    get_label: Callable[[AnswerT], bool]  # of a proven answer


@dataclass(frozen=True)
class Kind(Generic[InstanceT, AnswerT]):
    name: str
    json_key: str | None  # the key that marks a JSON instance as this kind; None if only the option `kind` can
    has_header: Callable[[bytes], bool]  # whether a file's own header marks it as this kind
    read: Callable[[bytes, Mapping[str, Any], Warn], InstanceT]  # a file or JSON, and the values of its options
    write: Callable[[InstanceT], bytes]  # in the standard format, for solvers and stored recipes
    formats: Mapping[str, FileFormat[InstanceT]]  # that `hardcast generate` writes, the standard one first
    # Parses an external solver's `solution` for the output of `write`. The result must still pass `accept`.
    read_solution: Callable[[InstanceT, bytes], AnswerT]
    feature_groups: tuple[FeatureGroup[InstanceT, AnswerT], ...]  # a `tiny_probe`, then the cheapest first
    size_feature: str  # the one that grows in proportion to an instance
    solvers: tuple[Solver[InstanceT, AnswerT], ...]
    # Relative CPU time where the model has no evidence. The applicable solver with the largest is the default.
    time_shares: Mapping[str, float]
    # Checks a new answer against the upload, raising WrongAnswerError, and merges it with the best so far.
    accept: Callable[[InstanceT, AnswerT, AnswerT | None], AnswerT]
    describe: Callable[[InstanceT, AnswerT], dict[str, Any]]  # the `solution` of a reply
    examples: Mapping[str, str]  # small instances by media type, for the API page and for warming up
    get_forecast_warning: Callable[[InstanceT], str | None] = lambda instance: None  # a cost that the model omits
    # A variant of the problem that the training runs lack and the features do not show.
    get_unfamiliar_reason: Callable[[InstanceT], str | None] = lambda instance: None
    get_status: Callable[[AnswerT], ProvenStatus] = lambda answer: "solved"  # of a proven answer
    get_unwritable_reason: Callable[[InstanceT], str | None] = lambda instance: None  # what `write` cannot express
    baseline_features: tuple[str, ...] = ()  # the inputs of the thesis's method, the baseline for a model
    summary_keys: tuple[str, ...] = ()  # the scalar fields that progress events repeat, if a `solution` has them
    question: Question[AnswerT] | None = None
    graph: Callable[[InstanceT], NamedGraph] | None = None  # what `hardcast structure` describes

    def get_solver(self, name: str) -> Solver[InstanceT, AnswerT]:
        for solver in self.solvers:
            if solver.name == name:
                return solver
        names = ", ".join(solver.name for solver in self.solvers)
        raise InputError(
            f"no solver {quote_excerpt(name)} for {self.name}; there are {names}",
            code=ErrorCode.INVALID_OPTION,
            option="solver",
        )

    @property
    def final_solvers(self) -> list[str]:
        return [solver.name for solver in self.solvers if solver.may_end_plan]

    @property
    def standard_format(self) -> FileFormat[InstanceT]:
        return next(iter(self.formats.values()))

    @property
    def feature_version(self) -> str:
        return format_feature_version(self.feature_groups)

    def select_current_groups(self, feature_version: str) -> list[FeatureGroup[InstanceT, AnswerT]]:
        """The groups whose values, stored under `feature_version`, are those that this release computes."""
        versions = parse_feature_version(self.name, feature_version)
        return [group for group in self.feature_groups if versions.get(group.name) == str(group.version)]

    def count_stale_groups(self, feature_version: str) -> int:
        return len(self.feature_groups) - len(self.select_current_groups(feature_version))

    @property
    def feature_names(self) -> list[str]:
        return [name for group in self.feature_groups for name in group.feature_names]


AnyKind = Kind[Any, Any]
