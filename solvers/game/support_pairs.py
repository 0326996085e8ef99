"""Support search for two players: algorithm 1 of Porter, Nudelman and Shoham (2004).

Small, balanced supports come first, and strict dominance against the other support prunes most of them.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from problems.kernels import FloatMatrix, Floats, Int64s, inline_kernel, kernel, to_int64
from solvers.game.dominance import dominates, is_dominated
from solvers.game.polytope import Vertex, VertexPair, extract_mix, make_pair, reset_to_origin
from solvers.game.simplex import maximize_objective
from solvers.game.tables import Tables, get_table

_SLACK_TOLERANCE = 1e-9
_MAX_WORK = 10**11  # for one linear program, in case rounding makes it cycle
_FOUND, _PAUSED, _EXHAUSTED = range(3)
_SUPPORTS_PER_CHUNK = 1_000


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    pair, payoffs = make_pair(tables), (get_table(tables, 0), get_table(tables, 1))
    perturbation = np.random.default_rng(0).uniform(1, 2, tables.action_counts.max())
    for rows, columns in _enumerate_sizes(*tables.action_counts.tolist()):
        support, outcome = np.arange(rows), _PAUSED
        while outcome != _EXHAUSTED:
            outcome = _try_supports(pair, *payoffs, support, columns, perturbation)
            yield extract_mix(tables, pair, outcome == _FOUND)
            if outcome == _FOUND and not _advance_support(support, int(tables.action_counts[0])):
                break


def _enumerate_sizes(rows: int, columns: int) -> Iterator[tuple[int, int]]:
    """Support sizes, ordered by their difference and then by their sum."""
    for gap, smaller in product(range(max(rows, columns)), range(1, min(rows, columns) + 1)):
        for sizes in dict.fromkeys([(smaller, smaller + gap), (smaller + gap, smaller)]):
            if sizes[0] <= rows and sizes[1] <= columns:
                yield sizes


@kernel
def _try_supports(
    pair: VertexPair, first: FloatMatrix, second: FloatMatrix, rows: Int64s, size: int, perturbation: Floats
) -> int:
    """Enumerate from the first player's support `rows`, with every support of `size` for the second.

    `first` and `second` are the payoff tables, and `perturbation` holds a tie-breaking value per action.
    """
    responses, subset, columns = np.empty(len(second), np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    for _ in range(_SUPPORTS_PER_CHUNK):
        response_count = _list_undominated(second, rows, responses)
        has_next = response_count >= size and not _is_any_dominated(first, rows, responses[:response_count])
        for index in range(size):
            subset[index] = index
        while has_next:
            for index in range(size):
                columns[index] = responses[subset[index]]
            if (
                not _is_any_dominated(first, rows, columns)
                and _is_feasible(pair.first, rows, columns, perturbation)
                and _is_feasible(pair.second, columns, rows, perturbation)
            ):
                return _FOUND
            has_next = _advance_support(subset, response_count)
        if not _advance_support(rows, len(first)):
            return _EXHAUSTED
    return _PAUSED


@kernel
def _advance_support(support: Int64s, count: int) -> bool:
    """Advance the sorted indices `support` to the lexicographically next subset of range(count), if there is one."""
    for index in range(support.size - 1, -1, -1):
        if support[index] < count - support.size + index:
            support[index] += 1
            for later in range(index + 1, support.size):
                support[later] = support[later - 1] + 1
            return True
    return False


@inline_kernel
def _list_undominated(payoffs: FloatMatrix, columns: Int64s, undominated: Int64s) -> int:
    """Dominance is transitive, so each action is compared only with those that are undominated so far."""
    count = to_int64(0)
    for action in range(len(payoffs)):
        index = 0
        while index < count and not dominates(payoffs[undominated[index]], payoffs[action], columns):
            index += 1
        if index == count:
            count = 0
            for rival in undominated[:index]:
                undominated[count] = rival
                count += not dominates(payoffs[action], payoffs[rival], columns)
            undominated[count] = action
            count += 1
    return count


@inline_kernel
def _is_any_dominated(payoffs: FloatMatrix, actions: Int64s, columns: Int64s) -> bool:
    index = 0
    while index < actions.size and not is_dominated(payoffs, actions[index], columns):
        index += 1
    return index < actions.size


@kernel
def _is_feasible(vertex: Vertex, own: Int64s, others: Int64s, perturbation: Floats) -> bool:
    """The feasibility LP: whether a mix of the actions `others` makes all actions in `own` best responses."""
    objective, prices = np.empty(len(vertex.payoffs)), np.empty(vertex.payoffs.shape[1])
    for other in others:
        objective[other] = 0
        for action in own:
            objective[other] += vertex.payoffs[other, action]
    reset_to_origin(vertex, perturbation)
    maximize_objective(vertex, objective, others, prices, _MAX_WORK)
    slack = 0.0
    for action in own:
        slack += vertex.values[action]
    return slack <= _SLACK_TOLERANCE
