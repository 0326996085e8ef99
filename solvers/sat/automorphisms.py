"""Permutations of the literals that map a formula to itself.

Literals are fixed one after another, which gives a stabilizer chain. From the smallest up, each fixed
literal is mapped to the others of its cell, moving as little as possible (Darga, Sakallah and Markov 2008). The search
never backtracks, so it may miss a symmetry, but each that it returns has been checked against the clauses.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from problems.kernels import Bools, Int32Matrix, Int32s, Int64s, UInt32s, UInt64s, in_place_kernel, kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows, get_row_sizes, take_rows
from solvers.disjoint_sets import find_root, unite_sets
from solvers.randomness import create_rng_state, draw_bits
from solvers.sat.partition import (
    CELL,
    END,
    LEVEL,
    NO_LEVEL,
    VERTEX,
    Refiner,
    create_refiner,
    individualize_vertex,
    is_singleton,
    restore_partition,
)

_MAX_DEPTH = 200
_MAX_FAILURES = 3  # at one level


@dataclass
class Symmetries:
    """Each literal of an orbit is the image of its first under a symmetry that fixes all before that in `order`."""

    order: Int32s  # one literal of each variable
    generators: list[tuple[Int32s, Int32s]] = field(default_factory=list)  # the moved part of `order`, and its images
    orbits: list[Int32s] = field(default_factory=list)
    log_bound: float = 0  # log10 of the product of the cells' sizes, which is close to the number of symmetries
    finished: bool = True  # false if the work budget was exhausted


def iterate_literal_colors(formula: Formula) -> Iterator[UInt64s]:
    """Hashes of each literal's neighborhood at increasing radius, which symmetric literals share."""
    colors = np.zeros(2 * formula.variable_count, np.uint64)
    while True:
        _refine_colors(formula.clauses, colors, np.zeros_like(colors), create_rng_state(0))
        yield colors


def find_symmetries(formula: Formula, max_work: int) -> Symmetries:
    """The formula must have clauses, none of them empty."""
    search = _Search(formula)
    bases = search.build_base(max_work)
    order = search.order_literals([base for base, _ in bases])
    found = Symmetries(order[np.sort(np.unique(order >> 1, return_index=True)[1])])
    found.log_bound = search.log_bound
    ranks, orbit_of = np.argsort(order), np.arange(order.size, dtype=np.uint32)
    for level, (base, trace) in reversed(list(enumerate(bases, 1))):
        cell, failures = search.get_cell(level - 1, base), 0
        cell = cell[np.argsort(ranks[cell])]  # closest ranks first, whose swaps prune the most
        for target in cell.tolist():
            if search.refiner.work[0] > max_work or failures == _MAX_FAILURES:
                break
            if orbit_of[target] != orbit_of[base]:
                images = search.find_automorphism(level, target, trace)
                failures += images is None
                if images is not None:
                    moved = found.order[images[found.order] != found.order]
                    found.generators.append((moved, images[moved]))
                    _merge_orbits(orbit_of, images)
        found.orbits.append(cell[orbit_of[cell] == orbit_of[base]])
        if search.refiner.work[0] > max_work:
            break
    found.finished = bool(search.refiner.work[0] <= max_work)
    return found


class _Search:
    def __init__(self, formula: Formula) -> None:
        self.literal_count = 2 * formula.variable_count
        self.literal_keys = np.random.default_rng(0).integers(0, 2**40, self.literal_count)
        keys = np.add.reduceat(self.literal_keys[formula.clauses.items], formula.clauses.offsets[:-1].astype(np.intp))
        by_key = np.argsort(keys, kind="stable")
        self.clauses, self.clause_keys = take_rows(formula.clauses, by_key), keys[by_key]
        distinct = np.diff(self.clause_keys, prepend=-1) != 0
        self.refiner = create_refiner(_build_graph(self.clauses, distinct, self.literal_count), self.literal_count)
        self.leaf, self.left, self.right = np.zeros((3, 5, self.refiner.counts.size), np.int32)
        self.log_bound = 0.0
        self._initialize_partition()
        self.root_cells = self.leaf[CELL, : self.literal_count].copy()

    def _initialize_partition(self) -> None:
        """Literals of long clauses come first: making them true decides the most."""
        sizes, longest = get_row_sizes(self.clauses), np.zeros(self.literal_count, np.int64)
        np.maximum.at(longest, self.clauses.items, sizes.repeat(sizes))
        colors = np.ones(self.leaf.shape[1], np.int64)
        colors[: self.literal_count] = -longest
        self.left[VERTEX] = np.argsort(colors, kind="stable")
        self.left[LEVEL] = np.where(np.diff(colors[self.left[VERTEX]], prepend=2), 0, NO_LEVEL)
        restore_partition(self.left, 0, self.leaf)
        individualize_vertex(self.refiner, self.leaf, -1, 0)

    def build_base(self, max_work: int) -> list[tuple[int, int]]:
        """Fix literals until the partition is discrete. Returns each with the trace of its refinement."""
        bases: list[tuple[int, int]] = []
        while len(bases) < _MAX_DEPTH and self.refiner.work[0] < max_work:
            base = _select_base_literal(self.leaf, self.root_cells)
            if base < 0:
                break
            self.log_bound += math.log10(self.leaf[END, self.leaf[CELL, base]] - self.leaf[CELL, base])
            self.refiner.work[0] += self.literal_count // 4
            bases.append((base, individualize_vertex(self.refiner, self.leaf, base, len(bases) + 1)))
        return bases

    def order_literals(self, bases: list[int]) -> Int32s:
        """By the level that fixed them, its base first. In a matrix of variables, that is row by row."""
        literals, starts = self.leaf[VERTEX, : self.literal_count], self.leaf[LEVEL, : self.literal_count + 1]
        levels = np.maximum(starts[: self.literal_count], np.append(starts[1 : self.literal_count], 0))
        keys = (-np.arange(literals.size), self.root_cells[literals], ~np.isin(literals, bases), levels)
        return literals[np.lexsort(keys)]

    def get_cell(self, level: int, literal: int) -> Int32s:
        restore_partition(self.leaf, level, self.right)
        self.refiner.work[0] += self.leaf.shape[1]
        cell = self.right[CELL, literal]
        return self.right[VERTEX, cell : self.right[END, cell]].copy()

    def find_automorphism(self, level: int, target: int, trace: int) -> Int32s | None:
        """Each literal's image under a symmetry that maps a level's base to `target` and fixes all earlier ones."""
        restore_partition(self.leaf, level, self.left)
        restore_partition(self.leaf, level - 1, self.right)
        self.refiner.work[0] += 2 * self.leaf.shape[1] + self.clauses.items.size // 2 + 5_000
        images = np.empty(self.literal_count, np.int32)
        if individualize_vertex(self.refiner, self.right, target, level) != trace:
            return None
        if not _match_partitions(self.refiner, self.left, self.right, images):
            return None
        if (images[::2] ^ 1 != images[1::2]).any() or (np.bincount(images, minlength=images.size) != 1).any():
            return None
        marks = np.zeros(images.size, np.bool_)
        return images if _is_automorphism(self.clauses, self.clause_keys, self.literal_keys, images, marks) else None


@in_place_kernel
def _refine_colors(clauses: Rows, colors: UInt64s, sums: UInt64s, mixer: UInt64s) -> None:
    """One round of color refinement. `colors` and the zeroed `sums` are per literal; `mixer` is the hash state."""
    for clause in range(clauses.offsets.size - 1):
        mixer[0] = 0
        for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
            mixer[0] += colors[clauses.items[position]] | np.uint64(1)
        color = draw_bits(mixer)
        for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
            sums[clauses.items[position]] += color
    for literal in range(colors.size):
        mixer[0] = colors[literal] + sums[literal] + np.uint64(3) * sums[literal ^ 1]
        colors[literal] = draw_bits(mixer)


@kernel
def _build_graph(clauses: Rows, distinct: Bools, literal_count: int) -> Rows:
    """A literal's first neighbor is its negation. A binary clause is an edge, and any other is a vertex."""
    cursors = np.zeros(literal_count + distinct.size + 2, np.uint32)
    edges = np.zeros(literal_count + 2 * clauses.items.size, np.uint32)
    vertex = literal_count
    for shift in range(2, 0, -1):  # count, then fill
        for literal in range(literal_count):
            edges[cursors[literal + shift]] = literal ^ 1
            cursors[literal + shift] += 1
        vertex = literal_count
        for clause in range(distinct.size):
            start, end = to_int64(clauses.offsets[clause]), to_int64(clauses.offsets[clause + 1])
            for position in range(start, end if distinct[clause] else start):
                member = to_int64(clauses.items[position])
                if end - start == 2:
                    edges[cursors[member + shift]] = clauses.items[2 * start + 1 - position]
                else:
                    edges[cursors[member + shift]], edges[cursors[vertex + shift]] = vertex, member
                    cursors[vertex + shift] += 1
                cursors[member + shift] += 1
            vertex += distinct[clause] and end - start != 2
        for index in range(2, vertex + 1 if shift == 2 else 0):
            cursors[index + 1] += cursors[index]
    return Rows(cursors[: vertex + 1], edges)


@in_place_kernel
def _select_base_literal(partition: Int32Matrix, root_cells: Int32s) -> int:
    """A literal of the smallest non-singleton cell within the first root cell that has one; -1 if none has."""
    best, smallest, cell = -1, NO_LEVEL, 0
    while cell < root_cells.size:
        literal, size = to_int64(partition[VERTEX, cell]), partition[END, cell] - cell
        if best >= 0 and root_cells[literal] != root_cells[best]:
            break
        if 1 < size < smallest:
            best, smallest = literal, size
        cell += size
    return best


@in_place_kernel
def _match_partitions(refiner: Refiner, left: Int32Matrix, right: Int32Matrix, images: Int32s) -> bool:
    """Fix literal pairs until the partitions differ only in singleton cells, and write the mapping to `images`."""
    fixable = to_int64(0)
    while True:
        source = to_int64(0)
        while source < images.size and (is_singleton(left, source) or left[CELL, source] == right[CELL, source]):
            source += 1
        refiner.work[0] += source // 2
        if source == images.size:
            break
        # Mapping a literal to itself where that is possible makes the symmetry a plain swap of rows.
        while fixable < images.size and (is_singleton(left, fixable) or left[CELL, fixable] != right[CELL, fixable]):
            fixable += 1
        if fixable < images.size:
            source = target = fixable
        else:
            target = to_int64(right[VERTEX, left[CELL, source]])
        if right[CELL, target] != left[CELL, source] or is_singleton(right, target):
            return False
        left_trace = individualize_vertex(refiner, left, source, to_int64(1))
        if left_trace != individualize_vertex(refiner, right, target, to_int64(1)):
            return False
    for literal in range(images.size):
        images[literal] = right[VERTEX, left[CELL, literal]] if is_singleton(left, literal) else literal
    return True


@in_place_kernel
def _is_automorphism(clauses: Rows, clause_keys: Int64s, literal_keys: Int64s, images: Int32s, marks: Bools) -> bool:
    """Whether each clause's image is a clause. They are sorted by key, which is the sum of their literals' keys."""
    for clause in range(clause_keys.size):
        start, end = to_int64(clauses.offsets[clause]), to_int64(clauses.offsets[clause + 1])
        key, moved = 0, False
        for position in range(start, end):
            key += literal_keys[images[clauses.items[position]]]
            moved |= images[clauses.items[position]] != clauses.items[position]
        if not moved:
            continue
        low, high = 0, clause_keys.size - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if clause_keys[middle] < key else (low, middle)
        if clauses.offsets[low + 1] - clauses.offsets[low] != end - start:
            return False
        for position in range(start, end):
            marks[images[clauses.items[position]]] = True
        for position in range(clauses.offsets[low], clauses.offsets[low + 1]):
            if not marks[clauses.items[position]]:
                return False
            marks[clauses.items[position]] = False
    return True


@in_place_kernel
def _merge_orbits(orbit_of: UInt32s, images: Int32s) -> None:
    """Unite each literal's orbit with its image's. Afterwards `orbit_of` holds the lowest literal of each orbit."""
    for literal in range(images.size):
        unite_sets(orbit_of, find_root(orbit_of, literal), to_int64(images[literal]))
    for literal in range(images.size):
        orbit_of[literal] = orbit_of[orbit_of[literal]]
