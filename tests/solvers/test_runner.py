import itertools
import os
import time
from dataclasses import dataclass

import numpy as np
import psutil
import pytest

from problems.errors import WrongAnswerError
from solvers import processes
from solvers.runner import Outcome
from solvers.solver import Solver
from solvers.supervisor import RunLimits, run_solver

MEMORY_BYTES = 4 << 30


@dataclass
class StubAnswer:
    value: object
    proven: bool = False


def run_and_collect(solve, limits=RunLimits(MEMORY_BYTES)):  # noqa: B008
    answers = []

    def accept(answer):
        if isinstance(answer.value, str) and answer.value == "wrong":
            raise WrongAnswerError
        answers.append(answer.value)
        return answer.proven

    before = psutil.Process().children()
    result = run_solver(Solver("test", "1", solve), None, limits, accept)
    processes.reap_killed_children()
    assert set(psutil.Process().children()) <= set(before)
    return result, answers


def loop_forever(_, report):
    report(StubAnswer("early"))
    sum(itertools.count())  # holds the GIL, as the SAT libraries do


def kill_self(_, report):
    report(StubAnswer("early"))
    os.kill(os.getpid(), 9)


@pytest.mark.parametrize(
    ("solve", "outcome", "answers"),
    [
        (lambda _, report: report(StubAnswer(1, proven=True)), Outcome.SOLVED, [1]),
        (lambda _, report: report(StubAnswer(1)), Outcome.GAVE_UP, [1]),
        (lambda _, report: report(StubAnswer("wrong", proven=True)), Outcome.WRONG_ANSWER, []),
        (lambda *_: 1 / 0, Outcome.CRASHED, []),
        (kill_self, Outcome.CRASHED, ["early"]),
        (lambda *_: np.empty(1 << 45), Outcome.MEMORY_LIMIT, []),
    ],
)
def test_each_termination_maps_to_its_outcome(solve, outcome, answers):
    result, found = run_and_collect(solve)
    assert (result.outcome, found) == (outcome, answers)


def test_an_answer_survives_the_kill_at_the_cpu_limit():
    result, answers = run_and_collect(loop_forever, RunLimits(MEMORY_BYTES, cpu_s=0.2))
    assert (result.outcome, answers) == (Outcome.TIMEOUT, ["early"])
    assert 0.2 <= result.cpu_s < 1


def test_the_deadline_stops_a_solver_that_uses_no_cpu():
    result, _ = run_and_collect(lambda *_: time.sleep(600), RunLimits(MEMORY_BYTES, deadline=time.monotonic() + 0.1))
    assert result.outcome is Outcome.TIMEOUT


def test_a_growing_solver_is_stopped_at_the_memory_limit():
    limit = psutil.Process().memory_info().rss + (50 << 20)
    result, _ = run_and_collect(lambda *_: [np.ones(1 << 17) for _ in itertools.count()], RunLimits(limit))
    assert result.outcome is Outcome.MEMORY_LIMIT


def test_answers_are_never_torn():
    result, answers = run_and_collect(
        lambda _, report: any(report(StubAnswer(np.full(50_000, n))) for n in itertools.count()),
        RunLimits(MEMORY_BYTES, cpu_s=0.3),
    )
    assert result.outcome is Outcome.TIMEOUT
    assert answers
    assert all(answer.min() == answer.max() for answer in answers)
