"""Each class of games by its defining property, on every generator that claims it."""

import itertools

import numpy as np
import pytest

from problems.errors import InputError
from training.generators.registry import GENERATORS
from training.generators.request import Request, list_class_names


def is_zero(values, payoffs):
    return abs(values).max(initial=0) <= 1e-12 * abs(payoffs).max()


def compute_cross_differences(table, one, other):
    return np.diff(np.diff(table, axis=one), axis=other)


def list_player_pairs(payoffs):
    return itertools.permutations(range(len(payoffs)), 2)


def is_symmetric(payoffs):
    return all(
        np.array_equal(payoffs[one], payoffs[other].swapaxes(one, other)) for one, other in list_player_pairs(payoffs)
    )


def has_potential(payoffs):
    """Monderer and Shapley's test: around each cycle of four deviations, the gains add up to zero."""
    return all(
        is_zero(compute_cross_differences(payoffs[a] - payoffs[b], a, b), payoffs)
        for a, b in list_player_pairs(payoffs)
    )


def is_supermodular(payoffs):
    return all(
        is_zero(np.minimum(compute_cross_differences(payoffs[a], a, b), 0), payoffs)
        for a, b in list_player_pairs(payoffs)
    )


def has_pure_equilibrium(payoffs):
    gains = [own.max(axis=player, keepdims=True) - own for player, own in enumerate(payoffs)]
    return is_zero(np.max(gains, axis=0).min(), payoffs)


def has_dominant_strategies(payoffs):
    best = [own == own.max(axis=player, keepdims=True) for player, own in enumerate(payoffs)]
    return all(
        np.count_nonzero(is_best.swapaxes(0, p).reshape(is_best.shape[p], -1).any(axis=1)) == 1
        for p, is_best in enumerate(best)
    )


def has_unique_equilibrium(payoffs):
    """By dominance, or else by trying all supports of one size in a two-player game."""

    def has_supporting_strategy(table, own, other):
        system = np.block([[table[np.ix_(own, other)], -np.ones((len(own), 1))], [np.ones(len(own)), 0]])
        if np.linalg.matrix_rank(system) < len(system):
            return False
        *mix, value = np.linalg.inv(system)[:, -1]
        return min(mix) > 1e-9 and (table[:, other] @ mix).max() <= value + 1e-9

    if has_dominant_strategies(payoffs):
        return True
    first, second = payoffs
    sizes = range(1, len(first) + 1)
    supports = [
        pair for size in sizes for pair in itertools.product(itertools.combinations(range(len(first)), size), repeat=2)
    ]
    return (
        sum(has_supporting_strategy(first, a, b) and has_supporting_strategy(second.T, b, a) for a, b in supports) == 1
    )


PROPERTIES = {
    "2x2": lambda payoffs: payoffs.shape == (2, 2, 2),
    "common-payoff": lambda payoffs: (payoffs == payoffs[0]).all(),
    "constant-sum": lambda payoffs: is_zero(np.ptp(payoffs.sum(axis=0)), payoffs),
    "dominant-strategy": has_dominant_strategies,
    "potential": has_potential,
    "pure-equilibrium": has_pure_equilibrium,
    "supermodular": is_supermodular,
    "symmetric": is_symmetric,
    "two-action": lambda payoffs: set(payoffs.shape[1:]) == {2},
    "two-player": lambda payoffs: len(payoffs) == 2,
    "unique-equilibrium": has_unique_equilibrium,
    "zero-sum": lambda payoffs: not payoffs.sum(axis=0).any(),
}


def build_tensor(request, seed):
    _, game = request.build_instance(seed)
    return game.payoffs.reshape(-1, *game.action_counts, order="F")


@pytest.mark.parametrize("name", list_class_names("game"))
def test_members_have_the_property(name):
    for generator in Request("game", classes=[name]).list_members():
        free = {size for size in ("players", "actions") if size in generator.signature} - generator.classes[name].keys()
        for seed in range(1 if name in ("2x2", "two-action", "two-player") else 4):
            sizes = {"players": 2 + seed % 3, "actions": 2 + (seed + 1) % 4}
            adjustable = {size for size in free if generator.signature[size].bounds[1] in (None, 64)}
            if generator.name in ("CoordinationGame", "CollaborationGame"):
                adjustable = set()
            request = Request("game", generator.name, [name], [f"{size}={sizes[size]}" for size in adjustable])
            assert PROPERTIES[name](build_tensor(request, seed)), (generator.name, seed)


@pytest.mark.parametrize("name", PROPERTIES)
def test_some_random_game_lacks_the_property(name):
    sizes = ["players=3", "actions=3"] if name == "two-player" else ["players=2", "actions=3"]
    assert not all(PROPERTIES[name](build_tensor(Request("game", "RandomGame", (), sizes), seed)) for seed in range(20))


def test_an_intersection_draws_from_all_its_generators():
    request = Request("game", classes=["Symmetric", "ZERO_SUM"], assignments=["actions=3"])
    assert {request.build_instance(seed)[0].generator for seed in range(12)} == {
        "RockPaperScissors",
        "SymmetricContest",
    }
    assert all(
        PROPERTIES[name](build_tensor(request, seed)) for seed in range(12) for name in ("symmetric", "zero-sum")
    )


def test_selection_by_class_keeps_fixed_sizes_and_excludes_presets():
    request = Request("game", classes=["potential"], assignments=["players=3", "actions=4"])
    for seed in range(20):
        recipe, game = request.build_instance(seed)
        assert game.action_counts.tolist() == [4, 4, 4]
        assert not GENERATORS["game"][recipe.generator].is_preset


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (Request("game", classes=["zero-sum", "common-payoff"]), "no generator is in all the classes"),
        (Request("game", classes=["zero-sum"], assignments=["players=3"]), "accepts these parameters.*must be 2"),
        (Request("game", "RandomGame", ["symmetric"]), "not in the class symmetric"),
        (Request("game", "UniformLEG", ["potential"], ["graph=StarGraph"]), "only with graph=CompleteGraph"),
        (Request("game", classes=["fair"]), "no class 'fair' for game; there are 2x2"),
    ],
)
def test_requests_with_no_candidate_are_rejected(request_, message):
    with pytest.raises(InputError, match=message):
        request_.build_instance(0)
