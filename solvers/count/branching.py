"""The search kernel: DPLL with component decomposition, caching and clause learning (Sang and others 2004).

A frame counts one component, as the sum over its branches of the product of their subcomponents' counts. After a
conflict in its first branch, a frame has a single branch instead, which asserts the learned clause's literal at the
previous decision level. So a branch evaluates to 0 only through a conflict at its own level.

If a sibling component is unsatisfiable, learned clauses can make a count too low. The branch that contains both then
ends in a conflict, and removes all cache entries that it added.

Under a projection, existential variables are decided last, and their frames end at the first satisfiable branch.
With weights, all counts are the floats of `floats.py` instead of integers.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from problems.kernels import Floats, Int64s, UInt8s, UInt32s, in_place_kernel, inline_kernel, to_int64
from solvers.count.cache import Cache, find_entry, insert_entry, truncate_cache, write_key
from solvers.count.components import MAX_TABLE_VARIABLES, Splitter, count_by_table, get_bounds, split_component
from solvers.count.floats import FLOAT_HEADER, add_float, multiply_float, set_float
from solvers.count.learning import ASSIGNED, LAST_LEARNED, STORE_END, WORK, Trail, backtrack, learn_clause, propagate
from solvers.count.limbs import LIMB_BITS, add_multiple, count_limbs
from solvers.count.variant import EXISTENTIAL, PROJECTED, WEIGHTED

# A frame's fields. Its sum, its branch's product and that branch's components are consecutive on the stack.
COMPONENT, SUM, PRODUCT, PRODUCT_SIZE, NEXT, TOP = range(6)
OTHER_LITERAL, LEVEL, TRAIL_START, CACHE_START, FIELD_COUNT = range(6, 11)
DEPTH, DECISIONS, HITS, TABLES, LARGEST, COUNTER_COUNT = range(6)
NONE = -1
_TABLE_WORK, _NODE_WORK = 12, 6  # for each variable and clause of a component


class Tree(NamedTuple):
    frames: Annotated[NDArray[np.int64], types.int64[:, ::1]]  # a row of fields per depth
    stack: UInt32s  # component records and limbs, at the offsets in `frames`
    priorities: Floats  # added to each variable's score
    limbs: UInt32s  # scratch space for multiplication
    counters: Int64s  # indexed by `DEPTH` to `LARGEST`
    roles: UInt8s  # by variable; empty for a plain count
    weights: UInt32s  # three floats per weighted variable: for true, false and free
    weight_offsets: Int64s  # by variable, into `weights`
    precision: int  # the mantissa limbs of a float, or 0 for integer counts


@in_place_kernel
def advance_search(tree: Tree, trail: Trail, splitter: Splitter, cache: Cache, margin: int, max_work: int) -> bool:
    """Search until the root frame is counted (True), work reaches `max_work`, or an array has under `margin` free."""
    frames, stack, depth = tree.frames, tree.stack, to_int64(tree.counters[DEPTH])
    while depth >= 0 and trail.counters[WORK] < max_work:
        frame = frames[depth]
        free_store = trail.store.size - trail.counters[STORE_END]
        if min(stack.size - frame[TOP], cache.entries.size - cache.end[0], free_store) < margin:
            break
        if frame[NEXT] < frame[TOP]:
            component = frame[NEXT]
            frame[NEXT] = get_bounds(stack, component)[2]
            if _multiply_if_known(tree, trail, splitter, cache, frame, component):
                continue
            depth += 1
            literal = 2 * _select_variable(tree, trail, splitter, component)
            _open_frame(tree, frames[depth], component, frame[TOP])
            frames[depth, OTHER_LITERAL], frames[depth, LEVEL] = literal ^ 1, depth
            frames[depth, TRAIL_START] = trail.counters[ASSIGNED]
            tree.counters[DECISIONS] += 1
        else:
            _add_product(tree, frame)
            backtrack(trail, frame[TRAIL_START])
            literal, frame[OTHER_LITERAL] = frame[OTHER_LITERAL], NONE
            if literal == NONE:
                depth -= 1
                if depth >= 0:
                    size = frame[PRODUCT] - frame[SUM]
                    size = size if tree.precision else count_limbs(stack, frame[SUM], size)
                    write_key(cache, stack, frame[COMPONENT])
                    insert_entry(cache, stack, frame[SUM], size)
                    _multiply_product(tree, frames[depth], stack, frame[SUM], size)
                    tree.counters[LARGEST] = max(tree.counters[LARGEST], to_int64(stack[frame[COMPONENT]]))
                continue
        depth = _start_branch(tree, trail, splitter, cache, depth, literal)
    tree.counters[DEPTH] = depth
    return depth < 0


@inline_kernel
def _open_frame(tree: Tree, frame: Int64s, component: int, top: int) -> None:
    size = FLOAT_HEADER + tree.precision if tree.precision else to_int64(tree.stack[component]) // LIMB_BITS + 1
    frame[COMPONENT], frame[SUM], frame[PRODUCT] = component, top, top + size
    for position in range(top, frame[PRODUCT]):
        tree.stack[position] = 0


@inline_kernel
def _add_product(tree: Tree, frame: Int64s) -> None:
    """Add the finished branch to the frame's sum. `PRODUCT_SIZE` is 0 only after a conflict."""
    if not frame[PRODUCT_SIZE]:
        return
    if tree.precision:
        add_float(tree.stack, frame[SUM], frame[PRODUCT], tree.precision, tree.limbs)
    else:
        add_multiple(tree.stack, frame[SUM], tree.stack, frame[PRODUCT], frame[PRODUCT_SIZE], 1)
    if tree.roles.size and frame[OTHER_LITERAL] != NONE and tree.roles[frame[OTHER_LITERAL] >> 1] == EXISTENTIAL:
        frame[OTHER_LITERAL] = NONE


@inline_kernel
def _start_branch(tree: Tree, trail: Trail, splitter: Splitter, cache: Cache, depth: int, literal: int) -> int:
    """Assign `literal` in the frame at `depth`. Return the depth at which the search continues."""
    frames, stack = tree.frames, tree.stack
    frames[depth, CACHE_START] = cache.end[0]
    reason = trail.counters[LAST_LEARNED] if frames[depth, LEVEL] < depth else 0
    conflict = propagate(trail, literal, reason, frames[depth, LEVEL])
    if conflict:
        depth = frames[depth, LEVEL]
    frame = frames[depth]
    frame[NEXT] = frame[TOP] = 2 * frame[PRODUCT] - frame[SUM]
    if conflict:
        frame[PRODUCT_SIZE] = 0
        truncate_cache(cache, frame[CACHE_START])
        implied = learn_clause(trail, conflict, depth) if depth else NONE
        if frame[OTHER_LITERAL] != NONE:
            frame[OTHER_LITERAL], frame[LEVEL] = implied, frames[depth - 1, LEVEL]
        return depth
    frame[TOP], free_count = split_component(splitter, trail.is_true, stack, frame[COMPONENT], frame[TOP])
    trail.counters[WORK] += _NODE_WORK * (get_bounds(stack, frame[COMPONENT])[2] - frame[COMPONENT])
    _initialize_product(tree, trail, splitter, frame, free_count)
    return depth


@inline_kernel
def _initialize_product(tree: Tree, trail: Trail, splitter: Splitter, frame: Int64s, free_count: int) -> None:
    """Set the product to the factor of the variables that this branch has assigned or freed, whose score is 0."""
    stack, is_true = tree.stack, trail.is_true
    start, middle, _ = get_bounds(stack, frame[COMPONENT])
    if tree.roles.size:
        for variable in stack[start:middle]:
            if tree.roles[variable] != PROJECTED and not splitter.scores[variable]:
                free_count -= not (is_true[2 * to_int64(variable)] | is_true[2 * to_int64(variable) + 1])
    if not tree.precision:
        frame[PRODUCT_SIZE] = free_count // LIMB_BITS + 1
        for index in range(frame[PRODUCT_SIZE]):
            stack[frame[PRODUCT] + index] = (index == free_count // LIMB_BITS) << (free_count % LIMB_BITS)
        return
    frame[PRODUCT_SIZE] = FLOAT_HEADER + tree.precision
    set_float(stack, frame[PRODUCT], tree.precision, 1 << (free_count % LIMB_BITS), free_count // LIMB_BITS)
    for variable in stack[start:middle]:
        if tree.roles[variable] == WEIGHTED and not splitter.scores[variable]:
            index = 0 if is_true[2 * to_int64(variable)] else 1 if is_true[2 * to_int64(variable) + 1] else 2
            weight = tree.weight_offsets[variable] + index * frame[PRODUCT_SIZE]
            multiply_float(stack, frame[PRODUCT], tree.weights, weight, tree.precision, tree.limbs)


@inline_kernel
def _get_common_role(tree: Tree, component: int) -> int:
    """Return the role of all variables in `component`, or `WEIGHTED` if their roles differ."""
    if not tree.roles.size:
        return PROJECTED
    start, middle, _ = get_bounds(tree.stack, component)
    role = to_int64(tree.roles[tree.stack[start]])
    for variable in tree.stack[start:middle]:
        if tree.roles[variable] != role:
            return WEIGHTED
    return role


@inline_kernel
def _multiply_if_known(
    tree: Tree, trail: Trail, splitter: Splitter, cache: Cache, frame: Int64s, component: int
) -> bool:
    role = _get_common_role(tree, component) if tree.stack[component] <= MAX_TABLE_VARIABLES else WEIGHTED
    if role != WEIGHTED:
        # The cache's next entry is scratch space. An unsatisfiable component is still searched, to learn a clause.
        start = cache.end[0]
        models = count_by_table(splitter, trail.is_true, tree.stack, component)
        size = to_int64(models > 0)
        models = size if role == EXISTENTIAL else models
        if tree.precision:
            set_float(cache.entries, start, tree.precision, models, to_int64(0))
        else:
            cache.entries[start] = models
        tree.counters[TABLES] += 1
        trail.counters[WORK] += _TABLE_WORK * (frame[NEXT] - component)
    else:
        write_key(cache, tree.stack, component)
        start, size = find_entry(cache)
        tree.counters[HITS] += size > 0
    if size:
        _multiply_product(tree, frame, cache.entries, start, size)
    return size > 0


@inline_kernel
def _multiply_product(tree: Tree, frame: Int64s, factor: UInt32s, start: int, size: int) -> None:
    if tree.precision:
        multiply_float(tree.stack, frame[PRODUCT], factor, start, tree.precision, tree.limbs)
        return
    length = frame[PRODUCT_SIZE] + size
    for index in range(length):
        tree.limbs[index] = 0
    for index in range(size):
        add_multiple(
            tree.limbs, index, tree.stack, frame[PRODUCT], frame[PRODUCT_SIZE], to_int64(factor[start + index])
        )
    frame[PRODUCT_SIZE] = count_limbs(tree.limbs, 0, length)
    for index in range(frame[PRODUCT_SIZE]):
        tree.stack[frame[PRODUCT] + index] = tree.limbs[index]


@inline_kernel
def _select_variable(tree: Tree, trail: Trail, splitter: Splitter, component: int) -> int:
    """Maximize the VSADS score (Sang, Beame and Kautz 2005) plus `tree.priorities`."""
    start, middle, _ = get_bounds(tree.stack, component)
    best, max_score = 0, -np.inf
    for variable in tree.stack[start:middle]:
        score = splitter.scores[variable] + trail.activity[variable] + tree.priorities[variable]
        if score > max_score:
            best, max_score = to_int64(variable), score
    return best
