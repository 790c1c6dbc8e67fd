"""The Numba settings that all kernels share, and a prefetch intrinsic."""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic


def compile_kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """Return a decorator for kernels that release the GIL and are cached on disk."""

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # no writable cache directory, as for a service account
            return cast(Function, numba.njit(nogil=True, **options)(function))

    return decorate


def _type_prefetch(typing_context: Any, array: Any, index: Any) -> tuple[Any, Any]:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        hints = [
            cgutils.int32_t(value) for value in (0, 3, 1)
        ]  # read access, high locality, data cache
        function_type = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *hints)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
        builder.call(function, [address, *hints])

    return numba.types.void(array, numba.types.uint64), generate_code


# In a kernel, prefetch array[index] into the CPU cache. An out-of-bounds index is harmless.
prefetch = cast(Callable[[Any, Any], None], intrinsic(_type_prefetch))
