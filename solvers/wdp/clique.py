"""Winner determination as a maximum-weight clique among the bids that share no good."""

from functools import partial

import numpy as np

from problems.wdp.packing import Packing
from solvers.clique_search import DEPTH, WORK, CliqueStack, advance_clique_search, create_stack, estimate_search_work
from solvers.randomness import create_rng_state
from solvers.tree_progress import TreePosition, compute_open_fraction
from solvers.wdp.search import Search


def create_clique_search(packing: Packing) -> Search[Packing]:
    packing, stack = _create_sorted_stack(packing)
    return Search(
        packing,
        partial(advance_clique_search, stack),
        stack.clique,
        lambda: int(stack.counters[WORK]),
        lambda _: _get_position(stack),
    )


def _get_position(stack: CliqueStack) -> TreePosition:
    """A node's candidates have equal weight. Those covered by independent sets count as closed."""
    depth = max(1, stack.counters[DEPTH])
    candidates, branches = (np.bitwise_count(sets[:depth]).sum(axis=1) for sets in (stack.candidates, stack.branches))
    return TreePosition(
        "clique", compute_open_fraction(zip((1 / candidates).tolist(), (branches / candidates).tolist(), strict=True))
    )


def estimate_work(packing: Packing, target: int, max_work: int) -> float:
    """The work needed to prove that no allocation reaches `target`, estimated by random dives (Knuth 1975)."""
    return estimate_search_work(_create_sorted_stack(packing)[1], target, max_work, create_rng_state(0))


def _create_sorted_stack(packing: Packing) -> tuple[Packing, CliqueStack]:
    packing = packing.select_bids(np.argsort(packing.weights, kind="stable"))
    bids, max_winner_count = np.bitwise_or.reduce(packing.bid_sets), min(packing.bid_count, packing.good_count)
    return packing, create_stack(packing.conflicts, packing.weights, bids, max_winner_count)
