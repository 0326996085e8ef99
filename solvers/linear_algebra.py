"""Dense linear algebra inside kernels, for systems so small that a call to LAPACK costs more than the work."""

from problems.kernels import FloatMatrix, Floats, fastmath_inline_kernel, in_place_kernel

_MIN_PIVOT = 1e-13


@fastmath_inline_kernel
def dot(left: Floats, right: Floats) -> float:
    """The dot product of `left` and the first `left.size` entries of `right`."""
    total = 0.0
    for index in range(left.size):
        total += left[index] * right[index]
    return total


@fastmath_inline_kernel
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    """Add `factor` times the first `target.size` entries of `source` to `target` (axpy)."""
    for index in range(target.size):
        target[index] += factor * source[index]


@in_place_kernel
def solve_linear_system(system: FloatMatrix, size: int, rhs_count: int) -> int:
    """Gaussian elimination on the augmented matrix `system`: `size` equations with `rhs_count` right-hand sides.

    The solutions overwrite the right-hand sides. Returns the determinant's sign, or 0 if the matrix is singular.
    """
    sign, width = 1, size + rhs_count
    for column in range(size):
        pivot = column
        for row in range(column + 1, size):
            if abs(system[row, column]) > abs(system[pivot, column]):
                pivot = row
        if not abs(system[pivot, column]) > _MIN_PIVOT:
            return 0
        if pivot != column:
            sign = -sign
            for index in range(column, width):
                system[pivot, index], system[column, index] = system[column, index], system[pivot, index]
        sign = sign if system[column, column] > 0 else -sign
        scale, source = 1 / system[column, column], system[column, column + 1 : width]
        for index in range(source.size):
            source[index] *= scale
        for row in range(column + 1, size):
            if system[row, column] != 0:
                add_multiple(system[row, column + 1 : width], -system[row, column], source)
    for column in range(size - 1, 0, -1):
        for row in range(column):
            add_multiple(system[row, size:width], -system[row, column], system[column, size:width])
    return sign
