"""The Numba decorator for the forest's kernels."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from explainers.jit import compile_kernel

# Reference counting, or passing tuples of arrays, would cost more than a small helper's body.
_compile = compile_kernel(error_model="numpy", _nrt=False, forceinline=True)

# Numba invalidates its cache when a kernel's own file changes, but not when a callee's file does.
# So each cache key includes a checksum of all the kernel files.
SOURCE_CHECKSUM = zlib.crc32(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function`. It cannot allocate and has no bounds checks, so callers must validate."""
    function.__qualname__ += f"_{SOURCE_CHECKSUM:08x}"
    return _compile(function)
