"""Score functions: a user's expression, a user's command, and the model's uncertainty."""

import math
import shlex
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from predictor.forecaster import Forecaster
from predictor.kinds.kind import AnyKind
from predictor.model.distribution import Distribution
from problems.diagnostics import quote_excerpt
from problems.errors import InputError
from solvers import processes
from solvers.command import Command, CommandError, CommandSolver
from solvers.runner import Outcome
from solvers.supervisor import RunLimits, run_solver
from training.hardening.evaluator import Score, ScoreInputs
from training.hardening.expression import parse_expression

_FORECAST_VARIABLE = "forecast_s"
_MIN_FORECAST_S = 0.01  # shorter forecasts are clipped to this
_NOVELTY_BONUS = 0.5  # the bonus at novelty 1, in decades of interval width


def build_expression_score(text: str, kind: AnyKind) -> Score:
    expression = parse_expression(text, [*kind.feature_names, _FORECAST_VARIABLE])
    return lambda inputs: _validate_score(expression({**inputs.job.features, _FORECAST_VARIABLE: inputs.forecast_s}))


@dataclass(frozen=True)
class _CommandOutput:
    last_line: bytes
    error: str = ""
    proven: bool = True


def build_command_score(text: str, kind: AnyKind, limits: RunLimits) -> Score:
    """`text` is split with shell syntax, but no shell runs. The last line of output is the score."""
    try:
        arguments = shlex.split(text)
    except ValueError as error:
        raise InputError(f"the score command cannot be split into words: {str(error).lower()}") from None
    if not arguments or not shutil.which(arguments[0]):
        raise InputError(
            f"the score command {quote_excerpt(next(iter(arguments), ''))} is not found, or not executable"
        )

    def run_command(body: bytes, report: Callable[[_CommandOutput], None]) -> None:
        try:
            command, last_line = Command(arguments, Path.cwd(), body, kind.standard_format.suffix), b""
        except OSError as error:
            return report(_CommandOutput(b"", f"it cannot be started: {error.strerror}"))
        try:
            for line in command.read_lines():
                last_line = line.strip() or last_line
            command.check_exit(0)
        except CommandError as error:
            stderr = command.stderr_tail.decode(errors="replace").strip()
            return report(_CommandOutput(b"", f"{error}{stderr and f'; standard error: {stderr!r}'}"))
        return report(_CommandOutput(last_line))

    def compute_score(inputs: ScoreInputs) -> float:
        outputs: list[_CommandOutput] = []

        def accept_output(answer: _CommandOutput) -> bool:
            outputs.append(answer)
            return True

        # The solver runner enforces `limits` and terminates the command's descendants.
        run = run_solver(CommandSolver("score", "", run_command), inputs.body, limits, accept_output)
        processes.reap_killed_children()
        if not outputs or outputs[0].error:
            timeout = f"it took over {limits.cpu_s:g} s; raise --cap" if run.outcome is Outcome.TIMEOUT else None
            raise InputError(f"the score command failed: {outputs[0].error if outputs else timeout or run.outcome}")
        try:
            return _validate_score(float(outputs[0].last_line))
        except ValueError:
            raise InputError(
                f"the score command must print a number, not {quote_excerpt(outputs[0].last_line)}"
            ) from None

    return compute_score


def _validate_score(score: float) -> float:
    if score < 0:
        raise InputError(f"a score is a weight, so it cannot be {score:g}; exp(x) turns any number x into one")
    return score if math.isfinite(score) else math.nan


def build_uncertainty_score(forecaster: Forecaster, solvers: Sequence[str], cap_s: float) -> Score:
    """The mean width of the solvers' prediction intervals in decades, plus a bonus for novelty.

    Intervals are clipped at `cap_s`, since a run that is certain to time out gives no information.
    """

    def compute_score(inputs: ScoreInputs) -> float:
        scenarios, widths = inputs.scenarios, []
        for name in [name for name in solvers if name in scenarios.solvers] or scenarios.solvers:
            seconds = forecaster.calibrate_runtimes(scenarios, scenarios.get_runtimes(name), name)
            low, _, high = np.clip(
                Distribution.from_samples(seconds, scenarios.weights).compute_quantiles(), _MIN_FORECAST_S, cap_s
            )
            widths.append(math.log10(high / low))
        return float(np.mean(widths)) + _NOVELTY_BONUS * scenarios.novelty

    return compute_score
