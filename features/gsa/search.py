"""The main loop of the genetic algorithm (sections 4.7 and 5.1 of the paper)."""

import numpy as np

from features.gsa.cost import compute_costs
from features.gsa.description import Description, build_description, from_genome
from features.gsa.genome import get_capacity
from features.gsa.initialization import STAGE_COMBINATIONS, initialize_population
from features.gsa.mutation import OPERATORS, build_operator_table, mutate_population
from features.gsa.recombination import recombine_population
from problems.kernels import BitMatrix
from problems.limits import Limit
from solvers.randomness import create_rng_state

VERTEX_LIMIT = Limit(10_000, "the graph", "vertices")

_MUTANT_COUNT, _CROSSOVER_COUNT = 18, 12  # the paper's 60% and 40%
_POPULATION_SIZE = 1 + _MUTANT_COUNT + _CROSSOVER_COUNT
_MAX_MUTATIONS = 4
_OPERATOR_TABLE = build_operator_table(OPERATORS)

# Work is counted in words of the adjacency matrix that the cost evaluation visits.
_ROW_OVERHEAD = 8
_GENERATIONS_PER_VERTEX = 4  # if no objects overlap
_MAX_WORK = 2_000_000_000
_WORK_PER_ROUND = 250  # per matrix entry, for each additional round of greedy initialization
_MAX_ROUNDS = 16
_STAGE_FRACTION = 0.02  # of the work, for each stage of a greedy initialization


def analyze_graph(graph: BitMatrix, seed: int = 0, effort: float = 1) -> Description:
    """The shortest description found. The work grows in proportion to `effort`, and `seed` determines the result."""
    vertex_count, word_count = graph.shape
    VERTEX_LIMIT.check(vertex_count)
    row_work = word_count + _ROW_OVERHEAD
    work = effort * min(_GENERATIONS_PER_VERTEX * _POPULATION_SIZE * 2 * vertex_count**2 * row_work, _MAX_WORK)
    rng, further = create_rng_state(seed), np.empty_like(graph)
    population, children = np.empty((2, _POPULATION_SIZE, get_capacity(vertex_count)), np.int32)

    degrees = np.bitwise_count(graph).sum(axis=1, dtype=np.int64)
    rounds = min(1 + int(work) // (_WORK_PER_ROUND * max(vertex_count, 1) ** 2), _MAX_ROUNDS)
    jitter = np.random.default_rng(seed).uniform(1, 1.5, (rounds * STAGE_COMBINATIONS, vertex_count))
    orders = np.argsort(-degrees * jitter, kind="stable").astype(np.int32)
    parents, costs = np.empty((len(orders), get_capacity(vertex_count)), np.int32), np.empty(len(orders), np.int64)
    initialize_population(graph, degrees, orders, int(_STAGE_FRACTION * work / rounds) + 1, parents, further, rng)
    compute_costs(graph, parents, costs, further)

    while work > 0:
        # Elitism, which the paper lacks. Ties go to the last genome, so that the search drifts across a plateau.
        best = parents[costs.size - 1 - costs[::-1].argmin()]
        children[0, : best[0]] = best[: best[0]]
        mutate_population(graph, parents, costs, children[1 : 1 + _MUTANT_COUNT], _OPERATOR_TABLE, _MAX_MUTATIONS, rng)
        recombine_population(vertex_count, parents, costs, children[1 + _MUTANT_COUNT :], rng)
        parents, costs = children, np.empty(_POPULATION_SIZE, np.int64)
        compute_costs(graph, parents, costs, further)
        population, children = children, population
        work -= (int(parents[:, 0].sum()) + _POPULATION_SIZE * vertex_count) * row_work
    return build_description(graph, from_genome(parents[costs.argmin()]))
