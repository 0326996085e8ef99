"""The searches that make up each solver.

An optimality proof needs a coloring and a bound, which come from different searches, so most solvers interleave them.
"""

import time
from collections.abc import Iterator
from functools import partial
from itertools import islice

from solvers.coloring import cliques, dense_subgraphs, dsatur, eviction, fractional, sat, tabu
from solvers.coloring.mycielski import compute_mycielski_bound
from solvers.coloring.subproblem import Search, Subproblem
from solvers.tree_progress import TreeReporter

_CLIQUE_SLICES = 50  # before a tree search that runs alone
_PRESOLVE_SLICES = 6
_SECONDS_PER_CLAUSE = 1.5e-7  # to encode and load
_MAX_BLENDED_CLAUSES = 5_000_000  # up to about 1.5 GB


def run_dsatur(subproblem: Subproblem) -> Iterator[None]:
    yield from islice(cliques.search_cliques(subproblem), _CLIQUE_SLICES)
    yield from dsatur.search_tree(subproblem, TreeReporter())


def run_sat(subproblem: Subproblem) -> Iterator[None]:
    yield from _run_presolve(subproblem)
    yield from _share_time(subproblem, {sat.search_incrementally: 8, _search_locally: 1, cliques.search_cliques: 1})


def run_tabu(subproblem: Subproblem) -> Iterator[None]:
    yield from _run_presolve(subproblem)
    yield from _share_time(subproblem, {_search_locally: 4, cliques.search_cliques: 1, dense_subgraphs.search_bound: 1})


def run_fractional(subproblem: Subproblem) -> Iterator[None]:
    yield from _run_presolve(subproblem)
    yield from _share_time(subproblem, {fractional.search_bound: 3, _search_locally: 1})


def run_blend(subproblem: Subproblem) -> Iterator[None]:
    yield from _run_presolve(subproblem)
    shares: dict[Search, float] = {
        _search_locally: 3,
        cliques.search_cliques: 0.7,
        dense_subgraphs.search_bound: 1,
        dsatur.search_tree: 1,
        fractional.search_bound: 1.5,
    }
    if sat.estimate_clause_count(subproblem) <= _MAX_BLENDED_CLAUSES:
        shares[sat.search_incrementally] = 3
    yield from _share_time(subproblem, shares)


def _run_presolve(subproblem: Subproblem) -> Iterator[None]:
    """Short searches that solve easy subproblems. Fewer colors and a larger clique also shrink the SAT encoding."""
    yield from islice(dsatur.search_tree(subproblem), 1)
    yield from islice(cliques.search_cliques(subproblem), _PRESOLVE_SLICES)
    subproblem.raise_bound(compute_mycielski_bound(subproblem.graph))
    yield
    yield from islice(eviction.search_colorings(subproblem), _PRESOLVE_SLICES)


def _search_locally(subproblem: Subproblem) -> Iterator[None]:
    tabu_col, partial_col = tabu.search_colorings, partial(tabu.search_colorings, partial=True)
    shares: dict[Search, float] = {eviction.search_colorings: 4, tabu_col: 2, partial_col: 2, tabu.search_near_bound: 1}
    return _share_time(subproblem, shares)


def _share_time(subproblem: Subproblem, shares: dict[Search, float]) -> Iterator[None]:
    """Divide CPU time among the searches by `shares`. The libraries' work counts are a poor measure of their time."""
    slices, spent_s = {search: search(subproblem) for search in shares}, dict.fromkeys(shares, 0.0)
    # SAT is charged its encoding time in advance, so that the searches without setup run first.
    spent_s[sat.search_incrementally] = _SECONDS_PER_CLAUSE * sat.estimate_clause_count(subproblem)
    while slices:
        search, started_s = min(slices, key=lambda search: spent_s[search] / shares[search]), time.process_time()
        if next(slices[search], StopIteration) is StopIteration:
            del slices[search]
        spent_s[search] += time.process_time() - started_s
        yield
