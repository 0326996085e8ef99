"""Methods that solve the integer program with HiGHS, SCIP or CP-SAT, on one thread."""

from collections.abc import Iterator
from typing import Any

import highspy
import numpy as np
from numpy.typing import ArrayLike

from problems.kernels import Bools, Int64s
from problems.wdp.packing import Packing
from solvers.wdp.annealing import run_annealing
from solvers.wdp.bounds import compute_share_bound
from solvers.wdp.incumbent import Incumbent
from solvers.wdp.methods import solve_relaxation, solve_with_lp_branching

# The highest bound, in ticks, at which a library's proof is trusted. HiGHS and SCIP compare floats with
# tolerances of 1e-9 or more; CP-SAT works in integers, but tests its gap in floats.
FLOAT_RANGE = 10**10
INTEGER_RANGE = 2**53

_ANNEALING_WORK_PER_BID = 5_000  # for a first solution, since a library may be killed before it reports one


def is_in_range(packing: Packing, limit: int) -> bool:
    """Whether no revenue exceeds `limit` ticks, and the sum of all prices fits a 64-bit integer."""
    return bool(
        compute_share_bound(packing) / packing.scale <= limit * packing.tick
        and packing.prices.sum() < 2**62 * packing.tick
    )


def create_highs_model(
    ticks: ArrayLike, starts: ArrayLike, columns: ArrayLike, coefficients: ArrayLike, limits: ArrayLike, start: Bools
) -> highspy.Highs:
    """Maximizes `ticks` from the solution `start`, subject to upper `limits` on rows in CSR format."""
    model, count, uppers = highspy.Highs(), start.size, np.asarray(limits, np.float64)
    for option, value in {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0, "mip_abs_gap": 0.5}.items():
        model.setOptionValue(option, value)
    indices, values = np.arange(count, dtype=np.int32), np.asarray(coefficients, np.float64)
    model.addVars(count, np.zeros(count), np.ones(count))
    model.changeColsCost(count, indices, -np.asarray(ticks, np.float64))
    model.changeColsIntegrality(count, indices, np.ones(count, np.uint8))
    pattern = np.asarray(starts, np.int32), np.asarray(columns, np.int32)
    model.addRows(uppers.size, np.full(uppers.size, -np.inf), uppers, values.size, *pattern, values)
    if start.any():
        model.setSolution(count, indices, start.astype(np.float64))
    return model


def solve_with_highs(packing: Packing, incumbent: Incumbent, use_heuristics: bool = True) -> None:
    if not _prepare_incumbent(packing, incumbent, FLOAT_RANGE):
        return
    rows, start = packing.bids_by_good, np.isin(packing.bids, incumbent.winners)
    ones = np.ones(rows.items.size), np.ones(packing.good_count)
    model = create_highs_model(_convert_to_ticks(packing), rows.offsets[:-1], rows.items, *ones, start)
    model.setOptionValue("mip_rel_gap", 0.99 * float(incumbent.gap))  # with a margin for rounding errors
    if not use_heuristics:
        model.setOptionValue("mip_heuristic_effort", 0.0)
        for name in ("feasibility_jump", "rins", "rens", "root_reduced_cost"):
            model.setOptionValue(f"mip_heuristic_run_{name}", False)
    model.cbMipImprovingSolution.subscribe(
        lambda event: _submit_values(packing, incumbent, event.data_out.mip_solution)
    )
    model.run()
    if model.getModelStatus() == highspy.HighsModelStatus.kOptimal:
        _accept_proof(packing, incumbent, model.getSolution().col_value, -model.getInfo().mip_dual_bound)


def solve_with_fixing(packing: Packing, incumbent: Incumbent) -> None:
    """HiGHS gets the subproblem after reduced-cost fixing, and runs without its primal heuristics."""
    relaxation = solve_relaxation(packing, incumbent)
    if not incumbent.is_optimal:
        solve_with_highs(relaxation.build_subproblem(), incumbent, use_heuristics=False)


def solve_with_scip(packing: Packing, incumbent: Incumbent) -> None:
    import pyscipopt

    if not _prepare_incumbent(packing, incumbent, FLOAT_RANGE):
        return
    model = pyscipopt.Model()
    model.hideOutput()
    variables = [model.addVar(vtype="B", obj=ticks) for ticks in _convert_to_ticks(packing).tolist()]
    for group in _group_by_good(packing, variables):
        model.addCons(pyscipopt.quicksum(group) <= 1)
    model.setMaximize()

    def get_best_values() -> list[float]:
        solution = model.getBestSol()
        return [solution[variable] for variable in variables]

    model.attachEventHandlerCallback(
        lambda *_: _submit_values(packing, incumbent, get_best_values()), [pyscipopt.SCIP_EVENTTYPE.BESTSOLFOUND]
    )
    model.optimize()
    if model.getStatus() == "optimal":
        _accept_proof(packing, incumbent, get_best_values(), model.getDualbound())


def solve_with_cp_sat(packing: Packing, incumbent: Incumbent) -> None:
    from ortools.sat.python import cp_model

    if not _prepare_incumbent(packing, incumbent, INTEGER_RANGE):
        return
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    variables = [model.new_bool_var("") for _ in range(packing.bid_count)]
    for group in _group_by_good(packing, variables):
        model.add_at_most_one(group)
    model.maximize(cp_model.LinearExpr.weighted_sum(variables, _convert_to_ticks(packing).tolist()))
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 2  # otherwise its LP omits the goods' constraints

    class SolutionCallback(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
        def on_solution_callback(self) -> None:
            _submit_values(packing, incumbent, [self.value(variable) for variable in variables])

    if solver.solve(model, SolutionCallback()) == cp_model.OPTIMAL:
        _accept_proof(packing, incumbent, list(map(solver.value, variables)), solver.best_objective_bound)


def _prepare_incumbent(packing: Packing, incumbent: Incumbent, limit: int) -> bool:
    """Whether the library must still run. Tie-breaking scales the prices, which can exceed `limit`."""
    if is_in_range(packing, limit):
        run_annealing(packing, incumbent, _ANNEALING_WORK_PER_BID * packing.bid_count)
    else:
        solve_with_lp_branching(packing, incumbent)
    return not incumbent.is_optimal


def _convert_to_ticks(packing: Packing) -> Int64s:
    return np.array(packing.prices // packing.tick, np.int64)


def _group_by_good(packing: Packing, variables: list[Any]) -> Iterator[list[Any]]:
    for bids in np.split(packing.bids_by_good.items, packing.bids_by_good.offsets[1:-1]):
        yield [variables[bid] for bid in bids.tolist()]


def _submit_values(packing: Packing, incumbent: Incumbent, values: ArrayLike) -> None:
    incumbent.update_solution(packing, np.flatnonzero(np.asarray(values) > 0.5))


def _accept_proof(packing: Packing, incumbent: Incumbent, values: ArrayLike, bound_in_ticks: float) -> None:
    """Accept a library's proof only if its bound is less than one tick above the incumbent's cutoff."""
    _submit_values(packing, incumbent, values)
    if bound_in_ticks < incumbent.cutoff // packing.tick + 0.9:
        incumbent.mark_optimal()
