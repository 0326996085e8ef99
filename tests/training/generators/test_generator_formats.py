import numpy as np
import pytest

from predictor.kinds.registry import KINDS
from problems.game.reader import read_game
from problems.sat.reader import read_formula
from training.generators.request import Request


def round_trip(kind, instance, name):
    return KINDS[kind].read(KINDS[kind].formats[name].write(instance), {}, lambda note: None)


@pytest.mark.parametrize("name", KINDS["game"].formats)
@pytest.mark.parametrize(
    "game",
    [
        Request("game", "RandomGame", (), ["action_counts=2x3x4"]),
        Request("game", "RandomGame", (), ["action_counts=3x1", "int_payoffs=true"]),
        Request("game", "ArmsRace", (), ["actions=3", "lowest_level=600", "cost=ExpFunction,alpha=1"]),
        Request("game", "CongestionGame", (), ["facilities=1"]),
        b'{"payoffs": [[["100000000000000000001", "100000000000000000002"]], [[1e-7, 10.0]]]}',
    ],
)
def test_games_round_trip(game, name):
    game = read_game(game, {}, print) if isinstance(game, bytes) else game.build_instance(0)[1]
    actual = round_trip("game", game, name)
    assert (actual.action_counts.tolist(), actual.offsets) == (game.action_counts.tolist(), game.offsets)
    assert np.array_equal(actual.payoffs, game.payoffs)


@pytest.mark.parametrize("name", KINDS["game"].formats)
def test_integer_payoffs_have_no_decimal_point(name):
    _, game = Request("game", "RandomZeroSum", (), ["actions=3", "int_payoffs=true"]).build_instance(0)
    assert b"." not in KINDS["game"].formats[name].write(game)


@pytest.mark.parametrize("name", KINDS["sat"].formats)
@pytest.mark.parametrize("text", [b"p cnf 31 3\n10 -20 0\n0\n30 0\n", b"p cnf 2 2\n0\n0\n", b"p cnf 3 0\n"])
def test_formulas_round_trip(text, name):
    formula = read_formula(text, {}, print)
    actual = round_trip("sat", formula, name)
    assert (actual.uploaded.tolist(), actual.declared_variables) == (
        formula.uploaded.tolist(),
        formula.declared_variables,
    )


def canonicalize_auction(auction):
    """The prices, and each good as the bids that hold it."""
    bundles = np.split(auction.bundles.items, auction.bundles.offsets[1:-1])
    holders = [[bid for bid, goods in enumerate(bundles) if good in goods] for good in range(auction.good_count)]
    return list(map(auction.format_amount, auction.prices)), sorted(holders)


@pytest.mark.parametrize("name", KINDS["wdp"].formats)
@pytest.mark.parametrize("generator", [["regions"], ["L3", "size=1"], ["L5", "size_deviation=9", "price_deviation=20"]])
def test_auctions_round_trip(generator, name):
    _, auction = Request("wdp", generator[0], (), ["goods=25", "bids=20", *generator[1:]]).build_instance(0)
    assert canonicalize_auction(round_trip("wdp", auction, name)) == canonicalize_auction(auction)


def test_a_cats_header_counts_dummy_goods_separately():
    _, auction = Request("wdp", "scheduling", (), ["goods=20", "bids=200"], defaults=True).build_instance(0)
    header = KINDS["wdp"].formats["cats"].write(auction).split()[:6]
    assert header == f"goods 20 bids {len(auction.prices)} dummy {auction.good_count - 20}".encode().split()
    assert auction.good_count > 20
