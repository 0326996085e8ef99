"""Solving a binary program with HiGHS."""

import math
from typing import Any

import highspy
import numpy as np
from numpy.typing import ArrayLike

from problems.wdp.program import Program
from solvers.wdp.incumbent import Incumbent
from solvers.wdp.libraries import FLOAT_RANGE, create_highs_model
from solvers.wdp.program_search import search_program, settle_trivial_program
from solvers.wdp.relaxation import MAX_ROWS

# HiGHS accepts a value within 1e-6 of an integer, which a larger coefficient would turn into a whole unit.
_MAX_COEFFICIENT = 10**5


def solve_program_with_highs(program: Program, incumbent: Incumbent) -> None:
    """Its solutions are checked exactly. Where its bounds are not trusted, our own search completes the proof."""
    if not settle_trivial_program(program, incumbent):
        _run_highs(program, incumbent)
    if not incumbent.is_optimal and program.limits.size <= MAX_ROWS:
        search_program(program, incumbent)


def _run_highs(program: Program, incumbent: Incumbent) -> None:
    ticks = program.prices // program.tick
    max_ticks = int(np.abs(ticks).max())
    is_trusted = max_ticks <= FLOAT_RANGE and np.abs(program.coefficients).max(initial=0) <= _MAX_COEFFICIENT
    order = np.argsort(program.rows, kind="stable")
    model = create_highs_model(
        (ticks / max(1, max_ticks // FLOAT_RANGE)).astype(np.float64),
        np.searchsorted(program.rows[order], np.arange(program.limits.size)),
        program.columns[order],
        program.coefficients[order],
        program.limits,
        np.isin(program.bids, incumbent.winners),
    )

    def submit_values(values: ArrayLike) -> None:
        if program.is_feasible(is_selected := np.asarray(values) > 0.5):
            incumbent.update_solution(program, np.flatnonzero(is_selected))

    def submit_bound(bound_ticks: float, margin_ticks: float) -> None:
        if is_trusted and abs(bound_ticks) <= FLOAT_RANGE:
            bound = math.floor(bound_ticks + margin_ticks) * program.tick
            # A bound below the incumbent shows a numerical failure.
            if bound >= incumbent.revenue or not incumbent.is_feasible:
                incumbent.update_bound(program, math.ceil(bound * program.scale))

    def handle_interrupt(event: Any) -> None:
        submit_bound(-event.data_out.mip_dual_bound, 1)
        event.data_in.user_interrupt = incumbent.is_optimal

    model.cbMipImprovingSolution.subscribe(lambda event: submit_values(event.data_out.mip_solution))
    model.cbMipInterrupt.subscribe(handle_interrupt)
    model.run()
    if model.getModelStatus() == highspy.HighsModelStatus.kOptimal:
        submit_values(model.getSolution().col_value)
        submit_bound(-model.getInfo().mip_dual_bound, 0.1)
    elif model.getModelStatus() == highspy.HighsModelStatus.kInfeasible and is_trusted and not incumbent.is_feasible:
        incumbent.mark_optimal()
