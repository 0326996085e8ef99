"""The inputs for which a circuit gives a certain output."""

from typing import Annotated

import numpy as np

from training.generators.generator import Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_float, draw_int, draw_log_int
from training.generators.sat.circuit import Circuit, Word, draw_gates
from training.generators.sat.cnf import FALSE, TRUE, Cnf, check_size


def sample_logic(rng: np.random.Generator) -> Parameters:
    inputs = draw_int(rng, 24, 72)
    sizes = {"inputs": inputs, "gates": round(inputs * draw_float(rng, 4, 5 + 300 / inputs))}
    return {**sizes, "xor_share": draw_float(rng, 0.05, 0.5), "outputs": draw_int(rng, 2, inputs // 2)}


def encode_logic(
    rng: np.random.Generator,
    inputs: Annotated[int, Meta("inputs", 2)],
    gates: Annotated[int, Meta("gates", 0)],
    xor_share: Annotated[float, Meta("fraction of XOR gates; the rest are ANDs", 0, 1)],
    outputs: Annotated[int, Meta("final gates whose values are fixed", 0)],
) -> Cnf:
    """Find the inputs of a random circuit that give the same outputs as a planted input."""
    require(outputs <= gates, f"outputs must be at most the {gates:,} gates")
    check_size(4 * gates + inputs)
    circuit, netlist = Circuit(), draw_gates(rng, inputs, gates, xor_share)
    wires = circuit.add_gates(circuit.new_word(inputs), netlist)
    planted = circuit.add_gates(rng.choice([FALSE, TRUE], inputs).tolist(), netlist)
    for wire, value in [*zip(wires, planted, strict=True)][len(wires) - outputs :]:
        circuit.add_clause(wire if value == TRUE else -wire)
    return circuit


def sample_knapsack(rng: np.random.Generator) -> Parameters:
    return {"items": draw_log_int(rng, 12, 60), "bits": draw_int(rng, 3, 13), "fill": draw_float(rng, 0.2, 0.6)}


def encode_knapsack(
    rng: np.random.Generator,
    items: Annotated[int, Meta("items", 1)],
    bits: Annotated[int, Meta("bits in a weight", 1, 62)],
    fill: Annotated[float, Meta("capacity as a fraction of the total weight", 0, 1)],
) -> Cnf:
    """Choose items whose weights, summed by a chain of adders, stay within a fraction of their total."""
    check_size(17 * items * (bits + items.bit_length()))
    circuit, weights = Circuit(), rng.integers(1, 2**bits, items).tolist()
    total: Word = []
    for count, weight in enumerate(weights, 1):
        chosen = circuit.new_variable()
        total = circuit.ripple_add(total, [chosen if weight >> position & 1 else FALSE for position in range(bits)])
        total = total[: sum(weights[:count]).bit_length()]
    capacity, exceeds = int(fill * sum(weights)), FALSE
    for position, bit in enumerate(total):
        exceeds = circuit.and_(bit, exceeds) if capacity >> position & 1 else circuit.or_(bit, exceeds)
    circuit.add_clause(-exceeds)
    return circuit


def sample_factorings(rng: np.random.Generator) -> Parameters:
    bits = draw_int(rng, 16, 29)
    return {"number": draw_int(rng, 2 ** (bits - 1), 2**bits - 1)}


def sample_parity_learning(rng: np.random.Generator) -> Parameters:
    bits = draw_int(rng, 11, 21)
    errors = draw_int(rng, 1, max(1, bits // 4))
    return {"bits": bits, "samples": 2 * bits, "errors": errors, "tolerated": errors}
