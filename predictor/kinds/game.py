"""A Nash equilibrium of a normal-form game."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NotRequired

from typing_extensions import TypedDict

from predictor.kinds.declaration import Block, Declaration, NumberRange, Option, Table
from predictor.kinds.shared_options import DECIMAL

if TYPE_CHECKING:
    from predictor.kinds.kind import AnyKind
    from problems.game.game import Game

_EPSILON = Option(
    "epsilon",
    "Games: the largest regret that counts as solved, 1e-6 by default.",
    label="Largest regret",
    number_range=NumberRange(1e-10, 1),
    affects_parsing=False,
)
_EQUILIBRIA = Option(
    "equilibria",
    "Two-player games: find one equilibrium (the default), all extreme equilibria, or one of maximum welfare.",
    label="Equilibria",
    choices={"one": "Any one", "all": "All extreme equilibria", "max_welfare": "Highest sum of payoffs"},
    affects_parsing=False,
)


class GameProfile(TypedDict):
    strategies: list[list[float]]
    payoffs: list[float]
    regret: float
    max_gain: float


class GameSolution(GameProfile):
    players: NotRequired[list[str]]
    actions: NotRequired[list[list[str]]]
    complete: NotRequired[bool]
    equilibria: NotRequired[list[GameProfile]]


def format_solution(solution: GameSolution) -> Iterator[Block]:
    equilibria = solution.get("equilibria", [])
    for number, profile in enumerate(equilibria or [solution], 1):
        if equilibria:
            yield f"Equilibrium {number} of {len(equilibria)}"
        yield from _format_profile(solution, profile)
    if "complete" in solution:
        yield "The enumeration finished." if solution["complete"] else "The enumeration did not finish."


def _format_profile(solution: GameSolution, profile: GameProfile) -> Iterator[Block]:
    rows: list[list[object]] = []
    for player, strategy in enumerate(profile["strategies"]):
        name = solution["players"][player] if "players" in solution else ""
        actions = solution["actions"][player] if "actions" in solution else [""] * len(strategy)
        rows += (
            [name or player + 1, profile["payoffs"][player], action or f"action {number}", probability]
            for number, (action, probability) in enumerate(zip(actions, strategy, strict=True), 1)
            if probability > 0
        )
    yield Table(["player", "payoff", "plays", "probability"], rows)
    yield f"Regret: {profile['regret']:.2g} of a player's payoff scale"
    if "max_gain" in profile:  # an older server omits it
        yield f"Largest gain from deviating: {profile['max_gain']:.2g} in payoff units"


def _get_forecast_warning(game: "Game") -> str | None:
    from problems.game.game import MAX_REGRET

    if game.epsilon != MAX_REGRET:
        return f"the solvers are forecast for a regret of {MAX_REGRET:g}, not for epsilon={game.epsilon:g}"
    return None


def build_kind() -> "AnyKind":
    from features.game import BASELINE_FEATURES, FEATURE_GROUPS
    from predictor.kinds.kind import Kind
    from problems.game.answer import accept_answer, describe_answer
    from problems.game.game import get_enumeration_reason
    from problems.game.nfg_writer import write_nfg
    from problems.game.reader import EXAMPLES, is_game, read_game
    from problems.game.solution import read_solution
    from problems.game.writers import FORMATS
    from solvers.game import SOLVERS

    return Kind(
        name=DECLARATION.name,
        json_key="payoffs",
        has_header=is_game,
        read=read_game,
        write=write_nfg,
        size_feature="payoffs",
        summary_keys=("regret",),
        read_solution=read_solution,
        feature_groups=FEATURE_GROUPS,
        baseline_features=BASELINE_FEATURES,
        solvers=SOLVERS,
        time_shares={
            "enumeration": 1,
            "tracing": 1,
            "weighting": 1,
            "regret-matching": 1,
            "lemke-howson": 0.2,
            "symmetric": 0.3,
            "lp": 0.2,
            "logit": 0.04,
            "descent": 0.03,
            "newton": 0.01,
            "govindan-wilson": 0.004,
        },
        accept=accept_answer,
        describe=describe_answer,
        examples=EXAMPLES,
        get_forecast_warning=_get_forecast_warning,
        get_unwritable_reason=get_enumeration_reason,
        formats=FORMATS,
    )


DECLARATION = Declaration(
    name="game",
    title="Game",
    format_names="Gambit .nfg, GAMUT, CSV, .xlsx, JSON",
    related_names=("nfg", "gambit", "gamut", "nash"),
    options=(DECIMAL, _EPSILON, _EQUILIBRIA),
    solve_columns={"regret": 8, "max_gain": 15},
    solution_schema=GameSolution,
    format_solution=format_solution,
    build_kind=build_kind,
)
