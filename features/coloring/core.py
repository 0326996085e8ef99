"""Feature groups that measure the *core*: the largest component still unsolved after reduction and earlier probes."""

import math
from collections.abc import Callable, Sequence

from features.group import FeatureGroup, Measurement
from problems.coloring.answer import Coloring
from problems.coloring.graph import Graph
from solvers.coloring.state import get_state
from solvers.coloring.subproblem import Subproblem


def create_core_group(
    name: str,
    names: tuple[str, ...],
    measure_core: Callable[[Subproblem], Sequence[float]],
    is_affordable: Callable[[Subproblem], bool] = lambda core: True,
    is_probe: bool = True,
) -> FeatureGroup[Graph, Coloring]:
    def measure(graph: Graph) -> Measurement[Coloring]:
        state = get_state(graph)
        before, subproblems = state.get_coloring(), state.list_open_subproblems()
        # The first access to `clique` raises the lower bound, which may close the subproblem.
        is_open = subproblems and subproblems[-1].clique.size and subproblems[-1].is_open
        is_measurable = is_open and is_affordable(subproblems[-1])
        values = measure_core(subproblems[-1]) if is_measurable else [math.nan] * len(names)
        after = state.get_coloring()
        # Validating an answer costs a pass over the edges, so only improvements are reported.
        is_improved = after.proven or after.colors is not before.colors or after.lower_bound > before.lower_bound
        return Measurement(values, after if is_improved else None)

    return FeatureGroup(name, names, measure, is_probe=is_probe)
