"""Bounded model checking: can a sequential circuit reach a bad state within some steps?"""

from itertools import chain, combinations
from typing import Annotated

import numpy as np

from training.generators.generator import ParameterMap, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_float, draw_int, draw_log_int
from training.generators.sat.circuit import Circuit, Word, draw_gates, unroll_circuit
from training.generators.sat.cnf import FALSE, TRUE, Cnf, check_size

Steps = Annotated[int, Meta("steps to unroll", 1)]


def sample_machine(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    # Long unrollings with a loose target are large but easy, as many industrial formulas are.
    large = draw_bool(rng, 0.5)
    latches = draw_log_int(rng, 100, 600) if large else draw_log_int(rng, 24, 120)
    latches = fixed.get("latches", max(latches, fixed.get("watched", 0)))
    gates = fixed.get("gates", latches * draw_int(rng, 2, 5))
    return {
        "latches": latches,
        "inputs": max(2, int(latches * draw_float(rng, 0.05, 0.3))),
        "gates": gates,
        "xor_share": draw_float(rng, 0.05, 0.3) if large else draw_float(rng, 0.3, 0.7),
        "watched": min(draw_int(rng, 3, 14), latches) if large else max(1, int(latches * draw_float(rng, 0.3, 0.8))),
        "steps": max(1, draw_log_int(rng, 50_000, 500_000) // (4 * gates)) if large else draw_log_int(rng, 4, 40),
    }


def encode_machine(
    rng: np.random.Generator,
    latches: Annotated[int, Meta("latches", 1)],
    inputs: Annotated[int, Meta("free inputs at each step", 1)],
    gates: Annotated[int, Meta("gates", 1)],
    xor_share: Annotated[float, Meta("fraction of XOR gates; the rest are ANDs", 0, 1)],
    watched: Annotated[int, Meta("latches in the pattern", 1)],
    steps: Steps,
) -> Cnf:
    """Drive a random sequential circuit until some of its latches show a given pattern."""
    require(watched <= latches, f"watched must be at most the {latches:,} latches")
    check_size(steps * (3.5 * gates + 4 * latches + inputs))
    step = Circuit()
    state = step.new_word(latches)
    sources = rng.permutation(state + step.new_word(inputs)).tolist()
    next_state = step.add_gates(sources, draw_gates(rng, len(sources), gates, xor_share))[-latches:]
    bad = -step.reduce_or(latch * draw_choice(rng, (1, -1)) for latch in rng.permutation(state)[:watched].tolist())
    return unroll_circuit(step, state, next_state, bad, steps)


def sample_queue(rng: np.random.Generator) -> Parameters:
    sizes = {"depth": draw_log_int(rng, 2, 20), "width": draw_log_int(rng, 1, 16), "steps": draw_int(rng, 4, 20)}
    return {**sizes, "faulty": draw_bool(rng, 0.4)}


def encode_queue(
    rng: np.random.Generator,
    depth: Annotated[int, Meta("items that the queue holds", 2)],
    width: Annotated[int, Meta("bits in an item", 1)],
    steps: Steps,
    faulty: Annotated[bool, Meta("allow a push to a full queue")],
) -> Cnf:
    """Check that a shift register and a ring buffer act as the same queue, unless a fault lets them overflow."""
    check_size(40 * steps * depth * (width + 1))
    step = Circuit()
    shifted, ring = ([step.new_word(width) for _ in range(depth)] for _ in range(2))
    latches = step.new_word(depth + 1), step.new_word(depth), step.new_word(depth)
    size, head, tail = map(_invert_first, latches)
    data, push_request = step.new_word(width), step.new_variable()
    grows, pops = step.and_(push_request, -size[-1]), step.and_(-push_request, -size[0])
    pushes = push_request if faulty else grows

    next_state = step.mux(pushes, list(chain(data, *shifted[:-1])), list(chain(*shifted)))
    for slot, selected in zip(ring, tail, strict=True):
        next_state += step.mux(step.and_(pushes, selected), data, slot)
    next_state += _invert_first(step.mux(grows, _rotate_word(size, 1), step.mux(pops, _rotate_word(size, -1), size)))
    next_state += _invert_first(step.mux(pops, _rotate_word(head, 1), head))
    next_state += _invert_first(step.mux(pushes, _rotate_word(tail, 1), tail))

    bad = step.and_(-size[0], step.not_equal(_read_slot(step, shifted, size[1:]), _read_slot(step, ring, head)))
    return unroll_circuit(step, list(chain(*shifted, *ring, *latches)), next_state, bad, steps)


def sample_processor(rng: np.random.Generator) -> Parameters:
    # Merely loading millions of clauses takes seconds, so they are the minority.
    low, high = (800_000, 3_200_000) if draw_bool(rng, 0.22) else (200_000, 600_000)
    return {
        "clauses": draw_log_int(rng, low, high),
        "address_bits": draw_int(rng, 2, 5),
        "width": draw_choice(rng, (8, 16, 32, 64)),
        "stages": draw_int(rng, 2, 6),
        "multiplier_bits": draw_choice(rng, (0, 0, 4, 8)),
        "reachable": draw_bool(rng, 0.6),
    }


def encode_processor(
    rng: np.random.Generator,
    clauses: Annotated[int, Meta("approximate number of clauses", 1)],
    address_bits: Annotated[int, Meta("base-2 logarithm of the register count", 1, 20)],
    width: Annotated[int, Meta("bits in a register", 2)],
    stages: Annotated[int, Meta("stages of an instruction", 2)],
    multiplier_bits: Annotated[int, Meta("width of the multiplier's second input; 0 for none", 0)],
    reachable: Annotated[bool, Meta("use a reachable target: a register value")],
) -> Cnf:
    """Unroll a processor to about `clauses` clauses; the target is a register value or two active stages."""
    step_estimate = 25 * width * (2**address_bits + min(multiplier_bits, width)) + 3 * stages**2
    check_size(max(clauses, (stages + 1) * step_estimate))
    step = Circuit()
    registers, latches = [step.new_word(width) for _ in range(2**address_bits)], step.new_word(stages)
    stage, stalls, immediate = _invert_first(latches), step.new_variable(), step.new_word(width)
    first, second, target, operation = (_decode_address(step, step.new_word(bits)) for bits in (*[address_bits] * 3, 2))
    left, right = _read_slot(step, registers, first), _read_slot(step, registers, second)
    mixed = step.multiply(left, right[:multiplier_bits]) if multiplier_bits else list(map(step.and_, left, right))
    results = [immediate, step.ripple_add(left, right)[:width], list(map(step.xor, left, right)), mixed[:width]]
    result, writes = _read_slot(step, results, operation), step.and_(stage[-1], -stalls)

    next_state = []
    for register, selected in zip(registers, target, strict=True):
        next_state += step.mux(step.and_(writes, selected), result, register)
    next_state += _invert_first(step.mux(stalls, stage, _rotate_word(stage, 1)))

    if reachable:
        bad = -step.not_equal(draw_choice(rng, registers), [TRUE, *rng.choice([FALSE, TRUE], width - 1).tolist()])
    else:
        bad = step.reduce_or(step.and_(*pair) for pair in combinations(stage, 2))
    state = list(chain(*registers, latches))
    clauses_per_step = int((step.to_literals() == 0).sum()) + 4 * len(state)  # the rest chain the copies
    return unroll_circuit(step, state, next_state, bad, max(stages + 1, round(clauses / clauses_per_step)))


def _decode_address(circuit: Circuit, address: Word) -> Word:
    """One literal for each value of the address, which holds when it has that value."""
    lines = [TRUE]
    for bit in address:
        lines = [circuit.and_(line, literal) for literal in (-bit, bit) for line in lines]
    return lines


def _invert_first(word: Word) -> Word:
    """Convert between a one-hot counter and its latches. The first is inverted, since latches start false."""
    return [-word[0], *word[1:]]


def _rotate_word(word: Word, shift: int) -> Word:
    return word[-shift:] + word[:-shift]


def _read_slot(circuit: Circuit, slots: list[Word], selected: Word) -> Word:
    return [circuit.reduce_or(map(circuit.and_, selected, bits)) for bits in zip(*slots, strict=True)]
