"""Instances for the load test, each with a check of its answer that uses none of Hardcast's code."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from pysat.solvers import MapleChrono
from scipy.optimize import LinearConstraint, milp


@dataclass(frozen=True)
class Case:
    body: bytes
    timeout_s: float
    is_correct: Callable[[dict[str, Any], bool], bool]  # receives a solution and its `proven` flag


def create_mixed_cases(rng: np.random.Generator) -> list[Case]:
    return [
        *(create_formula_case(rng, variables) for variables in range(20, 220, 20)),
        *(create_auction_case(rng, bids) for bids in range(20, 220, 25)),
        *(
            create_game_case(rng, shape)
            for shape in ((3, 3), (10, 10), (30, 30), (60, 60), (4, 4, 4), (8, 8, 8), (3, 3, 3, 3))
        ),
        *(create_timeout_case(rng, timeout_s) for timeout_s in (0.2, 0.5, 1, 2)),
    ]


def create_formula_case(rng: np.random.Generator, variables: int) -> Case:
    clauses = _generate_clauses(rng, variables, 4.26)
    with MapleChrono(bootstrap_with=clauses) as reference:  # not one of the portfolio's solvers
        satisfiable = reference.solve()

    def is_correct(solution: dict[str, Any], proven: bool) -> bool:
        if not solution["satisfiable"]:
            return not satisfiable
        true_literals = set(solution["assignment"])
        return sorted(map(abs, true_literals)) == list(range(1, variables + 1)) and all(
            map(true_literals.intersection, clauses)
        )

    return Case(_format_dimacs(clauses, variables), 10, is_correct)


def create_timeout_case(rng: np.random.Generator, timeout_s: float) -> Case:
    """Far past the threshold, so unsatisfiable, and too large for any solver to prove it."""
    return Case(
        _format_dimacs(_generate_clauses(rng, 900, 4.7), 900), timeout_s, lambda answer, _: not answer["satisfiable"]
    )


def create_auction_case(rng: np.random.Generator, bid_count: int) -> Case:
    bundles = np.array([rng.permutation(30) < rng.integers(1, 6) for _ in range(bid_count)])
    prices = bundles.sum(axis=1) * rng.integers(50, 100, bid_count)
    packing = LinearConstraint(bundles.T, ub=1)
    optimum = round(-milp(-prices, integrality=1, constraints=packing, options={"mip_rel_gap": 0}).fun)
    bids = [
        {"id": str(bid), "price": str(prices[bid]), "goods": [f"g{good}" for good in np.flatnonzero(bundles[bid])]}
        for bid in range(bid_count)
    ]

    def is_correct(solution: dict[str, Any], proven: bool) -> bool:
        winners, revenue = [*map(int, solution["winners"])], Decimal(solution["revenue"])
        feasible = bundles[winners].sum(axis=0).max() <= 1 and revenue == int(prices[winners].sum())
        return bool(feasible and Decimal(solution["upper_bound"]) >= optimum and (revenue == optimum or not proven))

    return Case(json.dumps({"bids": bids}).encode(), 10, is_correct)


def create_game_case(rng: np.random.Generator, actions: tuple[int, ...]) -> Case:
    payoffs = rng.integers(0, 1000, (len(actions), *actions))

    def is_correct(solution: dict[str, Any], proven: bool) -> bool:
        strategies, regret = [np.array(strategy) for strategy in solution["strategies"]], 0.0
        for player, table in enumerate(payoffs):
            others = [
                part for other, strategy in enumerate(strategies) if other != player for part in (strategy, [other])
            ]
            by_action = np.einsum(table, list(range(len(actions))), *others, [player])
            regret = max(regret, (by_action.max() - by_action @ strategies[player]) / np.ptp(table))
        return all(strategy.min() >= 0 and abs(strategy.sum() - 1) < 1e-9 for strategy in strategies) and (
            regret <= 1e-6 or not proven
        )

    return Case(json.dumps({"payoffs": payoffs.tolist()}).encode(), 10, is_correct)


def _generate_clauses(rng: np.random.Generator, variables: int, ratio: float) -> list[list[int]]:
    count = round(ratio * variables)
    return [((rng.choice(variables, 3, replace=False) + 1) * rng.choice((-1, 1), 3)).tolist() for _ in range(count)]


def _format_dimacs(clauses: list[list[int]], variables: int) -> bytes:
    return "\n".join([f"p cnf {variables} {len(clauses)}", *(f"{a} {b} {c} 0" for a, b, c in clauses)]).encode()
