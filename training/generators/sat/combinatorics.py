"""Counting principles and Ramsey-type numbers."""

from typing import Annotated

import numpy as np

from training.generators.generator import ENTRY_LIMIT, ParameterMap, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_float, draw_int, draw_log_int, get_nearest
from training.generators.sat.cnf import Cnf, check_size

# For two lengths of progression, the shortest interval that cannot be colored without one of them.
VAN_DER_WAERDEN_NUMBERS = {
    (3, 6): 32,
    (3, 7): 46,
    (3, 8): 58,
    (3, 9): 77,
    (3, 10): 97,
    (3, 11): 114,
    (3, 12): 135,
    (4, 4): 35,
    (4, 5): 55,
    (4, 6): 73,
    (5, 5): 178,
}


def sample_pigeonhole(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    capacity, satisfiable = fixed.get("capacity", draw_choice(rng, (1, 1, 1, 2))), draw_bool(rng, 0.15)
    holes = draw_log_int(rng, 10, 70) if satisfiable else draw_int(rng, 6, 13) // capacity
    if "pigeons" in fixed:
        holes = (fixed["pigeons"] - (not satisfiable)) // capacity
    holes = fixed.get("holes", max(holes, fixed.get("choices", 1)))
    return {
        "pigeons": holes * capacity + (0 if satisfiable else draw_choice(rng, (1, 1, 2, 3))),
        "holes": holes,
        "capacity": capacity,
        "choices": draw_int(rng, min(max(3, holes // 2), holes), holes) if draw_bool(rng, 0.6) else holes,
        "functional": draw_bool(rng, 0.5),
        "counter": draw_bool(rng, 0.3),
    }


def encode_pigeonhole(
    rng: np.random.Generator,
    pigeons: Annotated[int, Meta("pigeons", 1)],
    holes: Annotated[int, Meta("holes", 1)],
    capacity: Annotated[int, Meta("maximum pigeons in a hole", 1)],
    choices: Annotated[int, Meta("holes allowed for each pigeon", 1)],
    functional: Annotated[bool, Meta("allow each pigeon at most one hole")],
    counter: Annotated[bool, Meta("limit each hole with a counter, not pairwise")],
) -> Cnf:
    """Put each pigeon in one of its allowed holes, without exceeding any hole's capacity."""
    require(choices <= holes, f"choices must be at most the {holes:,} holes")
    ENTRY_LIMIT.check(pigeons * holes)
    conflicts = 2 * capacity if counter or capacity > 1 else pigeons * choices / holes / 2
    check_size(pigeons * choices * (conflicts + functional * choices / 2), 2)
    cnf = Cnf()
    assigned = cnf.new_variables(pigeons, choices)
    hole_of = np.sort(rng.random((pigeons, holes)).argsort()[:, :choices])
    cnf.add_rows(assigned)
    if functional:
        cnf.add_at_most_one(assigned)
    for hole in range(holes):
        if counter or capacity > 1:
            cnf.add_at_most(assigned[hole_of == hole], capacity)
        else:
            cnf.add_at_most_one(assigned[hole_of == hole])
    return cnf


def sample_van_der_waerden(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    def get_distance(terms: tuple[int, int]) -> int:
        red, blue = terms
        return abs(red - int(fixed.get("red_terms", red))) + abs(blue - int(fixed.get("blue_terms", blue)))

    min_distance = min(map(get_distance, VAN_DER_WAERDEN_NUMBERS))
    nearest = [entry for entry in VAN_DER_WAERDEN_NUMBERS.items() if get_distance(entry[0]) == min_distance]
    (red, blue), number = draw_choice(rng, nearest)
    return {"length": round(number * draw_float(rng, 0.85, 1.15)), "red_terms": red, "blue_terms": blue}


def encode_van_der_waerden(
    rng: np.random.Generator,
    length: Annotated[int, Meta("numbers to color", 1)],
    red_terms: Annotated[int, Meta("terms of a forbidden red progression", 2)],
    blue_terms: Annotated[int, Meta("terms of a forbidden blue progression", 2)],
) -> Cnf:
    """Color an interval red and blue with no long arithmetic progression in one color."""
    check_size(length**2 / (min(red_terms, blue_terms) - 1), min(red_terms, blue_terms))
    cnf = Cnf()
    red = cnf.new_variables(length)
    for terms, other_color in ((red_terms, -red), (blue_terms, red)):
        for stride in range(1, (length - 1) // (terms - 1) + 1):
            starts = np.arange(length - stride * (terms - 1))
            cnf.add_rows(other_color[starts[:, None] + stride * np.arange(terms)])
    return cnf


def sample_schur(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    regime = draw_choice(rng, ("pythagorean", "rado", "rado", "schur"))
    if "colors" in fixed:
        regime = get_nearest({2: "pythagorean", 3: "rado", 4: "schur"}, fixed["colors"])
    if fixed.get("factor", 1) > 1 or (regime == "pythagorean" and fixed.get("power") == 1):
        regime = "rado"
    if fixed.get("power") == 2:
        regime = "pythagorean"
    if regime == "pythagorean":  # two colors suffice up to 7,824 (Heule, Kullmann and Marek 2016)
        return {"length": draw_int(rng, 4_000, 6_400), "colors": 2, "factor": 1, "power": 2}
    if regime == "schur":
        colors = fixed.get("colors", draw_choice(rng, (5, 6)))
        low, high = get_nearest({4: (35, 50), 5: (85, 120), 6: (170, 290)}, colors)
        return {"length": draw_int(rng, low, high), "colors": colors, "factor": 1, "power": 1}
    factor = fixed.get("factor", draw_int(rng, 2, 9))
    # The shortest interval that three colors cannot color (Chang, De Loera and Wesley 2022).
    number = (factor + 2) ** 3 - (factor + 2) ** 2 - (factor + 2) - 1
    return {"length": round(number * draw_float(rng, 0.8, 1.25)), "colors": 3, "factor": factor, "power": 1}


def encode_schur(
    rng: np.random.Generator,
    length: Annotated[int, Meta("numbers to color", 1)],
    colors: Annotated[int, Meta("colors", 2)],
    factor: Annotated[int, Meta("coefficient of y", 1)],
    power: Annotated[int, Meta("2 for the equation in squares", 1, 2)],
) -> Cnf:
    """Color an interval with no solution of x + factor * y = z in one color, or of the same in squares."""
    ENTRY_LIMIT.check((factor + 1) * length**power)
    check_size(colors * (length + (length**2 / (2 * factor + 2) if power == 1 else 0)))
    values = np.arange(1, length + 1) ** power
    is_value = np.zeros((factor + 1) * values[-1] + 1, np.bool_)
    is_value[values] = True
    triples = []
    for y in range(length):
        first = y if factor == 1 else 0  # x and y are then interchangeable
        sums = values[first:] + factor * values[y]
        found = np.flatnonzero(is_value[sums])
        triples.append(np.stack([first + found, np.full_like(found, y), values.searchsorted(sums[found])], axis=1))
    cnf = Cnf()
    if colors == 2:
        has_color = np.outer(cnf.new_variables(length), np.array([1, -1], np.int64))
    else:
        has_color = cnf.new_variables(length, colors)
        cnf.add_rows(has_color)
    cnf.add_rows(-has_color[np.concatenate(triples)].swapaxes(1, 2))
    return cnf
