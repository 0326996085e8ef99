"""Solvers for graph coloring."""

from collections.abc import Callable

from problems.coloring.answer import Coloring
from problems.coloring.graph import Graph
from solvers.coloring import strategies
from solvers.coloring.state import get_state
from solvers.coloring.subproblem import Search
from solvers.solver import Solver


def _wrap_search(search: Search) -> Callable[[Graph, Callable[[Coloring], None]], None]:
    return lambda graph, report: get_state(graph).run_search(search, report)


# Collection runs them in this order, and caps a run once another solver has been much faster.
SOLVERS: tuple[Solver[Graph, Coloring], ...] = (
    Solver("blend", "1", _wrap_search(strategies.run_blend)),
    Solver("sat", "1", _wrap_search(strategies.run_sat)),
    Solver("dsatur", "1", _wrap_search(strategies.run_dsatur), short_runs_only=True),
    Solver("tabu", "1", _wrap_search(strategies.run_tabu), is_complete=False),
    Solver("fractional", "1", _wrap_search(strategies.run_fractional), is_complete=False),
)
