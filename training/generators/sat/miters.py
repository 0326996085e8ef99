"""Equivalence checking: is there an input on which two circuits differ?"""

from typing import Annotated

import numpy as np

from training.generators.generator import ParameterMap, Parameters
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_float, draw_log_int
from training.generators.sat.circuit import Circuit, Word, draw_gates
from training.generators.sat.cnf import Cnf, check_size

LAW_WIDTHS = {"adders": (8, 700), "associative_sum": (4, 200), "commutative_product": (3, 9), "distributive": (2, 6)}

Faulty = Annotated[bool, Meta("inject a fault into one circuit")]


def sample_arithmetic(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    laws = [law for law, (_, high) in LAW_WIDTHS.items() if fixed.get("width", 0) <= high] or ["adders"]
    law, faulty = fixed.get("law", draw_choice(rng, laws)), fixed.get("faulty", draw_bool(rng, 0.3))
    low, high = LAW_WIDTHS[law]
    # A fault is far easier to find than its absence is to prove, so faulty multipliers can be wider.
    return {"law": law, "width": draw_log_int(rng, low, max(high, 14) if faulty else high), "faulty": faulty}


def encode_arithmetic(
    rng: np.random.Generator,
    law: Annotated[str, Meta("identity that makes the circuits equivalent", choices=LAW_WIDTHS)],
    width: Annotated[int, Meta("bits in a number", 2)],
    faulty: Faulty,
) -> Cnf:
    """Compare two adder or multiplier circuits that a law of arithmetic makes equal, unless one has a fault."""
    check_size(40 * width * (width if law in ("commutative_product", "distributive") else 3))
    circuit = Circuit()
    x, y = circuit.new_word(width), circuit.new_word(width)
    plus, times = circuit.ripple_add, circuit.multiply
    copy = _inject_fault(rng, circuit, x) if faulty else x
    if law == "adders":
        left, right = plus(x, y), circuit.prefix_add(copy, y)
    elif law == "commutative_product":
        left, right = times(x, y), times(y, copy)
    elif law == "associative_sum":
        z = circuit.new_word(width)
        left, right = plus(plus(x, y), z), plus(copy, plus(y, z))
    else:
        z = circuit.new_word(width)
        left, right = times(x, plus(y, z)), plus(times(copy, y), times(x, z))
    circuit.add_clause(circuit.not_equal(left, right))
    return circuit


def sample_random_logic(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    inputs = fixed.get("inputs", min(draw_log_int(rng, 12, 500), max(2, fixed.get("gates", 1_000) // 2)))
    return {
        "inputs": inputs,
        "gates": inputs * draw_log_int(rng, 2, 16),
        "xor_share": draw_float(rng, 0.2, 0.7),
        "faulty": draw_bool(rng, 0.35),
    }


def encode_random_logic(
    rng: np.random.Generator,
    inputs: Annotated[int, Meta("inputs, and as many outputs", 2)],
    gates: Annotated[int, Meta("gates", 1)],
    xor_share: Annotated[float, Meta("fraction of XOR gates; the rest are ANDs", 0, 1)],
    faulty: Faulty,
) -> Cnf:
    """Compare a random circuit with a rewritten copy, which may have a fault."""
    check_size(12 * gates + 7 * inputs)
    circuit = Circuit()
    word, netlist = circuit.new_word(inputs), draw_gates(rng, inputs, gates, xor_share)
    original = circuit.add_gates(word, netlist)
    copy = circuit.add_gates(_inject_fault(rng, circuit, word) if faulty else word, netlist, rewritten=True)
    circuit.add_clause(circuit.not_equal(original[-inputs:], copy[-inputs:]))
    return circuit


def _inject_fault(rng: np.random.Generator, circuit: Circuit, word: Word) -> Word:
    """Flip one bit, but only under one pattern of the others, so that few inputs reveal it."""
    target, *watched = rng.permutation(len(word))[:16].tolist()
    triggered = -circuit.reduce_or(word[bit] * draw_choice(rng, (1, -1)) for bit in watched)
    return [*word[:target], circuit.xor(word[target], triggered), *word[target + 1 :]]
