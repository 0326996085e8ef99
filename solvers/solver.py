"""The interface of a solver."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar


class Answer(Protocol):
    """A solver's best result so far. Each kind has its own type."""

    @property
    def proven(self) -> bool: ...


InstanceT = TypeVar("InstanceT")
AnswerT = TypeVar("AnswerT", bound=Answer)


@dataclass(frozen=True)
class Solver(Generic[InstanceT, AnswerT]):
    """A named function that reports improving answers, ending with a proven one unless it gives up.

    It uses one core and has no time or memory limit of its own: the runner kills it at the limits.
    """

    name: str
    version: str  # runs of another version are not trained on, so change it with the solver's behavior
    solve: Callable[[InstanceT, Callable[[AnswerT], None]], None]  # receives the instance and a callback for answers
    is_complete: bool = True  # True if, given enough time, it solves every supported instance
    get_unsupported_reason: Callable[[InstanceT], str | None] = lambda instance: None  # None if it is supported
    resumed_groups: tuple[str, ...] = ()  # the feature groups whose search it resumes, if they have run
    short_runs_only: bool = False  # True if tuned for short runs; never the last step of a plan

    @property
    def may_end_plan(self) -> bool:
        """Training runs are mostly short, so they cannot show that a `short_runs_only` solver is slow in long ones."""
        return self.is_complete and not self.short_runs_only
