"""Union-find for kernels. A set's root is its smallest member, and a root is its own parent."""

from problems.kernels import UInt32s, inline_kernel, to_int64


@inline_kernel
def find_root(parents: UInt32s, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = to_int64(parents[member])
    return member


@inline_kernel
def unite_sets(parents: UInt32s, root: int, member: int) -> int:
    """Merge the sets of `root` and `member`, and return the new root."""
    other = find_root(parents, member)
    parents[max(root, other)] = min(root, other)
    return min(root, other)
