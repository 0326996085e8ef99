"""Puzzles with few solutions for their size: queens, Latin squares and plans."""

from typing import Annotated

import numpy as np

from training.generators.generator import Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_float, draw_int
from training.generators.sat.cnf import Cnf, check_size


def sample_queens(rng: np.random.Generator) -> Parameters:
    side = draw_int(rng, 8, 20)
    return {"side": side, "blocked": round(side**2 * max(0, 1 - (draw_float(rng, 8, 12) / side) ** 1.1))}


def encode_queens(
    rng: np.random.Generator,
    side: Annotated[int, Meta("side length of the board", 1)],
    blocked: Annotated[int, Meta("squares that no queen may stand on", 0)],
) -> Cnf:
    """Put a queen in each row of a board with some blocked squares, so that none attacks another."""
    require(blocked <= side**2, f"blocked must be at most the {side**2:,} squares")
    check_size(5 * side**3 / 3, 2)
    cnf = Cnf()
    board = cnf.new_variables(side, side)
    cnf.add_exactly_one(board)
    cnf.add_exactly_one(board.T)
    for offset in range(2 - side, side - 1):
        cnf.add_at_most_one(board.diagonal(offset))
        cnf.add_at_most_one(board[::-1].diagonal(offset))
    cnf.add_columns(-rng.permutation(board.ravel())[:blocked])
    return cnf


def sample_latin_squares(rng: np.random.Generator) -> Parameters:
    if draw_bool(rng, 0.35):
        order, low, high = draw_choice(rng, ((9, 52, 63), (16, 140, 165)))
        return {"order": order, "holes": draw_int(rng, low, high), "sudoku": True}
    order = draw_int(rng, 6, 30)
    holes = order**1.55 * (1.38 + draw_float(rng, 0.4, 1) * 1.35 / order**0.5)
    return {"order": order, "holes": min(round(holes), order**2 - order), "sudoku": False}


def sample_quasigroups(rng: np.random.Generator) -> Parameters:
    identity = draw_int(rng, 3, 7)
    return {
        "order": draw_int(rng, 7, 9) if identity < 5 else draw_int(rng, 9, 12),
        "identity": identity,
        "ordered": draw_bool(rng, 0.8),
    }


def sample_plans(rng: np.random.Generator) -> Parameters:
    side = draw_int(rng, 3, 6)
    return {"side": side, "count": draw_int(rng, 2, 8 - side), "steps": round(side * draw_float(rng, 1.3, 2.1))}
