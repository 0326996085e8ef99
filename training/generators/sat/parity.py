"""Systems of XOR constraints, which are hard for resolution."""

from typing import Annotated

import numpy as np

from training.generators.generator import ParameterMap, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_int, draw_log_int, get_nearest
from training.generators.sat.circuit import Circuit
from training.generators.sat.cnf import Cnf, check_size

Satisfiable = Annotated[bool, Meta("whether the formula has a model")]


def sample_chains(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    if draw_bool(rng, 0.3):
        length, reach = draw_log_int(rng, 50, 3_000), draw_int(rng, 2, 12)
        return {"length": length, "reach": reach, "satisfiable": draw_bool(rng, 0.2)}
    length = fixed.get("length", draw_int(rng, 10, 48))
    return {"length": length, "reach": length, "satisfiable": draw_bool(rng, 0.1)}


def encode_chains(
    rng: np.random.Generator,
    length: Annotated[int, Meta("variables in a chain", 2)],
    reach: Annotated[int, Meta("typical displacement of a variable in the second chain", 0)],
    satisfiable: Satisfiable,
) -> Cnf:
    """Compare two XOR chains over the same variables in different orders."""
    check_size(8 * length)
    circuit = Circuit()
    bits = circuit.new_variables(length)
    reordered = bits[np.argsort(np.arange(length) + reach * rng.normal(size=length) / 2)]
    circuit.add_parity([circuit.reduce_xor(bits.tolist()), circuit.reduce_xor(reordered.tolist())], odd=not satisfiable)
    return circuit


def sample_tseitin(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    degree = fixed.get("degree", draw_choice(rng, (3, 4, 5)))
    low, high = get_nearest({3: (8, 42), 4: (5, 22), 5: (3, 12)}, degree)
    return {"vertices": 2 * draw_int(rng, low, high), "degree": degree, "satisfiable": draw_bool(rng, 0.1)}


def encode_tseitin(
    rng: np.random.Generator,
    vertices: Annotated[int, Meta("vertices, an even number", 2)],
    degree: Annotated[int, Meta("edges at each vertex", 2, 20)],
    satisfiable: Satisfiable,
) -> Cnf:
    """Choose edges of a random regular graph so that each vertex has a given parity."""
    require(vertices % 2 == 0, f"vertices must be even, not {vertices:,}")
    check_size(vertices * 2 ** (degree - 1), degree)
    cnf = Cnf()
    # A cycle keeps the graph connected, so the total charge alone decides satisfiability. The rest are matchings.
    cycle = cnf.new_variables(vertices)
    matchings = [rng.permutation(cnf.new_variables(vertices // 2).repeat(2)) for _ in range(degree - 2)]
    charges = rng.integers(2, size=vertices)
    charges[0] ^= (charges.sum() + (not satisfiable)) % 2
    for edges, charge in zip(np.stack([cycle, np.roll(cycle, 1), *matchings], axis=1), charges, strict=True):
        cnf.add_parity(edges.tolist(), odd=bool(charge))
    return cnf


def sample_learning(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    bits = fixed.get("bits", draw_int(rng, 10, 26))
    errors = fixed.get("errors", min(draw_int(rng, 1, max(1, bits // 5)), fixed.get("samples", bits)))
    tolerated = max(errors - draw_bool(rng, 0.3), 0)
    return {"bits": bits, "samples": 2 * max(bits, errors), "errors": errors, "tolerated": tolerated}


def encode_learning(
    rng: np.random.Generator,
    bits: Annotated[int, Meta("input bits of the hidden function", 1)],
    samples: Annotated[int, Meta("samples", 1)],
    errors: Annotated[int, Meta("samples that are wrong", 0)],
    tolerated: Annotated[int, Meta("samples that a solution may misclassify", 0)],
) -> Cnf:
    """Recover a hidden parity function from samples, a few of which are wrong."""
    require(errors <= samples, f"errors must be at most the {samples:,} samples")
    check_size(2 * samples * (bits + tolerated))
    circuit = Circuit()
    secret, error_flags = circuit.new_variables(bits), circuit.new_variables(samples)
    masks = rng.random((samples, bits)) < 0.5
    labels = (masks @ rng.integers(2, size=bits) + (rng.permutation(samples) < errors)) % 2
    for mask, label, flip in zip(masks, labels.tolist(), error_flags.tolist(), strict=True):
        circuit.fix_word([circuit.reduce_xor([*secret[mask].tolist(), flip])], label)
    circuit.add_at_most(error_flags, tolerated)
    return circuit
