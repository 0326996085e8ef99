"""Declaring numba kernels: each has one signature, read from its annotations, and a cache that cannot go stale."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from problems.kernel_cache import KernelCache

# Annotations for a kernel's arguments. All arrays are C-contiguous.
Text = Annotated[NDArray[np.uint8], types.Array(types.uint8, 1, "C", readonly=True)]
Bools = Annotated[NDArray[np.bool_], types.boolean[::1]]
Int32s = Annotated[NDArray[np.int32], types.int32[::1]]
Int64s = Annotated[NDArray[np.int64], types.int64[::1]]
UInt8s = Annotated[NDArray[np.uint8], types.uint8[::1]]
UInt32s = Annotated[NDArray[np.uint32], types.uint32[::1]]
UInt64s = Annotated[NDArray[np.uint64], types.uint64[::1]]
Float32s = Annotated[NDArray[np.float32], types.float32[::1]]
Floats = Annotated[NDArray[np.float64], types.float64[::1]]
FloatMatrix = Annotated[NDArray[np.float64], types.float64[:, ::1]]
Int32Matrix = Annotated[NDArray[np.int32], types.int32[:, ::1]]
BitMatrix = Annotated[NDArray[np.uint64], types.uint64[:, ::1]]  # one bitset per row

to_int64 = cast(Callable[[Any], int], np.int64)
"""Cast to int64. Inside a kernel, `int()` leaves a narrow, unsigned or literal type unchanged."""

_SCALARS = {bool: types.boolean, int: types.int64, float: types.float64}
_INLINE_OPTIONS = {
    "error_model": "numpy",
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list[Any] = []
"""Every kernel that has been imported, as a numba dispatcher."""


def kernel(function: Function) -> Function:
    """Compile and cache a function that Python calls.

    Its arguments are annotated with the array types above, `bool`, `int`, `float`, or a NamedTuple of those.
    """
    return _create_dispatcher(function)


def in_place_kernel(function: Function) -> Function:
    """A kernel that allocates and returns no array. Like `inline_kernel`, it disables reference counting."""
    return _create_dispatcher(function, _nrt=False)


def _create_dispatcher(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
    dispatcher._cache = KernelCache(dispatcher, lambda: [*map(_describe_type, _get_signature(dispatcher))])
    KERNELS.append(dispatcher)
    return cast(Function, dispatcher)


def inline_kernel(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates no array. It is inlined.

    It is compiled without reference counting, which would otherwise cost two atomic operations for each array
    that it is passed, on every call.
    """
    return cast(Function, numba.njit(function, **_INLINE_OPTIONS))


def fastmath_inline_kernel(function: Function) -> Function:
    """A `inline_kernel` that may reorder floating-point additions, so that its sums use vector instructions."""
    return cast(Function, numba.njit(function, fastmath={"reassoc", "contract"}, **_INLINE_OPTIONS))


def load_kernel(dispatcher: Any) -> None:
    """Compile a kernel, or read it from the cache. From then on, other argument types are an error."""
    if _get_signature(dispatcher) not in dispatcher.signatures:
        dispatcher.compile(_get_signature(dispatcher))
    dispatcher.disable_compile()


def is_cached(dispatcher: Any) -> bool:
    """Whether a kernel was compiled before. Only for progress reporting: `load_kernel` does not depend on it."""
    return any(dispatcher._cache.directory.glob("*.nbi"))


@cache
def _get_signature(dispatcher: Any) -> tuple[Any, ...]:
    hints = get_type_hints(dispatcher.py_func, include_extras=True)
    return tuple(_to_numba_type(hint) for name, hint in hints.items() if name != "return")


def _to_numba_type(hint: Any) -> Any:
    if hasattr(hint, "__metadata__"):
        return hint.__metadata__[0]
    if hint in _SCALARS:
        return _SCALARS[hint]
    fields = get_type_hints(hint, include_extras=True).values()
    return types.BaseTuple.from_types([_to_numba_type(field) for field in fields], hint)


def _describe_type(numba_type: Any) -> object:
    """numba prints a NamedTuple without its module and field names, both of which compiled code depends on."""
    if isinstance(numba_type, types.BaseNamedTuple):
        return repr(numba_type.instance_class), numba_type.fields, [*map(_describe_type, numba_type.types)]
    return str(numba_type)
