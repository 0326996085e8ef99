"""Running a solver's methods on a request: the allocation, and then the payments."""

from collections.abc import Callable
from dataclasses import dataclass

from problems.wdp.answer import Allocation, AuctionAnswer, apply_stopping_rule
from problems.wdp.auction import Auction
from solvers.wdp.methods import Method
from solvers.wdp.payments import add_payments
from solvers.wdp.program_solving import ProgramMethod, solve_program
from solvers.wdp.state import get_solver_state


class _UnprovenError(ArithmeticError):
    """A method ended without a proof."""


@dataclass(frozen=True)
class Driver:
    packing_method: Method
    program_method: ProgramMethod  # the core payments of OR bidders need it for set packing too

    def solve(self, auction: Auction, report: Callable[[AuctionAnswer], None]) -> None:
        def report_answer(answer: AuctionAnswer) -> None:
            report(apply_stopping_rule(auction, answer) if isinstance(answer, Allocation) else answer)

        try:
            optimum = self._find_optimum(auction, None, report_answer)
            if auction.payment_rule and isinstance(optimum, Allocation):
                report_answer(add_payments(auction, optimum, self._find_optimum))
        except _UnprovenError:
            return  # the runner records that the solver gave up

    def _find_optimum(
        self, auction: Auction, upper_bound: int | None, report: Callable[[AuctionAnswer], None] = lambda answer: None
    ) -> AuctionAnswer:
        latest: AuctionAnswer | None = None

        def record_answer(answer: AuctionAnswer) -> None:
            nonlocal latest
            report(latest := answer)

        if auction.is_packing:
            get_solver_state(auction).solve_exactly(self.packing_method, record_answer)
        else:
            solve_program(auction, self.program_method, record_answer, upper_bound)
        if latest is None or not latest.proven:
            raise _UnprovenError
        return latest
