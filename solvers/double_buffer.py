"""The shared-memory double buffer through which a solver's answers outlive its process."""

import mmap
import pickle
import struct
from typing import Generic, TypeVar

_INT64 = struct.Struct("q")
# Pages that stay unwritten cost no memory, so a slot can be larger than any answer.
_SLOT_BYTES = 1 << 28

ValueT = TypeVar("ValueT")


class DoubleBuffer(Generic[ValueT]):
    """One writer, one reader. Writes alternate between two slots, so a kill in mid-write leaves the last one intact."""

    def __init__(self, slot_bytes: int = _SLOT_BYTES) -> None:
        self._memory = mmap.mmap(-1, _INT64.size + 2 * slot_bytes)
        self._slot_bytes = slot_bytes
        self._read_sequence = 0

    def publish(self, value: ValueT) -> None:
        sequence = self._get_sequence() + 1
        payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self._memory.seek(self._get_slot_offset(sequence))
        self._memory.write(_INT64.pack(len(payload)) + payload)
        self._memory[: _INT64.size] = _INT64.pack(sequence)

    def poll(self) -> ValueT | None:
        """The latest value, or None if it was already returned."""
        while (sequence := self._get_sequence()) != self._read_sequence:
            start = self._get_slot_offset(sequence)
            (size,) = _INT64.unpack_from(self._memory, start)
            payload = self._memory[start + _INT64.size : start + _INT64.size + size]
            if self._get_sequence() == sequence:  # otherwise the writer may have overwritten this slot
                self._read_sequence = sequence
                value: ValueT = pickle.loads(payload)
                return value
        return None

    def close(self) -> None:
        self._memory.close()

    def _get_sequence(self) -> int:
        return int(_INT64.unpack_from(self._memory)[0])

    def _get_slot_offset(self, sequence: int) -> int:
        return _INT64.size + sequence % 2 * self._slot_bytes
