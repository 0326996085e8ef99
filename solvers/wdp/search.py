"""The driver of a resumable search kernel, which returns periodically so that Python can report or stop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from problems.kernels import Int32s
from problems.wdp.packing import PricedBids
from solvers.search_status import FINISHED, FOUND
from solvers.tree_progress import TreePosition, TreeReporter
from solvers.wdp.bounds import NO_BOUND
from solvers.wdp.incumbent import Incumbent

UNLIMITED = 1 << 62
"""Work is counted in steps of about a nanosecond, so that a bounded search is the same on every machine."""

_WORK_PER_REPORT = 30_000_000

BidsT = TypeVar("BidsT", bound=PricedBids)


@dataclass(frozen=True)
class Search(Generic[BidsT]):
    packing: BidsT  # in the order in which the kernel numbers the bids
    resume: Callable[[int, int], tuple[int, int]]  # (target weight, max work) -> (status, winner count)
    winners: Int32s
    get_work: Callable[[], int]  # done so far
    get_position: Callable[[int], TreePosition]  # given the target weight
    get_open_bound: Callable[[], int] = lambda: NO_BOUND  # on the weight of the open subtrees
    watch: TreeReporter = field(default_factory=TreeReporter)

    def advance(self, incumbent: Incumbent, max_work: int) -> None:
        """Resume until the search is finished, or its total work reaches `max_work`."""
        while not incumbent.is_optimal:
            # A kernel resumes exactly where it paused, so extra pauses do not change the search.
            pause_at = min(max_work, self.get_work() + _WORK_PER_REPORT) if self.watch.is_enabled else max_work
            status, count = self.resume(incumbent.get_target(self.packing), pause_at)
            if status == FOUND:
                incumbent.update_solution(self.packing, self.winners[:count].astype(np.int64))
            elif status == FINISHED:
                incumbent.mark_optimal()
            elif pause_at < max_work:
                self.watch.report_position(self.get_position(incumbent.get_target(self.packing)))
            else:
                if (bound := self.get_open_bound()) < NO_BOUND:
                    incumbent.update_bound(self.packing, bound)
                return
