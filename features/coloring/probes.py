"""Short runs of each search on the core. Each starts from the coloring and the bound that the earlier ones reached."""

import math

from features.coloring.core import create_core_group
from features.statistics import divide_or_nan, prefix_names
from solvers.coloring import cliques, dsatur, eviction, sat, tabu
from solvers.coloring.mycielski import compute_mycielski_bound
from solvers.coloring.subproblem import Subproblem

_CLIQUE_WORK, _MAX_CLIQUE_VERTICES = 2_000_000, 1_000
_DSATUR_WORK, _DIVE_WORK = 1_500_000, 700_000
_EVICTION_WORK, _TABU_WORK = 8_000_000, 4_000_000
_MAX_CONFLICTS, _MAX_CLAUSES = 300, 40_000
_MAX_TREE_VERTICES = 5_000  # each node reads every vertex
_MAX_MYCIELSKI_EDGES = 200_000


def _probe_cliques(core: Subproblem) -> tuple[float, ...]:
    before, search = core.clique.size, cliques.create_search(core, _MAX_CLIQUE_VERTICES)
    cliques.advance_search(core, search, _CLIQUE_WORK)
    return core.clique.size, core.clique.size - before, core.has_maximum_clique, search.work


def _probe_dsatur(core: Subproblem) -> tuple[float, ...]:
    before, tree = core.color_count, dsatur.create_tree(core)
    dsatur.advance_search(core, tree, _DSATUR_WORK)
    return before - core.color_count, 1 - dsatur.estimate_open_share(tree)


def _probe_mycielski(core: Subproblem) -> tuple[float, ...]:
    bound = compute_mycielski_bound(core.graph)
    core.raise_bound(bound)
    return (bound / core.clique.size,)


def _probe_eviction(core: Subproblem) -> tuple[float, ...]:
    """The last two features describe the final attempt."""
    before, remaining_work = core.color_count, _EVICTION_WORK
    while True:
        state = eviction.create_state(core, seed=0)
        eviction.advance_search(core, state, remaining_work)
        work, queue_size = int(state.counters[eviction.WORK]), int(state.counters[eviction.QUEUE_SIZE])
        remaining_work -= work + core.graph.edge_count
        if queue_size or remaining_work <= 0 or not core.is_open:
            break
    weight_variation = float(state.weights.std() / state.weights.mean())
    return before - core.color_count, max(remaining_work + work, 0) / _EVICTION_WORK, queue_size, weight_variation


def _probe_tabu(core: Subproblem) -> tuple[float, ...]:
    """Measure the minimum number of violating vertices with `color_count - 1` colors, and with `lower_bound` colors."""
    before, remaining_work = core.color_count, _TABU_WORK
    while True:
        state = tabu.create_state(core, core.color_count - 1, partial=False, seed=0)
        tabu.advance_search(core, state, remaining_work)
        remaining_work -= int(state.counters[tabu.WORK]) + 4 * core.graph.edge_count
        if state.counters[tabu.VIOLATIONS] or remaining_work <= 0 or not core.is_open:
            break
    min_violations = min_at_bound = int(state.counters[tabu.MIN_VIOLATIONS])
    if core.color_count > core.lower_bound + 1:
        state_at_bound = tabu.create_state(core, core.lower_bound, partial=False, seed=0)
        tabu.advance_search(core, state_at_bound, _TABU_WORK // 2)
        min_at_bound = int(state_at_bound.counters[tabu.MIN_VIOLATIONS])
    vertex_count = core.graph.vertex_count
    return before - core.color_count, min_violations, min_violations / vertex_count, min_at_bound / vertex_count


def _probe_cdcl(core: Subproblem) -> tuple[float, ...]:
    """Run CDCL on whether `lower_bound` colors suffice."""
    before, encoding = core.lower_bound, sat.Encoding(core)
    encoding.solve_limited(core.lower_bound, _MAX_CONFLICTS)
    counts = encoding.engine.accum_stats()
    rates = (divide_or_nan(counts[name], counts["conflicts"]) for name in ("decisions", "propagations"))
    return core.lower_bound - before, counts["conflicts"], *rates, encoding.full_clique_count / core.graph.vertex_count


def _estimate_trees(core: Subproblem) -> tuple[float, ...]:
    """Estimate the DSATUR trees that prove the coloring optimal, and that raise the lower bound by one."""
    upper, lower = (dsatur.estimate_work(core, count, _DIVE_WORK) for count in (core.color_count - 1, core.lower_bound))
    return math.log10(upper[0]), upper[1] / core.graph.vertex_count, math.log10(lower[0]), lower[1] - core.clique.size


def _is_tree_affordable(core: Subproblem) -> bool:
    return core.graph.vertex_count <= _MAX_TREE_VERTICES


CLIQUE = create_core_group("clique", prefix_names("clique", ("size", "gain", "is_largest", "work")), _probe_cliques)
DSATUR = create_core_group(
    "dsatur", prefix_names("dsatur", ("gain", "closed_share")), _probe_dsatur, _is_tree_affordable
)
MYCIELSKI = create_core_group(
    "mycielski",
    ("mycielski_bound_per_clique",),
    _probe_mycielski,
    lambda core: core.graph.edge_count <= _MAX_MYCIELSKI_EDGES,
)
EVICTION = create_core_group(
    "eviction", prefix_names("eviction", ("gain", "stalled_share", "waiting", "price_variation")), _probe_eviction
)
TABU = create_core_group(
    "tabu", prefix_names("tabu", ("gain", "clashing", "clashing_share", "clashing_share_at_bound")), _probe_tabu
)
CDCL = create_core_group(
    "cdcl",
    prefix_names(
        "cdcl", ("gain", "conflicts", "decisions_per_conflict", "propagations_per_conflict", "cliques_per_vertex")
    ),
    _probe_cdcl,
    lambda core: sat.estimate_clause_count(core) <= _MAX_CLAUSES,
)
TREE = create_core_group(
    "tree",
    prefix_names("tree", ("log_work", "depth_share", "log_work_at_bound", "depth_at_bound")),
    _estimate_trees,
    _is_tree_affordable,
)
