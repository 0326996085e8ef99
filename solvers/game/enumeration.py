"""The extreme equilibria of a two-player game, in exact arithmetic (Avis, Rosenberg, Savani and von Stengel 2010).

They are the pairs of vertices of the best-response polytopes at which every action is unplayed or a best response.
Every equilibrium is a convex combination of extreme ones, and one of them has the highest welfare.
"""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from problems.game.answer import Profile, compute_welfare
from problems.game.game import Game
from problems.kernels import FloatMatrix, Floats
from solvers.game.core import get_core
from solvers.game.dominance import eliminate_dominated
from solvers.game.sparse import make_profile_list

MAX_EQUILIBRIA = 10_000
_MAX_DENOMINATOR = 10_000
_REPORT_GROWTH = 1.1  # each report repeats the whole list

_Integers = NDArray[Any]  # of Python's unbounded integers


class _Vertex(NamedTuple):
    labels: int  # a bit for each action of either player that is unplayed or a best response
    strategy: Floats


def enumerate_equilibria(game: Game, report: Callable[[Profile], None]) -> None:
    """Reports the list so far or, for `max_welfare`, its best element. Gives up on a list above `MAX_EQUILIBRIA`."""
    mixes: list[Floats] = []
    reported_count, max_welfare = 0, -math.inf

    def report_mixes(is_complete: bool) -> None:
        extremes = tuple(Profile(mix, math.inf) for mix in mixes)
        report(replace(extremes[0], regret=0, extremes=extremes, needs_enumeration=not is_complete))

    for mix in _generate_equilibria(game):
        if game.equilibria == "max_welfare":
            if (welfare := compute_welfare(game, mix)) > max_welfare or not mixes:
                mixes, max_welfare = [mix], welfare
                report_mixes(False)
        elif len(mixes) == MAX_EQUILIBRIA:
            report_mixes(False)
            return
        else:
            mixes.append(mix)
            if len(mixes) >= _REPORT_GROWTH * reported_count:
                reported_count = len(mixes)
                report_mixes(False)
    report_mixes(True)


def _generate_equilibria(game: Game) -> Iterator[Floats]:
    """The polytopes are searched alternately, so that equilibria appear before either search ends."""
    tables = get_core(game).full_tables
    kept = np.ones(tables.starts[-1])  # only strict dominance preserves all equilibria
    eliminate_dominated(tables, kept, np.ones(2, np.int64), make_profile_list(tables))
    rows, columns = map(np.flatnonzero, np.split(kept, tables.starts[1:2]))
    first, second = (
        _convert_to_integers(payoffs.reshape(game.action_counts[::-1])[np.ix_(columns, rows)])
        for payoffs in game.payoffs
    )
    row_labels, column_labels = list(range(rows.size)), list(range(rows.size, rows.size + columns.size))
    searches = (
        _generate_vertices(second, column_labels, row_labels),
        _generate_vertices(first.T, row_labels, column_labels),
    )
    indices = (_VertexIndex(rows.size, columns.size), _VertexIndex(columns.size, rows.size))
    for vertices in zip_longest(*searches):
        for player, vertex in enumerate(vertices):
            if vertex is None:
                continue
            indices[player].add(vertex)
            for partner in indices[1 - player].find_complementary(vertex):
                mix, pair = np.zeros(kept.size), (partner, vertex) if player else (vertex, partner)
                mix[kept > 0] = np.concatenate([own.strategy for own in pair])
                yield mix


class _VertexIndex:
    """One player's vertices. A nondegenerate one has exactly one label for each of the player's actions."""

    def __init__(self, own_count: int, other_count: int) -> None:
        self._own_count, self._all_labels = own_count, (1 << own_count + other_count) - 1
        self._by_labels: dict[int, _Vertex] = {}
        self._degenerate: list[_Vertex] = []

    def add(self, vertex: _Vertex) -> None:
        self._by_labels[vertex.labels] = vertex
        if vertex.labels.bit_count() > self._own_count:
            self._degenerate.append(vertex)

    def find_complementary(self, other: _Vertex) -> list[_Vertex]:
        """The vertices that have all labels that the opponent's vertex `other` lacks."""
        missing = self._all_labels ^ other.labels
        if missing.bit_count() < self._own_count:
            return [vertex for vertex in self._by_labels.values() if vertex.labels & missing == missing]
        matches = [vertex for vertex in self._degenerate if vertex.labels & missing == missing]
        return [*matches, self._by_labels[missing]] if missing in self._by_labels else matches


def _convert_to_integers(payoffs: FloatMatrix) -> _Integers:
    """A positive affine transformation of `payoffs` to integers from 1 up."""
    values, indices = np.unique(payoffs, return_inverse=True)
    fractions = [_convert_to_fraction(value) for value in values.tolist()]
    scale = math.lcm(*(fraction.denominator for fraction in fractions))
    integers = np.array([int((fraction - fractions[0]) * scale) + 1 for fraction in fractions], object)
    table: _Integers = integers[indices.reshape(payoffs.shape)]
    return table


def _convert_to_fraction(value: float) -> Fraction:
    """The number as it was probably written, such as 1/3 or 0.1, so that rounding to binary breaks no tie."""
    decimal = Fraction(repr(value))
    simple = decimal.limit_denominator(_MAX_DENOMINATOR)
    return simple if float(simple) == value else decimal


def _generate_vertices(payoffs: _Integers, slack_labels: list[int], weight_labels: list[int]) -> Iterator[_Vertex]:
    """Each vertex of `payoffs @ weights <= 1, weights >= 0` but the origin, by depth-first search over the bases.

    A tableau row is a basic variable. Its last two columns hold the value and a lexicographic perturbation.
    """
    rng, own_count = random.Random(0), len(weight_labels)
    bounds = np.array([[1, 1 + rng.getrandbits(96)] for _ in slack_labels], object)
    tableau, determinant, basic, nonbasic = np.hstack([payoffs, bounds]), 1, slack_labels, weight_labels
    basis = sum(1 << label for label in nonbasic)  # identified by its nonbasic variables
    seen_bases, seen_vertices, stack = {basis}, {basis}, []
    while True:
        *columns, values, perturbation = tableau.T.tolist()
        labels = basis | sum(1 << label for label, value in zip(basic, values, strict=True) if not value)
        if labels not in seen_vertices:
            seen_vertices.add(labels)
            by_label = defaultdict(int, zip(basic, values, strict=True))
            total = sum(by_label[label] for label in weight_labels)
            yield _Vertex(labels, np.array([by_label[label] / total for label in weight_labels]))
        for column in range(own_count):
            row = _run_ratio_test(columns[column], values, perturbation)
            if (neighbor := basis ^ (1 << nonbasic[column]) ^ (1 << basic[row])) not in seen_bases:
                seen_bases.add(neighbor)
                stack.append((neighbor, tableau, determinant, basic, nonbasic, row, column))
        if not stack:
            return
        basis, tableau, determinant, basic, nonbasic, row, column = stack.pop()
        tableau, determinant = _pivot_tableau(tableau, determinant, row, column), tableau[row, column]
        basic, nonbasic = basic.copy(), nonbasic.copy()
        basic[row], nonbasic[column] = nonbasic[column], basic[row]


def _run_ratio_test(rates: list[int], values: list[int], perturbation: list[int]) -> int:
    """The row that leaves the basis. The polytope is bounded, so some rate is positive."""
    best, *others = (row for row, rate in enumerate(rates) if rate > 0)
    for row in others:
        difference = values[row] * rates[best] - values[best] * rates[row]
        if (difference or perturbation[row] * rates[best] - perturbation[best] * rates[row]) < 0:
            best = row
    return best


def _pivot_tableau(tableau: _Integers, determinant: int, row: int, column: int) -> _Integers:
    """Fraction-free pivoting: every division by the previous `determinant` is exact."""
    pivoted: _Integers = (tableau * tableau[row, column] - np.outer(tableau[:, column], tableau[row])) // determinant
    pivoted[row], pivoted[:, column] = tableau[row], -tableau[:, column]
    pivoted[row, column] = determinant
    return pivoted
