"""Crossover: one child from the objects of two parents (section 4.6 of the paper)."""

import numpy as np

from features.gsa.genome import DATA_START, HEADER_SIZE, append_object, append_vertex, compact_genome, get_end, is_full
from features.gsa.sampling import draw_index, select_parent
from problems.kernels import Int32Matrix, Int64s, UInt64s, kernel, to_int64
from solvers.randomness import draw_fraction

_REDUNDANCY_WEIGHT = 4  # the number of new vertices that offset one that is already covered


@kernel
def recombine_population(
    vertex_count: int, parents: Int32Matrix, costs: Int64s, children: Int32Matrix, rng: UInt64s
) -> None:
    """Fill each genome in `children` from two of `parents`, selected by `costs`.

    Objects are drawn with a bias to large ones, and accepted with the odds of their new to their covered vertices.
    """
    parent_rows, offsets = np.zeros(2 * vertex_count, np.int64), np.zeros(2 * vertex_count, np.int64)
    covered_in = np.zeros(vertex_count, np.int64)  # the last child that covered each vertex, counted from 1
    for row in range(len(children)):
        count = to_int64(0)
        for _ in range(2):
            parent_row, offset = select_parent(costs, rng), to_int64(DATA_START)
            while offset < parents[parent_row, 0]:
                parent_rows[count], offsets[count] = parent_row, offset
                offset, count = get_end(parents[parent_row], offset), count + 1
        genome = children[row]
        genome[0] = DATA_START
        while count and not is_full(genome, vertex_count):
            drawn, other = draw_index(rng, count), draw_index(rng, count)
            if parents[parent_rows[other], offsets[other] + 1] > parents[parent_rows[drawn], offsets[drawn] + 1]:
                drawn = other
            parent, offset = parents[parent_rows[drawn]], offsets[drawn]
            count -= 1
            parent_rows[drawn], offsets[drawn] = parent_rows[count], offsets[count]
            new_count = 0
            for position in range(offset + HEADER_SIZE, get_end(parent, offset)):
                new_count += covered_in[parent[position]] <= row
            if draw_fraction(rng) * (new_count + _REDUNDANCY_WEIGHT * (parent[offset + 1] - new_count)) < new_count:
                last = append_object(genome, to_int64(parent[offset]))
                for position in range(offset + HEADER_SIZE, get_end(parent, offset)):
                    append_vertex(genome, last, to_int64(parent[position]))
                    covered_in[parent[position]] = row + 1
        compact_genome(genome, vertex_count)
