import itertools
import json
import math
from collections import Counter

import numpy as np
import pytest

from problems.errors import InputError
from training.generators.game import GENERATORS, THESIS_DISTRIBUTIONS, functions, graphical, graphs, local_effect
from training.generators.game.shape import Shape

BY_NAME = {generator.name: generator for generator in GENERATORS}
TWO_PLAYERS = {"LocationGame", "WarOfAttrition", "RandomZeroSum", "SymmetricContest", "ColonelBlotto"}
TRAINING = [generator for generator in GENERATORS if generator.for_training]
for_each_generator = pytest.mark.parametrize("generator", TRAINING, ids=lambda generator: generator.name)
for_each_seed = pytest.mark.parametrize("seed", range(4))


def build_game(name, players=2, actions=4, seed=0, **parameters):
    return BY_NAME[name].build_instance(seed, {"players": players, "actions": actions, **parameters})


def to_tensor(game):
    """[player, first player's action, second player's action, ...]"""
    return game.payoffs.reshape(-1, *game.action_counts, order="F")


def map_outcomes(payoffs, players, actions):
    """Each profile with its payoffs, the first player's action changing fastest."""
    profiles = (profile[::-1] for profile in itertools.product(range(actions), repeat=players))
    return dict(zip(profiles, payoffs.T.tolist(), strict=True))


def build_outcomes(name, players, actions, seed):
    return map_outcomes(build_game(name, players, actions, seed).payoffs, players, actions)


def has_pure_equilibrium(game):
    best = [payoffs == payoffs.max(axis=player, keepdims=True) for player, payoffs in enumerate(to_tensor(game))]
    return np.all(best, axis=0).any()


def list_edges(adjacent):
    assert (adjacent == adjacent.T).all()
    return {tuple(edge) for edge in np.argwhere(np.triu(adjacent)).tolist()}


def test_thesis_distributions_are_in_the_order_of_its_table():
    assert len(THESIS_DISTRIBUTIONS) == 24
    assert len(BY_NAME) == len(GENERATORS)
    assert [THESIS_DISTRIBUTIONS[number - 1] for number in (1, 6, 13, 18, 24)] == [
        "BertrandOligopoly",
        "CovariantGame",
        "MinimumEffortGame",
        "RandomGame",
        "WarOfAttrition",
    ]


@for_each_generator
def test_sampled_parameters_are_json_scalars_that_the_builder_accepts(generator):
    for seed in range(12):
        parameters = generator.sample_parameters(seed)
        assert {type(value) for value in parameters.values()} <= {int, float}
        assert json.loads(json.dumps(parameters)) == generator.sample_parameters(seed)
        players = min(parameters["players"], 4)
        game = generator.build_instance(seed, parameters | {"players": players, "actions": 2 + seed % 3})
        assert game.action_counts.max() == 2 + seed % 3
        assert game.payoffs.shape == (players, game.action_counts.prod())
        assert game.payoffs.dtype == np.float64
        assert game.payoffs.flags.c_contiguous
        assert np.isfinite(game.payoffs).all()


@for_each_generator
def test_the_seed_determines_the_game(generator):
    players = 2 if generator.name in TWO_PLAYERS else 3
    first, repeated, other = (build_game(generator.name, players, 5, seed).payoffs for seed in (1, 1, 2))
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)


def test_summaries_are_unique():
    assert len({generator.summary for generator in GENERATORS} - {""}) == len(GENERATORS)


def test_sampled_sizes_reach_the_largest():
    samples = [BY_NAME["RandomGame"].sample_parameters(seed) for seed in range(2_000)]
    sizes = {(sample["players"], sample["actions"]) for sample in samples}
    assert sizes >= {(3, 50), (4, 16), (5, 10), (6, 7), (7, 5), (8, 4), (10, 3), (14, 2)}
    assert 400 < max(actions for _, actions in sizes) <= 1_000
    assert np.mean([sample["players"] == 2 for sample in samples]) == pytest.approx(0.55, abs=0.04)
    for option in ("imbalance", "levels"):
        assert np.mean([option in sample for sample in samples]) == pytest.approx(0.15, abs=0.03)


def test_imbalance_spreads_the_action_counts():
    assert sorted(build_game("RandomGame", 3, 12, imbalance=4).action_counts) == [3, 6, 12]


def test_levels_give_integers_and_keep_the_sum_constant():
    payoffs = build_game("RandomZeroSum", 2, 20, levels=5).payoffs
    assert set(payoffs.ravel()) == {0, 1, 2, 3, 4}
    assert set(payoffs.sum(axis=0)) == {4}


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("RandomGame", {"players": 1}),
        ("RandomGame", {"actions": 1}),
        ("RandomGame", {"levels": 1}),
        ("RandomGame", {"imbalance": 0.5}),
        ("DispersionGame", {"imbalance": 2}),
        ("LocationGame", {"players": 3}),
        ("CovariantGame", {"players": 3, "correlation": -0.6}),
        ("CovariantGame", {"correlation": 1.1}),
    ],
)
def test_invalid_parameters_are_rejected(name, parameters):
    with pytest.raises(InputError):
        build_game(name, **parameters)


@pytest.mark.parametrize(
    ("name", "players", "parameters", "expected"),
    [
        ("RandomGame", 2, {}, 0),
        ("RandomZeroSum", 2, {}, -1),
        ("CovariantGame-Zero", 3, {}, 0),
        ("CovariantGame-Pos", 3, {}, 0.9),
        *(("CovariantGame", 2, {"correlation": value}, value) for value in (-1, -0.5, 1)),
        *(("CovariantGame", 4, {"correlation": value}, value) for value in (-1 / 3, 0.4, 1)),
    ],
)
def test_correlation(name, players, parameters, expected):
    payoffs = build_game(name, players, round(10_000 ** (1 / players)), **parameters).payoffs
    assert np.corrcoef(payoffs)[np.triu_indices(players, 1)] == pytest.approx(expected, abs=0.04)
    assert payoffs.std(axis=1) == pytest.approx(1 if "Covariant" in name else 100 / math.sqrt(3), rel=0.04)


@pytest.mark.parametrize(
    ("name", "players", "parameters"),
    [
        ("RandomZeroSum", 2, {}),
        ("SymmetricContest", 2, {"noise": 0}),
        ("CovariantGame", 2, {"correlation": -1}),
        ("CovariantGame", 4, {"correlation": -1 / 3}),
    ],
)
def test_zero_sum(name, players, parameters):
    assert build_game(name, players, **parameters).payoffs.sum(axis=0) == pytest.approx(0, abs=1e-12)


def test_negative_correlations_favor_both_ends():
    values = np.array([np.corrcoef(build_game("CovariantGame-Neg", 2, 50, seed).payoffs)[0, 1] for seed in range(100)])
    assert values.max() < 0.06
    assert min(np.mean(values < -0.9), np.mean(values > -0.15), np.mean(abs(values + 0.5) < 0.35)) > 0.15


@for_each_seed
def test_dispersion_has_a_common_payoff_that_increases_with_entropy(seed):
    pairs = set()
    for profile, payoffs in build_outcomes("DispersionGame", 5, 3, seed).items():
        entropy = -sum(count / 5 * math.log2(count / 5) for count in Counter(profile).values())
        pairs |= {(round(entropy, 5), payoff) for payoff in payoffs}
    assert len(pairs) == 5  # the partitions of 5 into at most 3 parts
    assert (np.diff(sorted(pairs), axis=0) > 0).all()


@for_each_seed
def test_minimum_effort(seed):
    game = build_outcomes("MinimumEffortGame", 3, 4, seed)
    base = game[0, 0, 0][0]
    cost, gain = base - game[1, 0, 0][0], game[1, 1, 1][0] - game[1, 0, 0][0]
    assert 0 < cost < gain < 100
    for profile, payoffs in game.items():
        assert payoffs == pytest.approx([base + gain * min(profile) - cost * own for own in profile])


@for_each_seed
def test_travelers_dilemma(seed):
    game = build_outcomes("TravelersDilemma", 3, 4, seed)
    reward = game[0, 1, 1][0] - 1
    assert 1 <= reward <= 4
    for profile, payoffs in game.items():
        lowest, second, _ = sorted(profile)
        assert payoffs == pytest.approx([lowest + 1 + reward * (own < second) for own in profile])


@for_each_seed
def test_war_of_attrition(seed):
    game = build_outcomes("WarOfAttrition", 2, 5, seed)
    prizes, costs = (game[1, 0][0], game[0, 1][1]), (-game[1, 2][0], -game[2, 1][1])
    assert 1 <= min(costs) <= max(costs) <= min(prizes)
    for profile, payoffs in game.items():
        for player, (own, other) in enumerate([profile, profile[::-1]]):
            share = 1 if own > other else 0.5 if own == other else 0
            assert payoffs[player] == pytest.approx(share * prizes[player] - costs[player] * min(profile))


def test_location():
    class FixedDraws:
        """Makes the lowest price 3, the travel cost 2, the street 8 long and the shops 1 and 3 from its ends."""

        draws = iter([2, 8, 4, 1])

        def integers(self, low, high):
            return 3

        def uniform(self, low, high):
            return next(self.draws)

        def permutation(self, values):
            return values

    game = BY_NAME["LocationGame"].build(FixedDraws(), players=2, actions=12)
    for (first, second), payoffs in map_outcomes(game.payoffs, 2, 12).items():
        customers = 8 if second - first > 8 else 0 if first - second > 8 else 3 + (second - first) / 4
        assert payoffs == pytest.approx([(first + 3) * customers, (second + 3) * (8 - customers)])


def test_bertrand_oligopoly(monkeypatch):
    monkeypatch.setattr(functions, "draw_decreasing", lambda rng, count, prices: 3 - prices[None])
    monkeypatch.setattr(functions, "SLOWLY_INCREASING", [lambda rng, count, sales: sales[None] ** 2])
    for profile, payoffs in build_outcomes("BertrandOligopoly", 3, 4, 0).items():
        price = min(profile) + 1
        sales = 2_500 * (4 - price) / profile.count(price - 1)
        assert payoffs == pytest.approx([(price * sales - sales**2 / 10_000) * (own + 1 == price) for own in profile])


def test_bertrand_oligopoly_is_finite_with_constant_functions():
    assert all(np.isfinite(build_game("BertrandOligopoly", seed=seed).payoffs).all() for seed in range(80))


@pytest.mark.parametrize("build_payoffs", [local_effect.build_bidirectional, local_effect.build_uniform])
def test_local_effects(build_payoffs, monkeypatch):
    values = np.random.default_rng(0).random((8, 4))  # [function, players]: the four actions' own come first
    monkeypatch.setattr(functions, "ANY", [lambda rng, count, points: values[:count]])
    payoffs = build_payoffs(np.random.default_rng(0), Shape((4, 4, 4)), graphs.build_star)
    for profile, actual in map_outcomes(payoffs, 3, 4).items():
        for own, payoff in zip(profile, actual, strict=True):
            cost = values[own, profile.count(own)]
            for neighbor in [0] if own else [1, 2, 3]:
                function = 4 + neighbor if build_payoffs is local_effect.build_uniform else 3 + max(own, neighbor)
                cost += values[function, profile.count(neighbor)]
            assert payoff == pytest.approx(-cost)


def test_edges_of_a_large_graph_share_functions(monkeypatch):
    monkeypatch.setattr(local_effect, "_MAX_FUNCTIONS", 10)
    assert has_pure_equilibrium(build_game("BidirectionalLEG-CG", 2, 12))


@pytest.mark.parametrize(
    ("name", "players"), [("BidirectionalLEG-RG", 4), ("UniformLEG-CG", 4), ("SymmetricContest", 2)]
)
@for_each_seed
def test_symmetry_is_exact(name, players, seed):
    game = build_outcomes(name, players, 4, seed)
    for profile, payoffs in game.items():
        assert game[profile[1:] + profile[:1]] == payoffs[1:] + payoffs[:1]


@pytest.mark.parametrize(
    ("name", "players"),
    [
        ("DispersionGame", 4),
        ("MinimumEffortGame", 4),
        ("UniformLEG-CG", 4),
        ("BidirectionalLEG-CG", 2),
        ("BidirectionalLEG-RG", 2),
        ("BidirectionalLEG-SG", 2),
    ],
)
def test_potential_games_have_a_pure_equilibrium(name, players):
    assert all(has_pure_equilibrium(build_game(name, players, 5, seed)) for seed in range(10))


@pytest.mark.parametrize("name", ["RandomZeroSum", "SymmetricContest", "ColonelBlotto", "PolymatrixGame-Neg"])
def test_opposed_games_rarely_have_a_pure_equilibrium(name):
    assert sum(has_pure_equilibrium(build_game(name, 2, 40, seed)) for seed in range(20)) <= 3


def test_colonel_blotto_has_many_ties_and_is_only_sometimes_zero_sum():
    games = [build_game("ColonelBlotto", 2, 50, seed).payoffs for seed in range(12)]
    assert max(np.unique(payoffs[0]).size for payoffs in games) < 50
    assert {payoffs.sum(axis=0).any() for payoffs in games} == {False, True}


@pytest.mark.parametrize(
    "build_payoffs", [graphical.build_graphical, graphical.build_polymatrix, graphical.build_opposed_polymatrix]
)
@pytest.mark.parametrize(
    "graph",
    [graphs.build_complete, graphs.build_star, graphs.build_road, graphs.build_random, graphs.build_small_world],
)
def test_exactly_the_neighbors_affect_a_player(build_payoffs, graph):
    adjacent = graph(np.random.default_rng(0), 6)
    payoffs = build_payoffs(np.random.default_rng(0), Shape((2,) * 6), lambda rng, nodes: adjacent)
    for player, own in enumerate(payoffs.reshape((6,) + (2,) * 6, order="F")):
        for other in set(range(6)) - {player}:
            assert np.diff(own, axis=other).any() == adjacent[player, other]


@pytest.mark.parametrize(("name", "additive"), [("PolymatrixGame-CG", True), ("GraphicalGame-SW", False)])
def test_only_polymatrix_payoffs_add_up_over_opponents(name, additive):
    interaction = np.diff(np.diff(to_tensor(build_game(name, 3))[0], axis=1), axis=2)
    assert np.allclose(interaction, 0) == additive


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (graphs.build_complete, set(itertools.combinations(range(5), 2))),
        (graphs.build_star, {(0, 1), (0, 2), (0, 3), (0, 4)}),
        (graphs.build_road, {(0, 1), (2, 3), (0, 2), (1, 3), (2, 4)}),
    ],
)
def test_fixed_graphs(graph, expected):
    assert list_edges(graph(np.random.default_rng(0), 5)) == expected


@pytest.mark.parametrize(
    ("graph", "nodes", "counts"),
    [
        (graphs.build_random, 4, {1, 2, 3, 4, 5, 6}),
        (graphs.build_small_world, 8, {8, 16, 24}),
        (graphs.build_small_world, 2, {1}),
    ],
)
def test_edge_counts_of_random_graphs(graph, nodes, counts):
    rng = np.random.default_rng(0)
    assert {len(list_edges(graph(rng, nodes))) for _ in range(50)} == counts


@pytest.mark.parametrize("function_class", functions.ANY)
def test_functions_are_finite_on_a_wide_domain(function_class):
    values = function_class(np.random.default_rng(0), 50, np.arange(1_001.0))
    assert values.shape == (50, 1_001)
    assert np.isfinite(values).all()


@pytest.mark.parametrize(
    ("function_class", "sign"), [*((member, 1) for member in functions.INCREASING), (functions.draw_decreasing, -1)]
)
def test_monotone_functions(function_class, sign):
    assert (sign * np.diff(function_class(np.random.default_rng(0), 100, np.arange(7.0))) >= -1e-9).all()


def test_concave_tables_have_nonpositive_second_differences():
    values = functions.draw_concave_table(np.random.default_rng(0), 100, np.arange(7.0))
    # Cells are not exactly a point apart, which shows where there are few.
    assert np.mean(np.diff(values, 2) < 0.01 * np.ptp(values, axis=1, keepdims=True)) > 0.98


def test_points_in_one_cell_of_a_table_share_a_value():
    values = functions.draw_table(np.random.default_rng(0), 20, np.array([0, 1e-5, 1]))
    assert (values[:, 0] == values[:, 1]).all()
    assert (values[:, 0] != values[:, 2]).all()
