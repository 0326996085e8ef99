"""Linear programs over a best-response polytope, and with them the solution of a constant-sum game."""

from collections.abc import Iterator

import numpy as np

from problems.kernels import Floats, Int64s, kernel, to_int64
from solvers.game import polytope
from solvers.game.polytope import Vertex
from solvers.game.tables import Tables, get_table
from solvers.linear_algebra import add_multiple

_SUM_TOLERANCE = 1e-7


def is_constant_sum(tables: Tables) -> bool:
    """Whether a two-player game is constant-sum up to a positive affine transformation of each player's payoffs."""
    first, second = get_table(tables, 0), get_table(tables, 1).T
    # The first row decides most games without a pass over the payoffs.
    return bool(np.ptp(first[0] + second[0]) <= _SUM_TOLERANCE and np.ptp(first + second) <= _SUM_TOLERANCE)


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    """Maximize the second player's weights over the first's polytope; the dual values are the first's strategy."""
    vertex, (rows, columns) = polytope.make_vertex(tables, 0), tables.action_counts
    polytope.reset_to_origin(vertex, np.random.default_rng(0).uniform(1, 2, rows))
    prices, optimal, work = np.zeros(rows), False, polytope.get_chunk_work(tables)
    while not optimal:
        optimal = maximize_objective(vertex, np.ones(columns), np.arange(columns), prices, work)
        yield polytope.build_mix(tables, prices, polytope.get_weights(vertex), optimal)


@kernel
def maximize_objective(vertex: Vertex, objective: Floats, allowed: Int64s, prices: Floats, work: int) -> bool:
    """Primal simplex on the weights of the `allowed` actions, with Dantzig's rule. Returns whether it terminated.

    `objective` holds the coefficient of each weight. `prices` receives each own action's dual value.
    """
    count = vertex.payoffs.shape[1]
    duals = np.empty(vertex.tight.size)
    while work > 0:
        size, work = vertex.size[0], work - polytope.estimate_pivot_work(vertex)
        duals[:size], prices[:] = 0, 0
        for slot in range(size):
            add_multiple(duals[:size], -objective[vertex.support[slot]], vertex.tableau[slot])
        entering, max_cost = to_int64(-1), 100 * polytope.MIN_PIVOT
        for slot in range(size):
            prices[vertex.tight[slot]] = duals[slot]
            if -duals[slot] > max_cost:
                entering, max_cost = vertex.tight[slot], -duals[slot]
        for action in allowed:
            reduced_cost, payoffs = objective[action], vertex.payoffs[action]
            for slot in range(size):
                reduced_cost -= duals[slot] * payoffs[vertex.tight[slot]]
            if reduced_cost > max_cost and action not in vertex.support[:size]:
                entering, max_cost = count + action, reduced_cost
        if entering < 0 or polytope.enter_basis(vertex, entering) < 0:
            return True
    return False
