"""Latin squares: completing one, and finding one that obeys an identity."""

import math
from typing import Annotated

import numpy as np
from scipy.optimize import linear_sum_assignment

from training.generators.generator import ENTRY_LIMIT, ParameterMap, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_float, draw_int
from training.generators.sat.cnf import Cnf, Literals, check_size


def sample_completion(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    min_order = math.isqrt(max(fixed.get("holes", 0) - 1, 0)) + 1  # the smallest order with enough cells for the holes
    if fixed.get("sudoku", draw_bool(rng, 0.3) and _is_square(fixed.get("order", 1))):
        order = fixed.get("order", max(draw_choice(rng, (4, 5, 5, 5, 6)), math.isqrt(min_order - 1) + 1) ** 2)
        return {"order": order, "holes": round(order**2 * draw_float(rng, 0.48, 0.7)), "sudoku": True}
    order = fixed.get("order", max(draw_int(rng, 18, 42), min_order))
    # The hardest squares have about 1.6 * order ** 1.55 holes (Achlioptas, Gomes, Kautz and Selman 2000).
    return {"order": order, "holes": min(round(order**1.55 * draw_float(rng, 1.5, 2.1)), order**2), "sudoku": False}


def encode_completion(
    rng: np.random.Generator,
    order: Annotated[int, Meta("rows, columns and symbols", 2)],
    holes: Annotated[int, Meta("empty cells", 1)],
    sudoku: Annotated[bool, Meta("each box holds each symbol too")],
) -> Cnf:
    """Fill the empty cells of a Latin square or a sudoku."""
    require(holes <= order**2, f"a square of order {order} has only {order**2:,} cells for holes")
    require(not sudoku or _is_square(order), f"the order of a sudoku must be a square number, not {order}")
    ENTRY_LIMIT.check(4 * order**3)
    check_size(1.5 * holes * (order * (holes / order**2) ** 2) ** 2, 2)
    square = _draw_sudoku(rng, math.isqrt(order)) if sudoku else _draw_square(rng, order)
    cells = rng.permutation(order**2)[holes:]
    is_clue = np.zeros(order**3, np.bool_)
    is_clue[cells * order + square.ravel()[cells]] = True
    groups = _list_groups(order, sudoku)
    satisfied = is_clue[groups].any(axis=1)
    # Entries that the clues decide get no variable. With them, large squares would take millions of clauses.
    undecided = np.ones_like(is_clue)
    undecided[groups[satisfied]] = False
    cnf = Cnf()
    entry = np.zeros(order**3, np.int64)
    entry[undecided] = cnf.new_variables(int(undecided.sum()))
    rows = entry[groups[~satisfied]]
    sizes = np.count_nonzero(rows, axis=1)
    for size in np.unique(sizes):
        same_size = rows[sizes == size]
        cnf.add_exactly_one(same_size[same_size > 0].reshape(-1, size))
    return cnf


def sample_existence(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    identity = fixed.get("identity", draw_int(rng, 3, 7))
    return {"order": draw_int(rng, 6, 9 if identity < 5 else 12), "identity": identity, "ordered": draw_bool(rng, 0.75)}


def encode_existence(
    rng: np.random.Generator,
    order: Annotated[int, Meta("elements", 2)],
    identity: Annotated[int, Meta("the number of the identity", 3, 7)],
    ordered: Annotated[bool, Meta("add clauses that break symmetry")],
) -> Cnf:
    """Find an idempotent quasigroup that obeys one of the identities QG3 to QG7."""
    check_size(4.5 * order**4)
    cnf = Cnf()
    entry = cnf.new_variables(order, order, order)  # by row, column and symbol
    cnf.add_exactly_one(entry.ravel()[_list_groups(order, sudoku=False)])
    cnf.add_columns(entry[np.diag_indices(order, 3)])
    a, b, x, y = np.indices((order,) * 4)
    # Each entry is three products. In a Latin square that obeys the identity, any two imply the third.
    products = {
        3: (entry[a, b, x], entry[b, a, y], entry[x, y, a]),  # (ab)(ba) = a
        4: (entry[b, a, x], entry[a, b, y], entry[x, y, a]),  # (ba)(ab) = a
        5: (entry[b, a, x], entry[x, b, y], entry[y, b, a]),  # ((ba)b)b = a
        6: (entry[a, b, x], entry[x, b, y], entry[a, x, y]),  # (ab)b = a(ab)
        7: (entry[b, a, x], entry[x, b, y], entry[a, x, y]),  # (ba)b = a(ba)
    }[identity]
    for implied in range(3):
        cnf.add_columns(products[implied], -products[implied - 1], -products[implied - 2])
    if ordered:  # renaming the symbols can always keep each entry of the last column at or above its row minus one
        cnf.add_columns(-entry[:, -1][np.tril_indices(order, -2)])
    return cnf


def _is_square(number: int) -> bool:
    return math.isqrt(number) ** 2 == number


def _list_groups(order: int, sudoku: bool) -> Literals:
    """Sets of entries of which exactly one holds, as flat indices by row, column and symbol."""
    entries = np.arange(order**3).reshape(order, order, order)
    views = [entries.swapaxes(axis, 2) for axis in range(3)]
    if sudoku:
        box = math.isqrt(order)
        views.append(entries.reshape(box, box, box, box, order).transpose(0, 2, 4, 1, 3))
    return np.concatenate([view.reshape(-1, order) for view in views])


def _draw_square(rng: np.random.Generator, order: int) -> Literals:
    """By Hall's theorem, the symbols that each column still lacks always form one more row."""
    used = np.zeros((order, order), np.bool_)
    square = np.empty((order, order), np.int64)
    for row in square:
        columns, row[:] = linear_sum_assignment(np.where(used, np.inf, rng.random(used.shape)))
        used[columns, row] = True
    return square


def _draw_sudoku(rng: np.random.Generator, box: int) -> Literals:
    """The shifted pattern, with its bands, lines and symbols permuted."""
    rows, columns = (np.concatenate([band * box + rng.permutation(box) for band in rng.permutation(box)]) for _ in "rc")
    pattern: Literals = (rows % box * box + rows // box)[:, None] + columns
    return rng.permutation(box**2)[pattern % box**2]
