"""A min-priority queue for kernels: a tournament tree over a fixed set of members."""

import numpy as np

from problems.kernels import Int64s, inline_kernel

ABSENT = 2**62
_MEMBER_BITS = 31
_MAX_KEY = 2**30


def create_tournament(member_count: int) -> Int64s:
    """A node packs a key and its member into one integer, so ties go to the lower member. Node 1 is the root."""
    return np.full(2 * max(member_count, 1), ABSENT)


@inline_kernel
def set_key(tournament: Int64s, member: int, key: int) -> None:
    _update_path(tournament, member, min(key, _MAX_KEY) << _MEMBER_BITS | member)


@inline_kernel
def pop_min(tournament: Int64s) -> int:
    member = int(tournament[1] & ((1 << _MEMBER_BITS) - 1))
    _update_path(tournament, member, ABSENT)
    return member


@inline_kernel
def _update_path(tournament: Int64s, member: int, entry: int) -> None:
    node = tournament.size // 2 + member
    while node and tournament[node] != entry:
        tournament[node] = entry
        entry = min(entry, tournament[node ^ 1])
        node >>= 1
