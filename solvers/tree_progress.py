"""Progress reports of a tree search, sent between calls of its kernel if a listener is set."""

import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Literal, NamedTuple

SearchType = Literal["lookahead", "lp", "clique", "cass"]


class TreePosition(NamedTuple):
    search_type: SearchType
    open_fraction: float  # of the tree, by the search's own estimate of its subtree sizes
    gap: float | None = None  # between the bound on the open nodes and the best answer, in any unit


class TreeProgress(NamedTuple):
    tree_started_s: float  # on the solver's CPU clock; a solver may search many trees in turn
    elapsed_s: float  # CPU seconds since then
    position: TreePosition


listener: ContextVar[Callable[[TreeProgress], None] | None] = ContextVar("listener", default=None)
"""Set by the runner, in the solver's process."""


class TreeReporter:
    def __init__(self) -> None:
        self._listener, self._started_s = listener.get(), time.process_time()
        self.is_enabled = self._listener is not None

    def report_position(self, position: TreePosition) -> None:
        if self._listener:
            self._listener(TreeProgress(self._started_s, time.process_time() - self._started_s, position))


def compute_open_fraction(path: Iterable[tuple[float, float]]) -> float:
    """The unexplored fraction of a depth-first search tree, as in Kilby, Slaney, Thiébaux and Walsh (2006).

    For each node from the root down, `path` has the fractions of its subtree in the current and the later branches.
    """
    later_total, node_weight = 0.0, 1.0
    for current, later in path:
        later_total += node_weight * later
        node_weight *= current
    return later_total + node_weight


def compute_binary_open_fraction(in_first_branch: Iterable[bool], first_fraction: float) -> float:
    first, second = (first_fraction, 1 - first_fraction), (1 - first_fraction, 0)
    return compute_open_fraction(first if is_first else second for is_first in in_first_branch)
