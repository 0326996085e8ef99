"""Local search over the vertices of both best-response polytopes, with constraint weighting (Morris 1993).

An action that has both probability and slack violates complementarity, and the products of the two sum to the regret.
The players alternate simplex pivots that lower a weighted sum of those products. At a local minimum, the penalty of
each violating action grows, which makes the search leave it.
"""

from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from problems.game.game import MAX_REGRET
from problems.kernels import FloatMatrix, Floats, in_place_kernel, inline_kernel, to_int64
from solvers.game import descent, polytope, tracing
from solvers.game.crossover import run_crossover
from solvers.game.polish import EPSILON
from solvers.game.polytope import Vertex, VertexPair
from solvers.game.tables import Tables, compute_regret, get_table, normalize_mix
from solvers.linear_algebra import add_multiple, dot

_DESCENT_CHUNKS = 20
_PENALTY_GROWTH, _PENALTY_DECAY = 2.0, 0.98
_MAX_PENALTY = 1e6
_SLACK_COST_SCALE = 2.0  # in Dantzig's rule, since a slack typically changes more than a weight
_MIN_REDUCED_COST = 1e-12
_BASE_CHUNK_BUDGET = 5_000  # rounding error accumulates, so the search restarts with a growing budget
_MAX_CROSSOVER_PIVOTS = 1_000
_RUNNING, _LOCAL_MINIMUM, _IMPROVED = range(3)


class _State(NamedTuple):
    levels: FloatMatrix  # [polytope, variable]: the value of each slack and weight
    penalties: FloatMatrix  # [polytope, variable]: equal for the two variables of an action
    scratch: FloatMatrix  # three rows of the same length


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    for estimate in islice(descent.search_equilibrium(tables), _DESCENT_CHUNKS):
        yield estimate
    pair, rng = polytope.make_pair(tables), np.random.default_rng(0)
    fallback = tracing.search_equilibrium(tables)  # continued at each restart, which makes the search complete
    for attempt in count(1):
        for mix in islice(_search_from(tables, pair, estimate, rng), _BASE_CHUNK_BUDGET * attempt):
            if EPSILON < compute_regret(tables, mix) <= MAX_REGRET:
                yield from [*run_crossover(tables, mix, _MAX_CROSSOVER_PIVOTS, rng)][-1:]
            yield mix
        yield from islice(fallback, _BASE_CHUNK_BUDGET * attempt)
        estimate = estimate + rng.exponential(size=estimate.size) * estimate.mean()
        normalize_mix(tables, estimate)


def _search_from(tables: Tables, pair: VertexPair, estimate: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Ends when no action violates complementarity."""
    strategies, levels = np.split(estimate, tables.starts[1:2]), []
    for player, vertex in enumerate(pair):
        polytope.reset_to_origin(vertex, rng.uniform(1, 2, strategies[player].size))
        values = 1 + get_table(tables, player) @ strategies[1 - player]
        levels.append(np.concatenate([values.max() - values, strategies[1 - player]]) / values.max())
    state = _State(np.array(levels), np.ones((2, estimate.size)), np.empty((3, estimate.size)))
    work, min_regret = 4 * polytope.get_chunk_work(tables), 1.0
    while _run_pivots(pair, state, False, 0.0, work) == _RUNNING:
        yield estimate
    while min_regret > EPSILON:
        if _run_pivots(pair, state, True, 0.9 * min_regret, work) == _IMPROVED:
            min_regret = _estimate_regret(state.levels, strategies[0].size)
        yield polytope.extract_mix(tables, pair, min_regret <= EPSILON)


@in_place_kernel
def _run_pivots(pair: VertexPair, state: _State, is_coupled: bool, target_regret: float, work: int) -> int:
    """Pivot until the regret is below `target_regret` or `work` is spent.

    Unless `is_coupled`, `state.levels` stays fixed, and the pivots end at the optimum for the costs that it gives.
    """
    while work > 0:
        has_moved = False
        for side in range(2):
            vertex = pair.second if side else pair.first
            work -= polytope.estimate_pivot_work(vertex) + vertex.payoffs.size // 2
            entering = _select_entering(vertex, state, side)
            has_moved |= entering >= 0 and polytope.enter_basis(vertex, entering) >= 0
            if is_coupled:
                _store_levels(vertex, state.levels[side])
        if is_coupled and _estimate_regret(state.levels, pair.first.payoffs.shape[1]) < target_regret:
            return _IMPROVED
        if not has_moved:
            if not is_coupled:
                return _LOCAL_MINIMUM
            _update_penalties(pair.first, state)
    return _RUNNING


@inline_kernel
def _select_entering(vertex: Vertex, state: _State, side: int) -> int:
    """The variable with the most negative reduced cost, or -1. A variable costs its complement's penalized level."""
    (other_count, own_count), size = vertex.payoffs.shape, vertex.size[0]
    costs, prices, duals = state.scratch[0], state.scratch[1, :own_count], state.scratch[2, :size]
    for variable in range(costs.size):
        complement_level = state.levels[1 - side, polytope.get_complement(vertex, variable)]
        costs[variable] = state.penalties[side, variable] * complement_level
    basic_costs = vertex.row[:size]
    for slot in range(size):
        basic_costs[slot], duals[slot] = costs[own_count + vertex.support[slot]], 0
        costs[own_count + vertex.support[slot]] = np.inf  # excludes a basic weight from the pricing
    for action in range(own_count):
        prices[action] = costs[action]
    for slot in range(size):
        prices[vertex.tight[slot]] = 0
    for action in range(own_count):
        for slot in range(size if prices[action] else 0):
            basic_costs[slot] -= prices[action] * vertex.payoffs[vertex.support[slot], action]
    for slot in range(size):
        add_multiple(duals, basic_costs[slot], vertex.tableau[slot])
    entering, min_cost = to_int64(-1), -_MIN_REDUCED_COST
    for slot in range(size):
        action = vertex.tight[slot]
        prices[action], reduced_cost = -duals[slot], _SLACK_COST_SCALE * (costs[action] + duals[slot])
        if reduced_cost < min_cost:
            entering, min_cost = action, reduced_cost
    for action in range(other_count):
        if costs[own_count + action] < np.inf:
            reduced_cost = costs[own_count + action] - dot(prices, vertex.payoffs[action])
            if reduced_cost < min_cost:
                entering, min_cost = own_count + action, reduced_cost
    return entering


@inline_kernel
def _store_levels(vertex: Vertex, levels: Floats) -> None:
    levels[:] = 0
    for index in range(vertex.payoffs.shape[1] + vertex.size[0]):
        levels[polytope.get_variable(vertex, index)] = max(vertex.values[index], 0)


@in_place_kernel
def _estimate_regret(levels: FloatMatrix, row_count: int) -> float:
    """The regret at the vertices with these `levels`, apart from their accumulated rounding error."""
    column_count = levels.shape[1] - row_count
    row_weights, column_weights = levels[1, column_count:], levels[0, row_count:]
    max_gap = max(dot(row_weights, levels[0]), dot(column_weights, levels[1]))
    return float(max_gap / (row_weights.sum() * column_weights.sum()))


@inline_kernel
def _update_penalties(first: Vertex, state: _State) -> None:
    """Each penalty decays toward 1, and grows with its action's share of the total violation."""
    violations = state.scratch[0]
    for variable in range(violations.size):
        violations[variable] = state.levels[0, variable] * state.levels[1, polytope.get_complement(first, variable)]
    growth = _PENALTY_GROWTH / (violations.sum() + 1e-300)
    for variable in range(violations.size):
        penalty = 1 + _PENALTY_DECAY * (state.penalties[0, variable] - 1)
        penalty = min(penalty * (1 + growth * violations[variable]), _MAX_PENALTY)
        state.penalties[0, variable] = state.penalties[1, polytope.get_complement(first, variable)] = penalty
