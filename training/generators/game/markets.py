"""Games in which rivals set prices or quantities."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from problems.errors import InputError
from problems.kernels import FloatMatrix, Floats
from training.generators.game import functions
from training.generators.game.shape import Shape
from training.generators.generator import require
from training.generators.parameter import Meta
from training.generators.sampling import default_if_none, draw_int

_PEAK = 10_000  # the demand at a price of 0, and the cost of meeting it
_MAX_CURVES = 100

Cost = Annotated[str | None, Meta("the cost of a quantity", variants=functions.get_variants(functions.INCREASING))]
Benefit = Annotated[str | None, Meta("the value of a lead", variants=functions.get_variants(functions.CONCAVE))]
Demand = Annotated[str | None, Meta("demand by price", variants=functions.get_variants([functions.draw_decreasing]))]
Price = Annotated[str | None, Meta("price by total quantity; increasing by default", variants=functions.CLASSES)]


def build_bertrand_oligopoly(
    rng: np.random.Generator, shape: Shape, demand: Demand = None, cost: Cost = None
) -> FloatMatrix:
    """The sellers with the lowest price share the demand and pay for producing it."""
    prices = np.arange(shape.action_count + 1.0)
    demands = _draw_market_curve(rng, demand, [functions.draw_decreasing], prices)
    sales = demands[:, None] / np.arange(1, shape.player_count + 1)  # [price, sellers at that price - 1]
    quantities = np.unique(sales)
    costs = _draw_market_curve(rng, cost, functions.SLOWLY_INCREASING, quantities)
    profits = prices[:, None] * sales - costs[np.searchsorted(quantities, sales)]
    asks = shape.list_profiles() + 1
    lowest = asks.min(axis=0)
    sells = asks == lowest
    return np.where(sells, profits[lowest, sells.sum(axis=0) - 1], 0)


def build_cournot_duopoly(
    rng: np.random.Generator, shape: Shape, price: Price = None, first_cost: Cost = None, second_cost: Cost = None
) -> FloatMatrix:
    """Two producers choose quantities, and their total sets the price."""
    quantities = np.arange(1.0, shape.action_count + 1)
    prices = _draw_curve(rng, price, functions.INCREASING, np.arange(2.0, 2 * shape.action_count + 1))
    costs = np.stack([_draw_curve(rng, cost, functions.INCREASING, quantities) for cost in (first_cost, second_cost)])
    choices = shape.list_profiles()
    payoffs: FloatMatrix = quantities[choices] * prices[choices.sum(axis=0)] - np.take_along_axis(costs, choices, 1)
    return payoffs


def build_arms_race(
    rng: np.random.Generator,
    shape: Shape,
    lowest_level: Annotated[int | None, Meta("the level of arms that the first action buys", 1)] = None,
    benefit: Benefit = None,
    cost: Annotated[str | None, Meta("the cost of a level", variants=functions.CLASSES)] = None,
) -> FloatMatrix:
    """Two countries pay for their level of arms, and gain from their lead over the other."""
    lowest_level = default_if_none(lowest_level, draw_int(rng, 1, 1_000))
    benefits = _draw_curve(rng, benefit, functions.CONCAVE, np.arange(-shape.action_count, shape.action_count + 1.0))
    costs = _draw_curve(rng, cost, functions.ANY, lowest_level + np.arange(shape.action_count + 1.0))
    levels = shape.list_profiles()
    payoffs: FloatMatrix = benefits[shape.action_count + levels - levels[::-1]] - costs[levels]
    return payoffs


def build_location(
    rng: np.random.Generator,
    shape: Shape,
    lowest_price: Annotated[int | None, Meta("the price that the first action sets", 1)] = None,
    travel_cost: Annotated[float | None, Meta("a customer's cost per unit of distance", 1e-6)] = None,
    length: Annotated[float | None, Meta("length of the street", 0)] = None,
    first_shop: Annotated[float | None, Meta("the first shop's distance from its end of the street", 0)] = None,
    second_shop: Annotated[float | None, Meta("the second shop's distance from the other end", 0)] = None,
) -> FloatMatrix:
    """Hotelling's two shops on a street set prices for customers who pay to travel."""
    lowest_price = default_if_none(lowest_price, draw_int(rng, 1, 5_000))
    travel_cost = default_if_none(travel_cost, rng.uniform(1, lowest_price))
    min_length = (first_shop or 0) + (second_shop or 0)
    length = default_if_none(length, min_length + rng.uniform(0, 1_000))
    require(min_length <= length, "first_shop and second_shop must add up to at most length")
    # The part of the street that is not between the shops.
    outside = rng.uniform(min_length, length) if first_shop is None or second_shop is None else min_length
    if first_shop is None:
        first_shop = rng.uniform(0, outside) if second_shop is None else outside - second_shop
    hinterlands = np.array([[first_shop], [outside - first_shop]])
    prices = shape.list_profiles() + float(lowest_price)
    discounts = prices[::-1] - prices
    customers = (length + hinterlands - hinterlands[::-1]) / 2 + discounts / (2 * travel_cost)
    undercuts = discounts > travel_cost * (length - outside)
    customers[undercuts], customers[undercuts[::-1]] = length, 0
    payoffs: FloatMatrix = prices * customers
    return payoffs


def _draw_curve(
    rng: np.random.Generator, name: str | None, group: Sequence[functions.FunctionClass], points: Floats
) -> Floats:
    values: Floats = functions.resolve_class(rng, name, group)(rng, 1, points)[0]
    return values


def _draw_market_curve(
    rng: np.random.Generator, name: str | None, group: Sequence[functions.FunctionClass], points: Floats
) -> Floats:
    """A random function's values, shifted to be non-negative and scaled to a maximum of `_PEAK`."""
    for _ in range(_MAX_CURVES):
        values = _draw_curve(rng, name, group, points)
        values -= min(values.min(), 0)
        if values.any():  # a negative constant shifts to zero, which GAMUT divides by
            curve: Floats = values / values.max() * _PEAK
            return curve
    raise InputError(f"the function {name} is a constant that is not positive")
