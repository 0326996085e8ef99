"""Random clauses: uniform, within the bags of a tree decomposition, banded, and with parity constraints."""

from typing import Annotated

import numpy as np

from training.generators.generator import Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_choice, draw_float, draw_int, draw_log_int
from training.generators.sat.circuit import Circuit
from training.generators.sat.cnf import Cnf, check_size
from training.generators.sat.random_clauses import THRESHOLDS, Ratio, Variables

# A clause width, its range of clause-to-variable ratios, and its range of variables.
_SPARSE_RANGES = (
    (2, 0.8, 1.0, 500, 5000),
    (3, 0.6, 1.0, 70, 150),
    (3, 1.0, 2.6, 42, 68),
    (4, 1.0, 5.0, 25, 42),
    (5, 2, 12, 22, 32),
)


def sample_sparse(rng: np.random.Generator) -> Parameters:
    """Counting is hardest far below the threshold of satisfiability (Bayardo and Pehoushek 2000)."""
    width, low, high, min_variables, max_variables = draw_choice(rng, _SPARSE_RANGES)
    return {
        "width": width,
        "variables": draw_int(rng, min_variables, max_variables),
        "ratio": draw_float(rng, low, high),
    }


def sample_dense(rng: np.random.Generator) -> Parameters:
    width, load = draw_choice(rng, (3, 3, 3, 4, 5)), draw_float(rng, 0.65, 1.02)
    variables = round({3: 250, 4: 76, 5: 44}[width] * load ** (2.9 if width == 3 else 1.3) * draw_float(rng, 0.55, 1))
    return {"width": width, "variables": variables, "ratio": round(load * THRESHOLDS[width], 3)}


def sample_tree_like(rng: np.random.Generator) -> Parameters:
    sizes = {"variables": draw_log_int(rng, 80, 2_000), "treewidth": draw_int(rng, 12, 40)}
    return {**sizes, "ratio": draw_float(rng, 1, 2.6), "reach": draw_log_int(rng, 1, 60)}


def encode_tree_like(
    rng: np.random.Generator,
    variables: Variables,
    treewidth: Annotated[int, Meta("variables in a bag, minus one", 2)],
    ratio: Ratio,
    reach: Annotated[int, Meta("preceding bags from which a bag's parent is drawn", 1)],
) -> Cnf:
    """Satisfiable random 3-SAT of bounded treewidth, from a path (at a reach of 1) to a bushy tree."""
    require(treewidth < variables, f"treewidth must be below the {variables:,} variables")
    check_size(variables * (1 + ratio), treewidth)
    cnf = Cnf()
    ids = cnf.new_variables(variables)
    bags = np.tile(ids[: treewidth + 1], (variables - treewidth, 1))
    for index in range(1, len(bags)):
        bags[index] = bags[rng.integers(max(0, index - reach), index)]
        bags[index, rng.integers(treewidth + 1)] = ids[treewidth + index]
    chosen = bags[np.sort(rng.integers(len(bags), size=round(ratio * variables)))]
    planted = np.append(0, rng.choice([-1, 1], variables) * ids)
    signs = rng.choice([-1, 1], (len(chosen), 3))
    signs[signs.max(axis=1) < 0, 0] = 1
    cnf.add_rows(planted[rng.permuted(chosen, axis=1)[:, :3]] * signs)
    return cnf


def sample_banded(rng: np.random.Generator) -> Parameters:
    """A search takes quadratic time on these, which the short formulas of other generators do not show."""
    return {"variables": draw_log_int(rng, 1_200, 30_000), "band": draw_int(rng, 1, 8), "width": draw_int(rng, 2, 3)}


def encode_banded(
    rng: np.random.Generator,
    variables: Annotated[int, Meta("variables", 2)],
    band: Annotated[int, Meta("maximum index distance within a clause", 1)],
    width: Annotated[int, Meta("literals in the random clauses", 2)],
) -> Cnf:
    """A long chain of negative clauses, each on a variable and some of the `band` variables before it."""
    require(band < variables, f"band must be below the {variables:,} variables")
    check_size(2 * variables, width)
    cnf = Cnf()
    tails = cnf.new_variables(variables)[band:, None]
    for offsets in (1, rng.integers(1, band + 1, (tails.size, width - 1))):
        cnf.add_rows(-np.column_stack([tails, tails - offsets]))
    return cnf


def sample_hashed(rng: np.random.Generator) -> Parameters:
    variables = draw_int(rng, 24, 56)
    equations, ratio = round(variables * draw_float(rng, 0.2, 0.7)), draw_float(rng, 0, 2)
    return {"variables": variables, "ratio": ratio, "equations": equations, "length": draw_int(rng, 3, 8)}


def encode_hashed(
    rng: np.random.Generator,
    variables: Variables,
    ratio: Ratio,
    equations: Annotated[int, Meta("parity constraints", 0)],
    length: Annotated[int, Meta("variables in a parity constraint", 1)],
) -> Cnf:
    """Random 3-SAT with random parity constraints, as in hashing-based approximate counting."""
    require(length <= variables, f"length must be at most the {variables:,} variables")
    check_size(variables * max(ratio, 1) + 4 * equations * length)
    circuit = Circuit()
    ids = circuit.new_variables(variables)
    for _ in range(round(ratio * variables)):
        circuit.add_clause(*(rng.choice(ids, 3, replace=False) * rng.choice([-1, 1], 3)).tolist())
    for _ in range(equations):
        circuit.fix_word([circuit.reduce_xor(rng.choice(ids, length, replace=False).tolist())], draw_int(rng, 0, 1))
    return circuit
