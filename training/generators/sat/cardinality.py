"""Alternatives to the cardinality encodings of `Cnf`, since users' encoders differ and affect solver runtimes."""

import math
from collections.abc import Callable

import numpy as np

from training.generators.sat.cnf import Cnf, Literals


def _encode_ladder(cnf: Cnf, rows: Literals) -> None:
    """Sinz (2005)."""
    prefix = cnf.new_variables(*rows.shape)
    cnf.add_columns(-rows, prefix)
    cnf.add_columns(-prefix[..., :-1], prefix[..., 1:])
    cnf.add_columns(-prefix[..., :-1], -rows[..., 1:])


def _encode_binary(cnf: Cnf, rows: Literals) -> None:
    """A true literal implies the binary code of its index (Frisch, Peugniez, Doggett and Nightingale 2005)."""
    size = rows.shape[-1]
    bits = cnf.new_variables(*rows.shape[:-1], 1, (size - 1).bit_length())
    signs = 2 * (np.arange(size)[:, None] >> np.arange(bits.shape[-1]) & 1) - 1
    cnf.add_columns(-rows[..., None], signs * bits)


def _encode_product(cnf: Cnf, rows: Literals) -> None:
    """A true literal selects its row and its column in a square (Chen 2010)."""
    side = math.isqrt(rows.shape[-1] - 1) + 1
    for coordinates in np.divmod(np.arange(rows.shape[-1]), side):
        selected = cnf.new_variables(*rows.shape[:-1], side)
        cnf.add_columns(-rows, selected[..., coordinates])
        cnf.add_at_most_one(selected)


def _encode_totalizer(cnf: Cnf, literals: Literals, limit: int) -> None:
    """A tree of unary sums (Bailleux and Boufkhad 2003), each truncated at `limit` + 1."""

    def encode_sum(part: Literals) -> Literals:
        if part.size <= 1:
            return part
        left, right = map(encode_sum, np.array_split(part, 2))
        exceeds = cnf.new_variables(min(part.size, limit + 1))  # at index i: more than i are true
        for half in (left, right):
            cnf.add_columns(-half, exceeds[: half.size])
        first, second = np.nonzero(np.add.outer(np.arange(left.size), np.arange(right.size)) + 1 < exceeds.size)
        cnf.add_columns(-left[first], -right[second], exceeds[first + second + 1])
        return exceeds

    cnf.add_columns(-encode_sum(literals)[limit:])


def _encode_sorter(cnf: Cnf, literals: Literals, limit: int) -> None:
    """Batcher's merge exchange (Knuth, algorithm 5.2.2M) moves true literals to the front (Eén and Sörensson 2006)."""
    wires = literals.copy()
    powers = [1 << exponent for exponent in reversed(range((wires.size - 1).bit_length()))]
    for stride in powers:
        for distance, phase in [(stride, 0), *((power - stride, stride) for power in powers if power > stride)]:
            upper = np.flatnonzero(np.arange(wires.size - distance) & stride == phase)
            pairs = np.stack([upper, upper + distance])
            either, both = outputs = cnf.new_variables(2, upper.size)
            cnf.add_columns(-wires[pairs], either)
            cnf.add_columns(*-wires[pairs], both)
            wires[pairs] = outputs
    cnf.add_columns(-wires[limit : limit + 1])


AT_MOST_ONE: dict[str, Callable[[Cnf, Literals], None]] = {
    "pairwise": Cnf.add_at_most_one,
    "ladder": _encode_ladder,
    "binary": _encode_binary,
    "product": _encode_product,
}
AT_MOST: dict[str, Callable[[Cnf, Literals, int], None]] = {
    "counter": Cnf.add_at_most,
    "totalizer": _encode_totalizer,
    "sorter": _encode_sorter,
}
