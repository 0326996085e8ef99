"""A streaming checker of binary LRAT proofs (Cruz-Filipe and others 2017), which shares no code with the solvers.

A step is `a`, a clause ID, literals, 0, hints, 0; or `d`, clause IDs, 0. A number `n` is the varint of
`2 * abs(n) + (n < 0)`, and is kept in that encoding here. The uploaded clauses have the IDs from 1 on.
Only reverse unit propagation is accepted, and no RAT step, so the formula implies every stored clause.
"""

from typing import NamedTuple

import numpy as np

from problems.errors import WrongAnswerError
from problems.kernels import Int32s, Int64s, Text, in_place_kernel, inline_kernel, to_int64
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from problems.sat.xor_check import check_xor_encoding

_ADDITION, _DELETION = b"ad"
_NEXT, _ID, _SIZE, _HEADER_SIZE = range(4)  # offsets in a clause's record; its literals follow the header
_END, _LIVE_SIZE, _STEP = range(3)  # in `_ClauseStore.counters`
_VALID, _REFUTED, _BAD_ID, _BAD_LITERAL, _MISSING_HINT, _NON_UNIT_HINT, _NO_CONFLICT = range(7)
_CAUSES = {
    _BAD_ID: "its clause ID is negative or in use",
    _BAD_LITERAL: "a literal is not a variable of the formula",
    _MISSING_HINT: "a hint is not the ID of a stored clause",
    _NON_UNIT_HINT: "a hinted clause is neither unit nor false",
    _NO_CONFLICT: "its hints do not lead to a conflict",
}


class _ClauseStore(NamedTuple):
    """A chained hash table from ID to clause. The record offset 0 ends a chain, and a deleted record has the ID 0."""

    records: Int64s
    buckets: Int64s  # its size is a power of two
    counters: Int64s


class LratChecker:
    """Its memory is proportional to the clauses that are not deleted, whatever the length of the proof."""

    def __init__(self, formula: Formula) -> None:
        check_xor_encoding(formula)
        clause_count = formula.uploaded.size - int(np.count_nonzero(formula.uploaded))
        self._store = _create_store(formula.uploaded.size + (_HEADER_SIZE - 1) * clause_count, 0)
        _store_uploaded(self._store, formula.uploaded)
        self._false_at_step = np.zeros(2 * formula.declared_variables + 2, np.int64)  # by literal
        self._pending, self._retry_size = bytearray(), 0
        self._status = _VALID

    def check_chunk(self, chunk: bytes) -> None:
        """Raise WrongAnswerError at an invalid step. `chunk` may end anywhere."""
        self._pending += chunk
        if len(self._pending) >= self._retry_size:
            self._check_pending()

    def finish(self) -> Verdict:
        """Return the certified verdict, or raise WrongAnswerError."""
        self._check_pending()
        if self._status != _REFUTED:
            raise WrongAnswerError("the proof does not derive the empty clause")
        return Verdict(None, is_certified=True)

    def _check_pending(self) -> None:
        if self._status == _VALID:
            numbers = np.empty(len(self._pending), np.int64)
            number_count, byte_count = _decode_steps(np.frombuffer(bytes(self._pending), np.uint8), numbers)
            if byte_count < 0:
                raise WrongAnswerError("the proof is not binary LRAT")
            self._reserve_records(number_count)  # a record is shorter than its step
            self._status = _check_steps(self._store, self._false_at_step, numbers[:number_count])
            del self._pending[:byte_count]
            self._retry_size = 2 * len(self._pending)  # so that decoding a step of many chunks takes linear time
        if self._status == _REFUTED:
            self._pending.clear()
        elif self._status != _VALID:
            raise WrongAnswerError(f"proof step {self._store.counters[_STEP]} is invalid: {_CAUSES[self._status]}")

    def _reserve_records(self, size: int) -> None:
        old = self._store
        if old.counters[_END] + size > old.records.size:
            self._store = _create_store(int(old.counters[_LIVE_SIZE]) + size, int(old.counters[_STEP]))
            _copy_live_records(old, self._store)


def _create_store(size: int, step: int) -> _ClauseStore:
    """With room for half as much again as `size`, which amortizes the copying."""
    buckets = np.zeros(1 << (size // 4).bit_length(), np.int64)
    return _ClauseStore(np.empty(1 + size + size // 2, np.int64), buckets, np.array([1, 0, step], np.int64))


@in_place_kernel
def _decode_steps(data: Text, numbers: Int64s) -> tuple[int, int]:
    """Fill `numbers`. Returns the counts of numbers and bytes in the complete steps, or -1 for malformed `data`."""
    count, number, shift, zeros_left, complete_count, complete_bytes = 0, 0, 0, 0, 0, 0
    for index in range(data.size):
        byte = to_int64(data[index])
        number |= (byte & 127) << shift
        if byte >= 128:
            shift += 7
            if shift > 56:
                return -1, -1
            continue
        numbers[count] = number
        count += 1
        if zeros_left == 0:
            if number not in (_ADDITION, _DELETION):
                return -1, -1
            zeros_left = 2 if number == _ADDITION else 1
        elif number == 0:
            if zeros_left == 2 and count == complete_count + 2:  # the clause ID
                return -1, -1
            zeros_left -= 1
            if zeros_left == 0:
                complete_count, complete_bytes = count, index + 1
        number, shift = 0, 0
    return complete_count, complete_bytes


@in_place_kernel
def _check_steps(store: _ClauseStore, false_at_step: Int64s, numbers: Int64s) -> int:
    """Apply the complete steps in `numbers`, up to the first that is invalid or adds the empty clause."""
    index = 0
    while index < numbers.size:
        store.counters[_STEP] += 1
        step = store.counters[_STEP]
        if numbers[index] == _DELETION:
            index += 1
            while numbers[index]:
                _delete_clause(store, numbers[index])
                index += 1
        else:
            clause_id, size, start = numbers[index + 1], 0, store.counters[_END] + _HEADER_SIZE
            if clause_id & 1 or _find_record(store, clause_id):
                return _BAD_ID
            index += 2
            while numbers[index]:
                if not 2 <= numbers[index] < false_at_step.size:
                    return _BAD_LITERAL
                false_at_step[numbers[index]], store.records[start + size] = step, numbers[index]
                index, size = index + 1, size + 1
            index += 1
            status = _NO_CONFLICT
            while numbers[index]:
                if status == _NO_CONFLICT:
                    status = _propagate_hint(store, false_at_step, step, numbers[index])
                index += 1
            if status != _VALID:
                return status
            if size == 0:
                return _REFUTED
            _commit_record(store, clause_id, size)
        index += 1
    return _VALID


@inline_kernel
def _propagate_hint(store: _ClauseStore, false_at_step: Int64s, step: int, hint: int) -> int:
    """Make the clause's only literal that is not false true. Returns _VALID if all of its literals are false."""
    record, unit = _find_record(store, hint), 0
    if record == 0:
        return _MISSING_HINT
    for index in range(record + _HEADER_SIZE, record + _HEADER_SIZE + store.records[record + _SIZE]):
        literal = store.records[np.uint64(index)]  # an unsigned index skips the check for a negative one
        if false_at_step[np.uint64(literal)] != step and literal != unit:
            if unit:
                return _NON_UNIT_HINT
            unit = literal
    if unit == 0:
        return _VALID
    false_at_step[unit ^ 1] = step
    return _NO_CONFLICT


@in_place_kernel
def _store_uploaded(store: _ClauseStore, uploaded: Int32s) -> None:
    clause_id, size = 2, 0
    for index in range(uploaded.size):
        literal = to_int64(uploaded[index])
        if literal:
            store.records[store.counters[_END] + _HEADER_SIZE + size] = 2 * abs(literal) + (literal < 0)
            size += 1
        else:
            _commit_record(store, clause_id, size)
            clause_id, size = clause_id + 2, 0


@in_place_kernel
def _copy_live_records(source: _ClauseStore, target: _ClauseStore) -> None:
    record = 1
    while record < source.counters[_END]:
        clause_id, size = source.records[record + _ID], source.records[record + _SIZE]
        if clause_id:
            for index in range(_HEADER_SIZE, _HEADER_SIZE + size):
                target.records[target.counters[_END] + index] = source.records[record + index]
            _commit_record(target, clause_id, size)
        record += _HEADER_SIZE + size


@inline_kernel
def _commit_record(store: _ClauseStore, clause_id: int, size: int) -> None:
    """Add the record at the end of the store, whose `size` literals are already written."""
    record, bucket = store.counters[_END], _get_bucket(store, clause_id)
    store.records[record + _NEXT], store.buckets[bucket] = store.buckets[bucket], record
    store.records[record + _ID], store.records[record + _SIZE] = clause_id, size
    store.counters[_END] += _HEADER_SIZE + size
    store.counters[_LIVE_SIZE] += _HEADER_SIZE + size


@inline_kernel
def _delete_clause(store: _ClauseStore, clause_id: int) -> None:
    """The record stays in its chain until the next copy. An unknown `clause_id` is harmless, so it is ignored."""
    record = _find_record(store, clause_id)
    if record:
        store.records[record + _ID] = 0
        store.counters[_LIVE_SIZE] -= _HEADER_SIZE + store.records[record + _SIZE]


@inline_kernel
def _find_record(store: _ClauseStore, clause_id: int) -> int:
    record = store.buckets[_get_bucket(store, clause_id)]
    while record and store.records[record + _ID] != clause_id:
        record = store.records[record + _NEXT]
    return to_int64(record)


@inline_kernel
def _get_bucket(store: _ClauseStore, clause_id: int) -> int:
    return (clause_id >> 1) & (store.buckets.size - 1)
