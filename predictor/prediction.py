"""Forecasting a solve: its feature groups are computed and timed, and its solver runs are simulated."""

import math
from dataclasses import dataclass
from typing import cast

from features.tiny import TINY
from predictor.forecaster import Forecaster
from predictor.job import Job
from predictor.model.distribution import Distribution
from predictor.options import PredictOptions
from predictor.planning.plan import Step
from predictor.planning.planner import Planner, SolveState
from predictor.planning.simulation import forecast_plan, replay_solve, simulate_solve
from predictor.schemas import FeatureEffect, PlanStep, Prediction, SolverForecast, round_significant
from problems.errors import ErrorCode, InputError

_MAX_REASONS = 5
_MIN_FACTOR = 1.05


@dataclass(frozen=True)
class _Forecast:
    runtime: Distribution
    solver_runtimes: dict[str, Distribution]
    chosen_solver: str
    steps: list[Step]
    is_unfamiliar: bool = False
    yes_probability: float = math.nan


def predict_solve(job: Job, forecaster: Forecaster, options: PredictOptions, read_s: float) -> Prediction:
    forecaster.check_solver(options.solver)
    planner, state = forecaster.create_planner(job, options), SolveState(job.pending_groups, read_s)
    simulate_solve(planner, state, job.measure_group)
    if TINY in job.pending_groups:
        job.measure_group(TINY)
    forecast = _forecast_tiny(job, forecaster, planner, state) or _forecast_by_model(job, forecaster, planner, state)
    return _build_prediction(job, forecaster, planner, state, options, forecast)


def _forecast_tiny(job: Job, forecaster: Forecaster, planner: Planner, state: SolveState) -> _Forecast | None:
    """A solver's startup dominates its runtime on a tiny instance, so the tiny training instances predict it."""
    runtimes = forecaster.get_tiny_runtimes(planner.forecast_solvers, job.truth) if job.features.get(TINY) else {}
    if not runtimes:
        return None
    if solver := planner.requested_solver:
        return _Forecast(runtimes[solver], runtimes, solver, [Step(solver)])
    complete = [
        name for name, candidate in job.get_applicable_solvers().items() if name in runtimes and candidate.is_complete
    ]
    fastest = min(complete or runtimes, key=lambda name: runtimes[name].median_s)
    return _Forecast(Distribution.from_measurement(state.preparation_s), runtimes, fastest, [])


def _forecast_by_model(job: Job, forecaster: Forecaster, planner: Planner, state: SolveState) -> _Forecast:
    if not planner.forecast_solvers:
        names = ", ".join(job.get_applicable_solvers())
        raise InputError(
            f"the model has no runs of the solvers that can take this instance: {names}", code=ErrorCode.NO_FORECAST
        )
    job.measure_pending_groups()  # the forecast uses all features, but counts only the time of those in a solve
    plan, scenarios = forecast_plan(planner, state, job.inputs)
    runtimes = {
        name: Distribution.from_samples(
            forecaster.calibrate_runtimes(scenarios, scenarios.get_runtimes(name), name),
            scenarios.weights,
            state.read_s,
        )
        for name in scenarios.solvers
    }
    if state.settled_by and not state.presolvers:
        runtime = Distribution.from_measurement(state.preparation_s)
    else:
        plan_s = forecaster.forecast_plan_seconds(plan, scenarios, planner.requested_solver)
        solver_s, measured_s = replay_solve(state, scenarios.solvers, scenarios.seconds, plan_s)
        runtime = Distribution.from_samples(solver_s, scenarios.weights, measured_s)
    steps = [*state.presolvers, *([] if state.settled_by else plan.steps)]
    return _Forecast(runtime, runtimes, plan.chosen_solver, steps, scenarios.is_unfamiliar, scenarios.yes_probability)


def _build_prediction(
    job: Job, forecaster: Forecaster, planner: Planner, state: SolveState, options: PredictOptions, forecast: _Forecast
) -> Prediction:
    settled_by, has_known_solver = state.settled_by, bool(planner.known_solvers)
    horizon_s = max(forecaster.horizon_s, 2 * state.preparation_s if settled_by else 0)
    if not has_known_solver and not settled_by:
        job.warnings.append("the model has runs of no installed solver, so only the other solvers are forecast")
    if not settled_by and (caveat := job.kind.get_forecast_warning(job.instance)):
        job.warnings.append(caveat)
    if unfamiliar_reason := not settled_by and job.kind.get_unfamiliar_reason(job.instance):
        job.warnings.append(unfamiliar_reason)
    prediction: Prediction = {
        "kind": job.kind.name,
        "model_version": forecaster.artifact.manifest.model_version,
        "chosen_solver": forecast.chosen_solver,
        "runtime": forecast.runtime.report_quantiles(horizon_s),
        "horizon_s": round_significant(horizon_s),
        "settled_by": settled_by,
        "plan": [*map(serialize_step, forecast.steps)],
        "solvers": _list_solver_forecasts(job, forecast.solver_runtimes, options.deadline_s, horizon_s),
        "unfamiliar": forecast.is_unfamiliar or bool(unfamiliar_reason),
        "warnings": job.warnings,
    }
    prediction.update(cast(Prediction, forecast.runtime.report_deadline_probability(options.deadline_s, horizon_s)))
    if not has_known_solver and not settled_by and options.deadline_s is not None:
        prediction["p_within_deadline"] = None
    if question := job.kind.question:
        probability = round(forecast.yes_probability, 3) if job.truth is None else float(job.truth)
        prediction.update(cast(Prediction, {f"p_{question.name}": probability}))
    if options.features:
        job.unused_groups = ()
    if options.explain or options.features:
        job.measure_pending_groups()
    if options.explain:
        # The chosen solver may be a default that the model has no runs of.
        is_modeled = forecast.chosen_solver in forecast.solver_runtimes
        solver = forecast.chosen_solver if is_modeled else prediction["solvers"][0]["name"]
        prediction["explanation"] = _explain_forecast(job, forecaster, solver)
    if options.features:
        prediction["features"] = job.build_feature_table()
    return prediction


def _list_solver_forecasts(
    job: Job, runtimes: dict[str, Distribution], deadline_s: float | None, horizon_s: float
) -> list[SolverForecast]:
    forecasts: list[SolverForecast] = []
    for name, runtime in sorted(runtimes.items(), key=lambda item: item[1].median_s):
        probability = runtime.report_deadline_probability(deadline_s, horizon_s)
        forecasts.append(cast(SolverForecast, {"name": name, **runtime.report_quantiles(horizon_s), **probability}))
        if name not in job.get_applicable_solvers():
            forecasts[-1]["installed"] = False
    return forecasts


def _explain_forecast(job: Job, forecaster: Forecaster, solver: str) -> list[FeatureEffect]:
    model, values = forecaster.artifact.strategy.model, job.build_feature_table()
    factors = model.compute_hardness_factors(job.inputs, solver)
    return [
        FeatureEffect(
            feature=name,
            value=values.get(name),
            typical=round_significant(model.compute_typical_value(name)),
            factor=round(factors[name], 2),
        )
        for name in sorted(factors, key=lambda name: -factors[name])[:_MAX_REASONS]
        if factors[name] >= _MIN_FACTOR
    ]


def serialize_step(step: Step) -> PlanStep:
    return PlanStep(
        solver=step.solver, limit_s=round_significant(step.limit_s) if math.isfinite(step.limit_s) else None
    )
