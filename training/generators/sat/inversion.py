"""Finding the input of a circuit from its output: factoring and key recovery."""

import math
from typing import Annotated

import numpy as np

from training.generators.generator import ParameterMap, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_int
from training.generators.sat.circuit import Circuit, Word
from training.generators.sat.cnf import FALSE, TRUE, Cnf, check_size


def sample_factoring(rng: np.random.Generator) -> Parameters:
    bits = draw_int(rng, 10, 38)
    if draw_bool(rng, 0.35):
        return {"number": _draw_prime(rng, bits)}
    smaller = bits // 2 - draw_int(rng, 0, 2)
    return {"number": _draw_prime(rng, smaller) * _draw_prime(rng, bits - smaller)}


def encode_factoring(
    rng: np.random.Generator, number: Annotated[int, Meta("the number to factor", 2, math.inf)]
) -> Cnf:
    """Find two factors of a number with a multiplier circuit."""
    check_size(10 * number.bit_length() ** 2)
    circuit = Circuit()
    bits = number.bit_length()
    larger, smaller = circuit.new_word(bits - 1), circuit.new_word((bits + 1) // 2)
    circuit.fix_word(circuit.multiply(larger, smaller), number)
    for factor in (larger, smaller):
        circuit.add_clause(*factor[1:])  # above 1
    return circuit


def sample_cipher(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    width = fixed.get("width", max(draw_choice(rng, (16, 24, 32)), (fixed.get("unknown_bits", 0) + 1) // 2))
    return {
        "width": width,
        "rounds": draw_int(rng, 8, 18),
        "blocks": draw_int(rng, 1, 4),
        "unknown_bits": min(draw_int(rng, 8, 26), 2 * width),
        "corrupted": draw_bool(rng, 0.3),
    }


def encode_cipher(
    rng: np.random.Generator,
    width: Annotated[int, Meta("bits in half a block, and in half the key", 8)],
    rounds: Annotated[int, Meta("rounds", 1)],
    blocks: Annotated[int, Meta("known pairs of plain and cipher text", 1)],
    unknown_bits: Annotated[int, Meta("unknown key bits", 0)],
    corrupted: Annotated[bool, Meta("flip a bit of each cipher text")],
) -> Cnf:
    """Recover the missing key bits of a round-reduced, Simon-like cipher from known blocks."""
    require(unknown_bits <= 2 * width, f"the key has only {2 * width:,} bits, twice the width")
    check_size(15 * width * rounds * blocks)
    circuit = Circuit()
    key = circuit.new_variables(2 * width)
    secret = rng.choice([FALSE, TRUE], key.size)
    known = rng.permutation(key.size)[unknown_bits:]
    circuit.add_columns(key[known] * np.sign(secret[known]))
    for plaintext in rng.choice([FALSE, TRUE], (blocks, 2 * width)).tolist():
        # Constants fold, so the same gates also compute the true ciphertext, and add no clause for it.
        ciphertext = _encrypt_block(circuit, plaintext, secret.tolist(), rounds)
        if corrupted:
            ciphertext[0] *= -1
        for bit, expected in zip(_encrypt_block(circuit, plaintext, key.tolist(), rounds), ciphertext, strict=True):
            circuit.add_parity([bit, expected], odd=False)
    return circuit


def _encrypt_block(circuit: Circuit, block: Word, key: Word, rounds: int) -> Word:
    """Simon's round function, with a rotating key instead of its key schedule."""
    width = len(block) // 2
    left, right = block[:width], block[width:]
    for _ in range(rounds):
        mixed = [
            circuit.reduce_xor([right[bit], circuit.and_(left[bit - 1], left[bit - 8]), left[bit - 2], key[bit]])
            for bit in range(width)
        ]
        left, right, key = mixed, left, key[width - 3 :] + key[: width - 3]
    return left + right


def _draw_prime(rng: np.random.Generator, bits: int) -> int:
    while True:
        number = draw_int(rng, 2 ** (bits - 1), 2**bits - 1) | 1
        # Fermat's test is cheap, so trial division runs about once.
        if pow(2, number - 1, number) == 1 and (number % np.arange(3, math.isqrt(number) + 1, 2)).all():
            return number
