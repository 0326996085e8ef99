"""Software prefetching, for kernels whose memory accesses are scattered but known in advance."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic
from numpy.typing import NDArray

PREFETCH_DISTANCE = 48
"""In accesses: enough to hide the latency of main memory."""


def _resolve_prefetch_type(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        byte_pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [byte_pointer, word, word, word])
        instruction = get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        # The flags are: read access, all cache levels, data cache.
        builder.call(instruction, [builder.bitcast(address, byte_pointer), word(0), word(3), word(1)])

    return types.void(array, types.int64), emit


prefetch: Callable[[NDArray[Any], int], None] = intrinsic(_resolve_prefetch_type)
