"""Solvers that find a Nash equilibrium."""

from collections.abc import Callable

from problems.game.answer import Profile, evaluate_mix
from problems.game.game import Game, get_enumeration_reason
from solvers.game import (
    descent,
    enumeration,
    govindan_wilson,
    lemke_howson,
    logit,
    newton,
    pure,
    regret_matching,
    simplex,
    simplicial,
    support_pairs,
    support_tree,
    tracing,
    weighting,
)
from solvers.game.core import Search, get_core
from solvers.game.outliers import search_with_outliers
from solvers.game.tables import MAX_DENSE_ACTIONS, make_uniform_mix
from solvers.solver import Solver


def _require_two_players(game: Game) -> str | None:
    return None if game.player_count == 2 else f"it is for two players, and the game has {game.player_count}"


def _require_constant_sum(game: Game) -> str | None:
    if reason := _require_two_players(game):
        return reason
    return None if simplex.is_constant_sum(get_core(game).full_tables) else "it is not constant-sum"


def _require_symmetric(game: Game) -> str | None:
    if reason := _require_two_players(game):
        return reason
    return None if tracing.is_symmetric(get_core(game).tables) else "it is not symmetric"


def _require_dense_size(game: Game) -> str | None:
    action_count = get_core(game).tables.starts[-1]
    return None if action_count <= MAX_DENSE_ACTIONS else f"over {MAX_DENSE_ACTIONS:,} of its actions are undominated"


def _require_enumeration(game: Game) -> str | None:
    return "it needs the option equilibria=all or equilibria=max_welfare" if game.equilibria == "one" else None


def make_search_solver(
    name: str,
    version: str,
    search: Search,
    get_unsupported_reason: Callable[[Game], str | None] = lambda game: None,
    complete: bool = True,
) -> Solver[Game, Profile]:
    def solve(game: Game, report: Callable[[Profile], None]) -> None:
        core = get_core(game)
        if game.has_outliers:
            profiles = search_with_outliers(game, map(core.lift_mix, search(core.tables)))
        else:
            profiles = core.select_improvements(search(core.tables), game.epsilon)
        for profile in profiles:
            report(profile)

    return Solver(
        name, version, solve, complete, lambda game: get_enumeration_reason(game) or get_unsupported_reason(game)
    )


def _play_core_uniformly(game: Game, report: Callable[[Profile], None]) -> None:
    core = get_core(game)
    report(evaluate_mix(game, core.lift_mix(make_uniform_mix(core.tables))))


SOLVERS: tuple[Solver[Game, Profile], ...] = (
    make_search_solver("lemke-howson", "1", lemke_howson.search_equilibrium, _require_two_players),
    make_search_solver("symmetric", "1", tracing.search_symmetric, _require_symmetric),
    make_search_solver("tracing", "1", tracing.search_equilibrium, _require_two_players),
    make_search_solver("lp", "1", simplex.search_equilibrium, _require_constant_sum),
    make_search_solver(
        "regret-matching", "1", regret_matching.search_equilibrium, _require_constant_sum, complete=False
    ),
    make_search_solver("weighting", "1", weighting.search_equilibrium, _require_two_players),
    make_search_solver("descent", "1", descent.search_equilibrium, complete=False),
    make_search_solver("newton", "1", newton.search_equilibrium, _require_dense_size, complete=False),
    make_search_solver("logit", "1", logit.search_equilibrium, _require_dense_size),
    make_search_solver("govindan-wilson", "1", govindan_wilson.search_equilibrium, _require_dense_size),
    make_search_solver("simplicial", "1", simplicial.search_equilibrium, _require_dense_size),
    make_search_solver("support-pairs", "1", support_pairs.search_equilibrium, _require_two_players),
    make_search_solver("support-tree", "1", support_tree.search_equilibrium, complete=False),
    Solver("pure", "1", pure.solve_pure, False, get_enumeration_reason),
    Solver("dominance", "1", _play_core_uniformly, False, get_enumeration_reason),
    Solver("enumeration", "1", enumeration.enumerate_equilibria, get_unsupported_reason=_require_enumeration),
)
