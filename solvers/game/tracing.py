"""Linear tracing for two players, by complementary pivoting (after van den Elzen and Talman 1999).

Every action gets a payoff bonus, initially so large that one pure profile is the only equilibrium. That equilibrium is
followed as the bonus decreases to 0. With a bonus derived from an approximate equilibrium, the path is several
times shorter than those of Lemke and Howson on games that are nearly zero-sum.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from problems.kernels import FloatMatrix, Floats, in_place_kernel, inline_kernel, kernel, to_int64
from solvers.game import polytope
from solvers.game.polytope import Vertex, VertexPair
from solvers.game.tables import Tables, compute_values, normalize_mix
from solvers.linear_algebra import add_multiple

_ROUNDS_PER_ACTION = 15
_NOISE = 0.02  # of the bonus, so that a degenerate game has no ties before the path's end
_ZERO_TOLERANCE = 1e-13
_BASE_CHUNK_BUDGET = 20_000  # rounding may make a path cycle, so each has a budget
RUNNING, ENDED, FAILED = range(3)


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    return _trace_paths(tables, polytope.make_pair(tables))


def is_symmetric(tables: Tables) -> bool:
    return bool(tables.action_counts[0] == tables.action_counts[1] and np.array_equal(*tables.payoffs))


def search_symmetric(tables: Tables) -> Iterator[Floats]:
    """A symmetric game has a symmetric equilibrium. Finding it needs one polytope, with far shorter paths."""
    vertex = polytope.make_vertex(tables, 0)
    return _trace_paths(tables, VertexPair(vertex, vertex))


def _trace_paths(tables: Tables, pair: VertexPair) -> Iterator[Floats]:
    rng, symmetric = np.random.default_rng(0), pair.first is pair.second
    round_count = _ROUNDS_PER_ACTION * int(tables.starts[-1])
    estimate = _run_fictitious_play(pair.first.payoffs, pair.second.payoffs, round_count)
    normalize_mix(tables, estimate)
    yield estimate
    values = np.empty(estimate.size)
    compute_values(tables, estimate, values)
    for attempt in count(1):
        first = _draw_bonus(values[: tables.action_counts[0]], rng)
        second = first if symmetric else _draw_bonus(values[tables.action_counts[0] :], rng)
        _initialize_vertex(pair.first, first, int(second.argmax()), int(first.argmax()))
        _initialize_vertex(pair.second, second, int(first.argmax()), int(second.argmax()))
        state = np.array([1.0, -1.0])
        for _ in range(_BASE_CHUNK_BUDGET * 4**attempt):
            outcome = follow_path(pair, symmetric, state, polytope.get_chunk_work(tables))
            yield polytope.extract_mix(tables, pair, outcome == ENDED)
            if outcome != RUNNING:
                break


def _draw_bonus(values: Floats, rng: np.random.Generator) -> Floats:
    """The amount, from 0 to 1, by which each action's bound is initially reduced."""
    bonus: Floats = values - values.min() + _NOISE * (values.std() + 1e-9) * rng.random(values.size)
    return bonus / float(bonus.max())


@kernel
def _run_fictitious_play(first: FloatMatrix, second: FloatMatrix, round_count: int) -> Floats:
    """Each action's play count in fictitious play (Brown 1951). Payoffs are indexed [opponent's action, own action]."""
    rows, columns = first.shape[1], first.shape[0]
    play_counts, totals = np.zeros(rows + columns), np.zeros(rows + columns)
    for _ in range(round_count):
        row = _find_argmax(totals[:rows])
        add_multiple(totals[rows:], 1.0, second[row])
        column = _find_argmax(totals[rows:])
        add_multiple(totals[:rows], 1.0, first[column])
        play_counts[row] += 1
        play_counts[rows + column] += 1
    return play_counts


@inline_kernel
def _find_argmax(totals: Floats) -> int:
    best, maximum = 0, totals[0]
    for action, value in enumerate(totals):
        if value > maximum:
            best, maximum = action, value
    return best


@in_place_kernel
def _initialize_vertex(vertex: Vertex, bonus: Floats, played: int, response: int) -> None:
    """Reduce each action's bound by its `bonus`, and pivot the opponent's action `played` in for `response`."""
    polytope.reset_to_origin(vertex, bonus)
    for action in range(bonus.size):
        vertex.values[action], vertex.perturbation[action] = 1 - bonus[action], -bonus[action]
    polytope.compute_column(vertex, bonus.size + played)
    polytope.apply_pivot(vertex, bonus.size + played, response)


@in_place_kernel
def follow_path(pair: VertexPair, symmetric: bool, state: Floats, work: int) -> int:
    """Pivot until `work` is spent. `state` holds the bonus's remaining fraction and its direction (1 or -1)."""
    while work > 0:
        work -= 2 * polytope.estimate_pivot_work(pair.first)
        fraction, sign = state[0], state[1]
        index, distance = polytope.run_ratio_test(pair.first, pair.first.perturbation, sign)
        other_index, other_distance = polytope.run_ratio_test(pair.second, pair.second.perturbation, sign)
        blocked, other = pair.first, pair.second
        if other_distance < distance:
            blocked, other, index, distance = other, blocked, other_index, other_distance
        ended = sign < 0 and distance >= fraction - _ZERO_TOLERANCE
        distance = fraction if ended else distance
        state[0] += sign * distance
        if state[0] > 1:
            return FAILED
        _shift_bounds(blocked, sign * distance)
        _shift_bounds(other, 0 if symmetric else sign * distance)
        if ended:
            return ENDED
        # The blocking variable keeps the bonus constant while the other polytope pivots.
        blocking = polytope.get_variable(blocked, index)
        leaving = blocking if symmetric else polytope.enter_basis(other, polytope.get_complement(blocked, blocking))
        if leaving < 0:
            return FAILED
        entering = to_int64(polytope.get_complement(other, leaving))
        polytope.compute_column(blocked, entering)
        if abs(blocked.column[index]) < _ZERO_TOLERANCE:
            return FAILED
        state[1] = 1 if blocked.perturbation[polytope.apply_pivot(blocked, entering, index)] > 0 else -1
    return RUNNING


@inline_kernel
def _shift_bounds(vertex: Vertex, distance: float) -> None:
    add_multiple(vertex.values[: vertex.payoffs.shape[1] + vertex.size[0]], distance, vertex.perturbation)
