"""The generators beyond the thesis's distributions, and fixed parameters, against their definitions."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from problems.errors import InputError
from training.generators.game import functions, graph_variants, graphs, local_effect
from training.generators.game.shape import Shape
from training.generators.parameter import bind_variant
from training.generators.registry import GENERATORS
from training.generators.request import Request

for_each_seed = pytest.mark.parametrize("seed", range(3))


def build_tensor(name, seed=0, **fixed):
    """[player, first player's action, second player's action, ...]"""
    _, game = Request("game", name, (), [f"{key}={value}" for key, value in fixed.items()]).build_instance(seed)
    return game.payoffs.reshape(-1, *game.action_counts, order="F")


def list_outcomes(payoffs):
    return [(profile, payoffs[:, *profile].tolist()) for profile in np.ndindex(payoffs.shape[1:])]


def test_all_35_have_gamuts_names():
    names = """ArmsRace BattleOfTheSexes BertrandOligopoly BidirectionalLEG Chicken CollaborationGame CongestionGame
        CoordinationGame CournotDuopoly CovariantGame DispersionGame GrabTheDollar GreedyGame GuessTwoThirdsAve
        HawkAndDove LocationGame MajorityVoting MatchingPennies MinimumEffortGame NPlayerChicken NPlayerPrisonersDilemma
        PolymatrixGame PrisonersDilemma RandomCompoundGame RandomGame RandomGraphicalGame RandomLEG RandomZeroSum
        RockPaperScissors ShapleysGame SimpleInspectionGame TravelersDilemma TwoByTwoGame UniformLEG WarOfAttrition"""
    actual = {name for name, generator in GENERATORS["game"].items() if not generator.is_preset}
    assert actual - {"SymmetricContest", "ColonelBlotto"} == set(names.split())
    assert len(names.split()) == 35


@pytest.mark.parametrize(
    ("name", "first", "sign"),
    [
        ("MatchingPennies", [[1, -1], [-1, 1]], -1),
        ("RockPaperScissors", [[0, 1, -1], [-1, 0, 1], [1, -1, 0]], -1),
        ("ShapleysGame", [[0, 1, 0], [0, 0, 1], [1, 0, 0]], 0),
    ],
)
def test_fixed_games(name, first, sign):
    first = 100 * np.array(first)
    assert np.array_equal(build_tensor(name), [first, -first if sign else first.T])


@pytest.mark.parametrize(
    ("name", "ranks"),
    [("Chicken", [2, 1, 3, 0]), ("HawkAndDove", [2, 0, 3, 1]), ("PrisonersDilemma", [2, 0, 3, 1])],
)
def test_orders_of_payoffs(name, ranks):
    assert {tuple(build_tensor(name, seed)[0].ravel().argsort().argsort()) for seed in range(10)} == {tuple(ranks)}


@pytest.mark.parametrize(("name", "always"), [("PrisonersDilemma", True), ("HawkAndDove", False)])
def test_cooperation_beats_alternating_defection(name, always):
    tables = [build_tensor(name, seed)[0] for seed in range(20)]
    assert all(2 * table[0, 0] > table[0, 1] + table[1, 0] for table in tables) == always


def test_battle_of_the_sexes():
    games = [build_tensor("BattleOfTheSexes", seed) for seed in range(10)]
    for first, second in games:
        assert (first[0, 0], first[1, 1]) == (second[1, 1], second[0, 0])
        assert first[0, 1] == first[1, 0] == second[0, 1] == second[1, 0] < min(first[0, 0], first[1, 1])
    assert {first[0, 0] > first[1, 1] for first, _ in games} == {False, True}


def compute_ranks(game):
    return np.array([np.unique(table, return_inverse=True)[1].reshape(2, 2) + 1 for table in game])


def test_the_78_strict_types_give_each_ordinal_game_once():
    forms = Counter()
    for number in range(1, 79):
        first, second = compute_ranks(build_tensor("TwoByTwoGame", type=number))
        orderings = np.array([first, second]), np.array([second.T, first.T])
        swaps = itertools.product(orderings, ([0, 1], [1, 0]), ([0, 1], [1, 0]))
        forms.update({game[:, rows][:, :, columns].tobytes() for game, rows, columns in swaps})
    assert (len(forms), set(forms.values())) == (24 * 24, {1})


def test_a_type_with_ties():
    assert compute_ranks(build_tensor("TwoByTwoGame", type=82)).tolist() == [[[3, 4], [2, 1]], [[3, 1], [2, 2]]]


@pytest.mark.parametrize(
    ("name", "min_unanimous", "max_other"), [("CoordinationGame", 0, 0), ("CollaborationGame", 100, 99)]
)
def test_unanimous_profiles_pay_more(name, min_unanimous, max_other):
    payoffs = build_tensor(name, players=4)
    assert payoffs.shape == (4,) * 5
    for profile, (payoff, *_) in list_outcomes(payoffs):
        assert min_unanimous <= payoff <= 100 if len(set(profile)) == 1 else -100 <= payoff <= max_other


@pytest.mark.parametrize("players", [2, 4, 5])
def test_majority_voting(players):
    payoffs = build_tensor("MajorityVoting", players=players, actions=3)
    for votes, actual in list_outcomes(payoffs):
        winner = max(range(3), key=votes.count)
        assert actual == payoffs[:, *[winner] * players].tolist()
    assert np.unique(payoffs).size == 3 * players


def test_guess_two_thirds():
    for profile, payoffs in list_outcomes(build_tensor("GuessTwoThirdsAve", players=3, actions=6)):
        errors = [round(abs(own + 1 - (np.mean(profile) + 1) * 2 / 3), 9) for own in profile]
        assert payoffs == [100 * (error == min(errors)) / errors.count(min(errors)) for error in errors]


@for_each_seed
def test_grab_the_dollar(seed):
    payoffs = build_tensor("GrabTheDollar", seed, actions=4)
    (earlier, later), tie = payoffs[:, 0, 1], payoffs[0, 0, 0]
    assert earlier > later > tie
    for (own, other), (payoff, _) in list_outcomes(payoffs):
        assert payoff == (earlier if own < other else later if own > other else tie)


def test_cournot_duopoly():
    costs = {"first_cost": "ExpFunction,alpha=0.5,beta=1", "second_cost": "LogFunction,alpha=2,beta=3"}
    for (a, b), payoffs in list_outcomes(
        build_tensor("CournotDuopoly", actions=4, price="LogFunction,alpha=5,beta=7", **costs)
    ):
        price = 5 * math.log(a + b + 2) + 7
        expected = (a + 1) * price - math.exp((a + 1) / 2) - 1, (b + 1) * price - 2 * math.log(b + 1) - 3
        assert payoffs == pytest.approx(expected)


def test_arms_race():
    fixed = {"lowest_level": 10, "benefit": "LogFunction,alpha=3,beta=0", "cost": "ExpFunction,alpha=0.1,beta=2"}
    for (own, other), (payoff, _) in list_outcomes(build_tensor("ArmsRace", actions=4, **fixed)):
        assert payoff == pytest.approx(3 * math.log(own - other + 5) - math.exp((10 + own) / 10) - 2)


def test_n_player_chicken():
    for profile, payoffs in list_outcomes(build_tensor("NPlayerChicken", players=4, cutoff=3, cost=2, prize=7)):
        assert payoffs == [7 * (profile.count(0) >= 3) - 2 * (own == 0) for own in profile]


def test_n_player_prisoners_dilemma():
    for profile, payoffs in list_outcomes(
        build_tensor("NPlayerPrisonersDilemma", players=4, benefit=5, cooperating=1, defecting=3)
    ):
        assert payoffs == [5 * (profile.count(0) - (own == 0)) + (3 if own else 1) for own in profile]


@pytest.mark.parametrize("fixed", [{}, {"benefit": 3}, {"cooperating": 1e6}, {"defecting": 0.5}])
@for_each_seed
def test_sampled_dilemmas_are_dilemmas(fixed, seed):
    (reward, sucker), (temptation, punishment) = build_tensor("NPlayerPrisonersDilemma", seed, players=2, **fixed)[0]
    assert temptation > reward > punishment > sucker


def test_compound_game():
    payoffs = build_tensor("RandomCompoundGame", players=4)
    table = [[payoffs[0, own, *[other] * 3] / 3 for other in (0, 1)] for own in (0, 1)]
    for (own, *others), (payoff, *_) in list_outcomes(payoffs):
        assert payoff == pytest.approx(sum(table[own][other] for other in others))


@pytest.mark.parametrize("shared", [False, True])
def test_congestion_game(shared):
    payoffs = build_tensor("CongestionGame", 1, players=3, facilities=2, shared=shared)

    def get_utility(player, facility, users):
        actions = [facility] * (users - 1) + [1 - facility] * (3 - users)  # the first two actions are single facilities
        return payoffs[player, *actions[:player], facility, *actions[player:]]

    for profile, actual in list_outcomes(payoffs):
        sets = [[{0}, {1}, {0, 1}][action] for action in profile]
        for player, own in enumerate(sets):
            assert actual[player] == pytest.approx(sum(get_utility(player, f, sum(f in s for s in sets)) for f in own))
    assert get_utility(0, 0, 1) >= get_utility(0, 0, 2) >= get_utility(0, 0, 3)
    assert (get_utility(0, 0, 1) == get_utility(1, 0, 1)) == shared


@pytest.mark.parametrize(
    ("name", "fixed", "second_limit", "prize"),
    [("GreedyGame", {}, 4, len), ("SimpleInspectionGame", {"second_most": 3}, 3, lambda chosen: 100)],
)
def test_games_of_sets(name, fixed, second_limit, prize):
    sets = [set(chosen) for size in range(1, 5) for chosen in itertools.combinations(range(4), size)]
    sets.sort(key=lambda chosen: (len(chosen), sum(2**item for item in chosen)))
    expected = [[0 if a & b else prize(b) for b in sets if len(b) <= second_limit] for a in sets if len(a) <= 2]
    assert build_tensor(name, items=4, first_most=2, **fixed)[1].tolist() == expected


def test_random_local_effects_differ_by_direction(monkeypatch):
    values = np.random.default_rng(0).random((7, 4))  # [function, players]: the three actions' own come first
    monkeypatch.setattr(functions, "ANY", [lambda rng, count, points: values[:count]])
    payoffs = local_effect.build_independent(np.random.default_rng(0), Shape((3, 3, 3)), graphs.build_star)
    effects = {(0, 1): 3, (0, 2): 4, (1, 0): 5, (2, 0): 6}
    for profile, actual in list_outcomes(payoffs.reshape((3,) * 4, order="F")):
        for own, payoff in zip(profile, actual, strict=True):
            terms = [values[function, profile.count(by)] for (on, by), function in effects.items() if on == own]
            assert payoff == pytest.approx(-values[own, profile.count(own)] - sum(terms))


@pytest.mark.parametrize("name", ["RandomLEG", "BidirectionalLEG", "UniformLEG"])
def test_local_effects_with_a_fixed_graph_and_function(name):
    payoffs = build_tensor(name, players=3, actions=3, graph="stargraph", function="ExpFunction,alpha=1,beta=0")
    for profile, (payoff, *_) in list_outcomes(payoffs):
        terms = {0, profile[0]} if profile[0] else {0, 1, 2}
        assert payoff == pytest.approx(-sum(math.exp(profile.count(node)) for node in terms))


@pytest.mark.parametrize("name", ["RandomGraphicalGame", "PolymatrixGame"])
def test_a_fixed_graph_joins_the_players(name):
    subgame = {"subgame": "RandomGame"} if name == "PolymatrixGame" else {}
    for player, own in enumerate(build_tensor(name, players=4, actions=2, graph="StarGraph", **subgame)):
        for other in set(range(4)) - {player}:
            assert np.diff(own, axis=other).any() == (0 in (player, other))


def test_polymatrix_transposes_the_second_table_by_default():
    first, second = build_tensor("PolymatrixGame", players=2, actions=3, subgame="RandomZeroSum")
    assert np.array_equal(first, -second.T)
    assert build_tensor("PolymatrixGame", players=3, subgame="RandomZeroSum", transposed=False).sum(
        axis=0
    ) == pytest.approx(0)


@pytest.mark.parametrize("subgame", graph_variants.SUBGAMES)
def test_every_subgame_fits_an_edge(subgame):
    assert np.isfinite(build_tensor("PolymatrixGame", players=3, actions=2, subgame=subgame)).all()


def test_fixed_parameters_of_the_thesis_games():
    assert build_tensor("MinimumEffortGame", players=2, actions=2, base=1, gain=5, cost=2)[0].tolist() == [
        [4, 4],
        [2, 7],
    ]
    assert build_tensor("TravelersDilemma", players=2, actions=2, reward=9)[0].tolist() == [[1, 10], [1, 2]]
    war = build_tensor("WarOfAttrition", actions=2, low_cost=3, high_cost=3, low_prize=10, high_prize=10)
    assert war[0].tolist() == [[5, 0], [10, 2]]
    street = {"lowest_price": 3, "travel_cost": 2, "length": 8, "first_shop": 1, "second_shop": 3}
    assert build_tensor("LocationGame", actions=2, **street)[0].tolist() == [[9, 9.75], [11, 12]]


def test_parameters_of_graphs():
    rng = np.random.default_rng(0)
    assert bind_variant(graphs.CLASSES, "RandomGraph,edges=5")(rng, 7).sum() == 10
    ring = bind_variant(graphs.CLASSES, "SmallWorldGraph,reach=2,rewiring=0")(rng, 7)
    assert np.flatnonzero(ring[0]).tolist() == [1, 2, 5, 6]


def test_parameters_of_functions():
    def evaluate_variant(text):
        return bind_variant(functions.CLASSES, text)(np.random.default_rng(0), 1, np.arange(8.0))[0]

    assert np.diff(evaluate_variant("PolyFunction,degree=2"), 3) == pytest.approx(0, abs=1e-9)
    assert np.unique(evaluate_variant("TableFunction,cells=3")).size == 3
    assert evaluate_variant("IncreasingTableFunction,low=2,high=5")[[0, -1]] == pytest.approx([2, 5])
    assert evaluate_variant("DecreasingWrapper,base=LogFunction,beta=4")[-1] == 4


@pytest.mark.parametrize("name", ["ArmsRace", "RandomGame", "BertrandOligopoly"])
def test_normalization_is_one_map_for_all_players(name):
    plain, mapped = build_tensor(name, actions=5), build_tensor(name, actions=5, min_payoff=0.1, max_payoff=7)
    assert (mapped.min(), mapped.max()) == (0.1, 7)
    assert mapped == pytest.approx(0.1 + 6.9 * ((plain - plain.min()) / np.ptp(plain)))


def test_integer_payoffs_are_scaled_after_normalization_and_keep_a_zero_sum():
    fixed = {"actions": 9, "min_payoff": -1, "max_payoff": 1}
    integers = build_tensor("RandomZeroSum", **fixed, int_payoffs=True, int_mult=50)
    assert np.array_equal(integers, np.round(50 * build_tensor("RandomZeroSum", **fixed)))
    assert not integers.sum(axis=0).any()


def test_listed_action_counts():
    assert build_tensor("RandomGame", action_counts="3x1x5").shape == (3, 3, 1, 5)


@pytest.mark.parametrize(
    ("name", "fixed", "message"),
    [
        ("Chicken", {"players": 3}, "players must be 2, not 3"),
        ("CoordinationGame", {"players": 3, "actions": 4}, "must have 3 actions"),
        ("RandomGame", {"action_counts": "3x4", "players": 3}, "already sets players"),
        ("RandomGame", {"action_counts": "3x"}, "as in 3x4x5"),
        ("RandomGame", {"min_payoff": 0}, "give both"),
        ("RandomGame", {"min_payoff": 1, "max_payoff": 1}, "below max_payoff"),
        ("RandomGame", {"int_mult": 5}, "needs int_payoffs"),
        ("RandomLEG", {"actions": 3, "graph": "RandomGraph,edges=4"}, "at most 3 in a graph"),
        ("RandomLEG", {"graph": "Tree"}, "no graph 'Tree'; there are CompleteGraph"),
        ("RandomLEG", {"function": "PolyFunction,alpha=1"}, "no parameter 'alpha' for PolyFunction"),
        ("ArmsRace", {"lowest_level": 900, "cost": "ExpFunction,alpha=1"}, "too large for floats"),
        ("BertrandOligopoly", {"cost": "LogFunction,alpha=0,beta=-1"}, "not positive"),
        ("WarOfAttrition", {"low_cost": 5, "high_cost": 4}, "low_cost <= high_cost"),
        ("GreedyGame", {"items": 3, "first_most": 4}, "more than the 3 items"),
    ],
)
def test_invalid_game_parameters_are_rejected(name, fixed, message):
    with pytest.raises(InputError, match=message):
        build_tensor(name, **fixed)
