"""A mixed strategy profile, and its verification."""

import math
import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from problems.errors import WrongAnswerError
from problems.game.game import MAX_REGRET, Game, compute_joint_distribution, scale_payoffs
from problems.kernels import Floats

_TOLERANCE = 1e-9
# Floats cannot resolve a gain far below the played payoffs, so the regret's unit is at least this fraction of them.
_MIN_UNIT_FRACTION = 1e-5
_MAX_MAGNITUDE_RATIO = 4  # of payoffs to their range, up to which they are summed without a scaled copy
_MAX_COMPARED_ACTIONS = 16  # those with the largest losses; each costs a pass over the payoffs


@dataclass(frozen=True, eq=False)
class Profile:
    mix: Floats  # the players' probabilities, concatenated
    regret: float  # the largest gain from deviating, relative to that player's payoff range or typical difference
    max_gain: float = math.nan  # the same in payoff units; set by `evaluate_mix`
    epsilon: float = MAX_REGRET
    extremes: tuple["Profile", ...] = ()  # the extreme equilibria that an enumeration has found, or the best of them
    needs_enumeration: bool = False  # True until the enumeration that the option `equilibria` requests has finished

    @property
    def proven(self) -> bool:
        return self.regret <= self.epsilon and not self.needs_enumeration


def accept_answer(game: Game, profile: Profile, best: Profile | None) -> Profile:
    """Recompute the regret on the uploaded payoffs, without solver code, and return the profile of lower regret."""
    if profile.extremes:
        return _accept_extremes(game, profile, best)
    checked = _check_profile(game, profile)
    if best is None and checked.regret > game.epsilon:
        # Uniform play bounds the regret of a timeout. It never counts as the solver's own equilibrium.
        uniform = evaluate_mix(game, np.repeat(1 / game.action_counts, game.action_counts))
        best = None if uniform.proven else uniform
    return best if best is not None and (best.extremes or best.regret <= checked.regret) else checked


def _accept_extremes(game: Game, profile: Profile, best: Profile | None) -> Profile:
    """The profile of the highest welfare stands for the list. A list for `all` extends the previous one."""
    known = best.extremes if best is not None and game.equilibria == "all" else ()
    added = [_check_profile(game, extreme) for extreme in profile.extremes[len(known) :]]
    tolerance = max(game.epsilon, MAX_REGRET)
    if any(extreme.regret > tolerance for extreme in added):
        raise WrongAnswerError("a listed profile is not an equilibrium")
    # Until the enumeration has finished, a probe's equilibrium may be the best.
    is_best_candidate = known or (profile.needs_enumeration and game.equilibria == "max_welfare")
    candidates = [best, *added] if best and is_best_candidate and best.regret <= tolerance else added
    top = max(candidates, key=lambda candidate: compute_welfare(game, candidate.mix))
    return replace(top, extremes=(*known, *added), needs_enumeration=profile.needs_enumeration)


def _check_profile(game: Game, profile: Profile) -> Profile:
    if profile.mix.shape != (game.action_counts.sum(),):
        raise WrongAnswerError("the profile does not give each action one probability")
    strategies = _split_strategies(game, profile.mix)
    if not all(strategy.min() >= 0 and abs(strategy.sum() - 1) <= _TOLERANCE for strategy in strategies):
        raise WrongAnswerError("a strategy is not a probability distribution")
    checked = evaluate_mix(game, profile.mix)
    if checked.regret > profile.regret + _TOLERANCE:
        raise WrongAnswerError(f"the regret is {checked.regret:.3g}, not {profile.regret:.3g}")
    return checked


def compute_welfare(game: Game, mix: Floats) -> float:
    """The mean of the players' expected payoffs, without `game.offsets`. Their sum could overflow."""
    payoffs = game.payoffs @ compute_joint_distribution(_split_strategies(game, mix))
    return float((payoffs / game.player_count).sum())


def evaluate_mix(game: Game, mix: Floats) -> Profile:
    """The profile with its regret and its largest gain on the uploaded payoffs."""
    strategies = _split_strategies(game, mix)
    regrets, gains = zip(
        *(_compute_regret(game, strategies, player) for player in range(game.player_count)), strict=True
    )
    max_gain = min(max(gains), sys.float_info.max)
    return Profile(mix, max(regrets), max_gain, game.epsilon, needs_enumeration=game.equilibria != "one")


def _compute_regret(game: Game, strategies: list[Floats], player: int) -> tuple[float, float]:
    """One player's regret and absolute gain. Payoffs are divided where their difference could overflow."""
    by_action, strategy, outlier_scale = game.view_by_action(player), strategies[player], game.outlier_scales[player]
    if outlier_scale is None:
        low, high = float(by_action.min()), float(by_action.max())
        if 1e-100 < max(-low, high) < min(1e100, _MAX_MAGNITUDE_RATIO * (high - low)):
            values = _compute_values(by_action, strategies, player)
            values = (values - values.max()) / (high - low)
        else:
            values = _compute_values(scale_payoffs(by_action), strategies, player)
        regret = max(0.0, float(values.max() - values @ strategy))
        return regret, regret * (high / 2 - low / 2) * 2
    # Relative to the most probable action, so that a term common to all actions costs no precision.
    values, min_units = _compare_actions(by_action, strategies, player, int(strategy.argmax()))
    gains, unit = (values - values @ strategy).clip(0), outlier_scale / 4
    regret = float((gains / np.maximum(unit, min_units + min_units @ strategy)).max())
    if regret <= game.epsilon < float(gains.max()) / unit:
        # An outlier in one played action must not excuse a gain between two other actions.
        losses = strategy * (values.max() - values)
        for action in np.argsort(-losses)[: min(_MAX_COMPARED_ACTIONS, np.count_nonzero(losses))].tolist():
            advantages, min_units = _compare_actions(by_action, strategies, player, action)
            weight = strategy[action]
            regret = max(regret, float((weight * advantages / np.maximum(unit, weight * min_units)).max()))
    return regret, float(gains.max()) * 4


def _compare_actions(by_action: Floats, strategies: list[Floats], player: int, reference: int) -> tuple[Floats, Floats]:
    """Each action's expected advantage over `reference`, and the minimum unit of that advantage, both divided by 4."""
    differences = by_action / 4
    differences -= differences[:, [reference]]
    advantages = _compute_values(differences, strategies, player)
    return advantages, _MIN_UNIT_FRACTION * _compute_values(np.abs(differences, out=differences), strategies, player)


def describe_answer(game: Game, profile: Profile) -> dict[str, Any]:
    names = {"players": game.player_names, "actions": game.action_names}
    solution = _describe_profile(game, profile) | {key: value for key, value in names.items() if value is not None}
    if game.equilibria != "one":
        solution["complete"] = not profile.needs_enumeration
    if game.equilibria == "all":
        solution["equilibria"] = [_describe_profile(game, extreme) for extreme in profile.extremes]
    return solution


def _describe_profile(game: Game, profile: Profile) -> dict[str, Any]:
    strategies = _split_strategies(game, profile.mix)
    payoffs = game.payoffs @ compute_joint_distribution(strategies) + (game.offsets or 0)
    return {
        "strategies": [strategy.tolist() for strategy in strategies],
        "payoffs": payoffs.tolist(),
        "regret": profile.regret,
        "max_gain": profile.max_gain,
    }


def _split_strategies(game: Game, mix: Floats) -> list[Floats]:
    return np.split(mix, np.cumsum(game.action_counts)[:-1])


def _compute_values(by_action: Floats, strategies: list[Floats], player: int) -> Floats:
    partial_sums = compute_joint_distribution(strategies[player + 1 :]) @ by_action.reshape(len(by_action), -1)
    values: Floats = partial_sums.reshape(by_action.shape[1:]) @ compute_joint_distribution(strategies[:player])
    return values
