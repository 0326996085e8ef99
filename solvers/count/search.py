"""The driver of the component search: it owns the state, and grows its arrays between kernel calls."""

import math

import numpy as np

from problems.count.answer import Count
from problems.kernels import Floats, UInt32s
from problems.sat.formula import Formula
from solvers.count import branching
from solvers.count.branching import CACHE_START, DEPTH, LEVEL, NONE, OTHER_LITERAL, TOP, Tree
from solvers.count.cache import FIRST_ENTRY, create_cache, move_entries
from solvers.count.components import build_root_component, create_splitter
from solvers.count.elimination import Elimination, find_elimination
from solvers.count.floats import FLOAT_HEADER, decode_float, encode_floats
from solvers.count.learning import CONFLICTS, STORE_END, WORK, create_trail, reduce_learned_clauses
from solvers.count.limbs import LIMB_BITS, to_int
from solvers.count.precision import MAX_EXACT_PRECISION, FloatCount, count_weighted
from solvers.count.variant import EXISTENTIAL, Variant

_MAX_CACHE_WORDS = 1 << 27
_MAX_ARRAY_WORDS = 1 << 31  # offsets are 32-bit, and a watch needs one extra bit
_SLICE_WORK = 2_000_000
_REDUCE_INTERVAL = 2_000
ORDERING_WORK = 100_000_000
_DEPTH_WEIGHT = 100.0
_EXISTENTIAL_PENALTY = 1e13  # exceeds every score and priority


class Search:
    """Every clause of `formula` must have at least two literals. Weights need a `precision`, in limbs."""

    def __init__(
        self, formula: Formula, priorities: Floats | None = None, variant: Variant | None = None, precision: int = 0
    ) -> None:
        variables, root = formula.variable_count, build_root_component(formula)
        self._margin = 2 * root.size + 16 + 4 * precision  # the maximum that one step adds to any array
        _check_size(8 * self._margin + formula.clauses.items.size)
        limbs = FLOAT_HEADER + precision if precision else variables // LIMB_BITS + 1
        self._sum = slice(root.size, root.size + limbs)
        stack = np.zeros(8 * self._margin, np.uint32)
        stack[: root.size] = root
        # The first frame has one branch, on the variable that is always true.
        frames = np.zeros((variables + 2, branching.FIELD_COUNT), np.int64)
        frames[0, [branching.SUM, branching.PRODUCT, OTHER_LITERAL]] = self._sum.start, self._sum.stop, 2 * variables
        priorities = np.zeros(variables) if priorities is None else priorities
        counters = np.zeros(branching.COUNTER_COUNT, np.int64)
        roles, weights, offsets = np.zeros(0, np.uint8), np.zeros(0, np.uint32), np.zeros(variables, np.int64)
        if variant and not variant.is_plain:
            roles, priorities = variant.roles, priorities - _EXISTENTIAL_PENALTY * (variant.roles == EXISTENTIAL)
            _check_size(3 * limbs * len(variant.weights))
            weights = encode_floats((x for pair in variant.weights.values() for x in (*pair, sum(pair))), precision)
            offsets[list(variant.weights)] = 3 * limbs * np.arange(len(variant.weights))
        scratch = np.empty(2 * limbs, np.uint32)
        self.tree = Tree(frames, stack, priorities, scratch, counters, roles, weights, offsets, precision)
        self.trail, self._splitter = create_trail(formula), create_splitter(formula)
        self._cache = create_cache(4 * self._margin)
        self._last_reduce = 0

    def run(self, max_work: float = math.inf) -> int | None:
        """Return the unweighted count, or None once the total work reaches `max_work`."""
        return to_int(self.tree.stack[self._sum]) if self._advance(max_work) else None

    def run_weighted(self, max_work: float) -> FloatCount | None:
        """Like `run`. The limit is lower at a high precision, whose arithmetic the work does not include."""
        if not self._advance(max_work / math.ceil(self.tree.precision / MAX_EXACT_PRECISION) ** 2):
            return None
        return FloatCount(*decode_float(self.tree.stack[self._sum]), int(self.trail.counters[WORK]))

    def _advance(self, max_work: float) -> bool:
        while (work := int(self.trail.counters[WORK])) < max_work:
            self._ensure_capacity()
            limit = int(min(max_work, work + _SLICE_WORK))
            if branching.advance_search(self.tree, self.trail, self._splitter, self._cache, self._margin, limit):
                return True
        return False

    def estimate_log_progress(self) -> float:
        """Return log2 of the completed fraction, assuming that both branches of each decision cost the same."""
        frames = self.tree.frames[1 : self.tree.counters[DEPTH] + 1]
        decided = frames[frames[:, LEVEL] == np.arange(1, len(frames) + 1)]
        exponents = np.append(np.flatnonzero(decided[:, OTHER_LITERAL] == NONE), len(decided)) + 1
        return float(np.logaddexp2.reduce(-exponents))

    def _ensure_capacity(self) -> None:
        tree, trail, cache = self.tree, self.trail, self._cache
        conflicts = int(trail.counters[CONFLICTS])
        interval = _REDUCE_INTERVAL + 4 * math.isqrt(conflicts)
        if conflicts > self._last_reduce + interval:
            reduce_learned_clauses(trail, interval)
            self._last_reduce = conflicts
        if trail.store.size - trail.counters[STORE_END] < self._margin:
            self.trail = trail._replace(store=_grow_array(trail.store))
        if tree.stack.size - tree.frames[tree.counters[DEPTH], TOP] < self._margin:
            self.tree = tree._replace(stack=_grow_array(tree.stack))
        if cache.entries.size - cache.end[0] < self._margin:
            if cache.entries.size < _MAX_CACHE_WORDS:
                self._cache = create_cache(cache.entries.size)
                move_entries(cache, FIRST_ENTRY, self._cache)
            else:
                starts = tree.frames[:, CACHE_START]
                starts[:] = np.maximum(starts - move_entries(cache, int(cache.end[0]) // 2, cache), FIRST_ENTRY)


def _grow_array(words: UInt32s) -> UInt32s:
    _check_size(2 * words.size)
    grown = np.empty(2 * words.size, np.uint32)
    grown[: words.size] = words
    return grown


def _check_size(words: int) -> None:
    if words > _MAX_ARRAY_WORDS:
        raise MemoryError(f"the search needs an array of {words:,} words, over the limit of {_MAX_ARRAY_WORDS:,}")


def count_models(
    formula: Formula, variant: Variant, priorities: Floats | None = None, max_work: float = math.inf
) -> Count | None:
    """Return None once the work reaches `max_work`."""
    if variant.weights:
        return count_weighted(variant, lambda limbs: Search(formula, priorities, variant, limbs).run_weighted(max_work))
    models = Search(formula, priorities, variant).run(max_work)
    return None if models is None else Count(models)


def count_guided(formula: Formula, variant: Variant) -> Count | None:
    return count_models(formula, variant, compute_priorities(find_elimination(formula, ORDERING_WORK)))


def compute_priorities(elimination: Elimination) -> Floats:
    """Prefer variables near the root of the elimination tree (Korhonen and Järvisalo 2021)."""
    return -_DEPTH_WEIGHT * elimination.depths
