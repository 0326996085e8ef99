"""Simulating the planner on sampled or recorded runtimes, without running a solver."""

from collections.abc import Callable, Mapping

import numpy as np

from predictor.model.runtime_model import Scenarios
from predictor.planning.plan import Plan, Step, replay_steps
from predictor.planning.planner import GroupResult, MeasureGroup, Planner, SolveState
from problems.kernels import FloatMatrix, Floats
from solvers.runner import Outcome, Run


def simulate_solve(planner: Planner, state: SolveState, measure_group: Callable[[str], GroupResult | None]) -> None:
    """Advance `state` up to its plan, as if every presolver timed out.

    `Plan.slices` continues that path. A solve follows a prefix of it, unless a solver fails or a tree search shows
    progress, so `replay_solve` can time it for any runtimes.
    """
    while not state.plan and (action := planner.choose_next_action(state)):
        match action:
            case MeasureGroup(name):
                state.add_group(name, measure_group(name))
            case Plan():
                state.plan = action
            case Step():
                state.start_step(action)
                state.add_runs({action.solver: Run(Outcome.TIMEOUT, action.limit_s)})


def forecast_plan(planner: Planner, state: SolveState, inputs: Mapping[str, float]) -> tuple[Plan, Scenarios]:
    """The simulated plan, and the scenarios given all `inputs`, even those that the solve skips.

    For an instance that a probe has solved, it is the plan that would have followed.
    """
    if state.plan and state.plan.scenarios and not state.pending_groups:
        return state.plan, state.plan.scenarios
    scenarios = planner.forecast(inputs)
    return state.plan or planner.choose_plan(state, scenarios), scenarios


def replay_solve(state: SolveState, solvers: list[str], seconds: FloatMatrix, plan_s: Floats) -> tuple[Floats, Floats]:
    """For each row of `seconds` and `plan_s`: the time in solvers, and the time in reading and features."""
    steps = [*state.presolvers, Step("")]
    last_s = np.zeros_like(plan_s) if state.settled_by else plan_s
    solver_s, step_index = replay_steps(steps, [*solvers, ""], np.column_stack([seconds, last_s]))
    return solver_s, state.read_s + state.features_s * (step_index == len(steps) - 1)
