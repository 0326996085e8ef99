"""The LP relaxation, then annealing and the first nodes of the LP branch-and-bound."""

import math

import numpy as np

from features.group import Measurement
from problems.wdp.answer import AuctionAnswer
from problems.wdp.auction import Auction
from problems.wdp.packing import Packing
from solvers.wdp.annealing import allocate_greedily, run_annealing
from solvers.wdp.incumbent import Incumbent
from solvers.wdp.lp_tree import DEPTH, NODES, create_lp_search, create_tree, get_mean_gains
from solvers.wdp.relaxation import MAX_ROWS, Relaxation
from solvers.wdp.state import get_solver_state

NAMES = (
    # The norms of the integer slacks, min(x, 1 - x), the first two divided by the number of bids (thesis 3.4).
    "lp_slack_l1",
    "lp_slack_l2",
    "lp_slack_max",
    "lp_solved",
    "lp_work",
    "lp_fractional_bids",
    "lp_winners",
    "lp_greedy_gap",
    "annealed_gap",
    "annealed_gap_in_winners",
    "surviving_bids",
    "tree_nodes",
    "tree_depth",
    "tree_gap_in_losing_falls",
    "tree_gap_in_winning_falls",
    "tree_log_nodes",
    "tree_log_work",
)

_MAX_COMPONENTS = 50
_LP_WORK_RANGE = (60_000_000, 300_000_000)
_LP_WORK_PER_CELL = 280  # per cell of the goods-by-bids matrix
_SHORT_LP_WORK = 5_000_000  # if the optimum is known, or the LP is too large to solve within any budget
_MAX_BIDS = 40_000
_MIN_TREE_WORK = 12_000_000


def measure_lp_probe(auction: Auction) -> Measurement[AuctionAnswer]:
    """The features describe the largest open component. Smaller ones are probed too, which may solve the auction."""
    state = get_solver_state(auction)
    components = state.get_open_components()[-_MAX_COMPONENTS:] or state.components[-1:]
    bid_count = sum(packing.bid_count for packing, _ in components)
    features: dict[str, float] = {} if components else dict.fromkeys(NAMES[:3], 0.0)
    for packing, incumbent in components:
        budget = int(np.clip(_LP_WORK_PER_CELL * packing.good_count * packing.bid_count, *_LP_WORK_RANGE))
        is_short = incumbent.is_optimal or packing.bid_count > _MAX_BIDS
        budget = _SHORT_LP_WORK if is_short else budget * packing.bid_count // bid_count
        features = _probe_component(packing, incumbent, budget) if packing.good_count <= MAX_ROWS else {}
    return Measurement([features.get(name, math.nan) for name in NAMES], state.build_allocation())


def _probe_component(packing: Packing, incumbent: Incumbent, budget: int) -> dict[str, float]:
    relaxation = Relaxation(packing, incumbent, budget)
    bound, slacks = relaxation.bound, np.minimum(relaxation.lp_values, 1 - relaxation.lp_values).round(9)
    features = {
        "lp_solved": float(relaxation.is_solved),
        "lp_work": relaxation.work,
        "lp_greedy_gap": 1 - int(packing.weights[allocate_greedily(packing)].sum()) / bound,
    }
    if relaxation.is_solved:
        features |= {
            "lp_slack_l1": slacks.mean(),
            "lp_slack_l2": math.sqrt((slacks**2).mean()),
            "lp_slack_max": slacks.max(),
            "lp_fractional_bids": int(np.count_nonzero(slacks)),
            "lp_winners": relaxation.lp_values.sum(),
        }
    if not incumbent.is_optimal:
        run_annealing(packing, incumbent, min(budget // 10, relaxation.work // 3), relaxation.good_prices)
        relaxation.check_optimality()
    if relaxation.is_solved and not incumbent.is_optimal:
        features |= _probe_tree(relaxation, incumbent, min(budget // 4, max(_MIN_TREE_WORK, relaxation.work)))
    gap = max(0.0, 1 - float(incumbent.revenue * packing.scale) / bound)
    return features | {
        "annealed_gap": gap,
        "annealed_gap_in_winners": gap * incumbent.winners.size,
        "surviving_bids": relaxation.find_unfixed_bids().size,
    }


def _probe_tree(relaxation: Relaxation, incumbent: Incumbent, budget: int) -> dict[str, float]:
    tree = create_tree(relaxation)
    create_lp_search(relaxation, tree).advance(incumbent, budget)
    gap = max(1, relaxation.bound - incumbent.get_target(relaxation.packing))
    down_depth, up_depth = (gap / max(gain, 1e-3 * gap) for gain in get_mean_gains(tree))
    log_nodes, node_count = _estimate_log_tree_size(down_depth, up_depth), max(1, int(tree.counters[NODES]))
    return {
        "tree_nodes": node_count,
        "tree_depth": tree.counters[DEPTH],
        "tree_gap_in_losing_falls": down_depth,
        "tree_gap_in_winning_falls": up_depth,
        "tree_log_nodes": log_nodes,
        "tree_log_work": log_nodes + math.log10(max(1, relaxation.lp.work[0]) / node_count),
    }


def _estimate_log_tree_size(down_depth: float, up_depth: float) -> float:
    """log10 nodes, if `down_depth` down or `up_depth` up branches close the gap (Le Bodic and Nemhauser 2017)."""
    low, high = 0.0, max(down_depth, up_depth)
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if 10 ** (-middle / down_depth) + 10 ** (-middle / up_depth) > 1 else (low, middle)
    return low
