"""How numba kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# A callee without its own flag inherits the caller's fastmath, so it is always spelled out.
_FLAGS = {"nogil": True, "fastmath": False, "error_model": "numpy"}


@cache
def _folder_digest(folder: Path) -> str:
    sources = [path.read_bytes() for path in sorted(folder.glob("*.py"))]
    compiled = [source for source in sources if b"exact01.base.jit" in source or b"numba" in source]
    return hashlib.sha256(b"".join(compiled)).hexdigest()[:10]


def _cached(function: Function, **flags: bool) -> Function:
    # numba's cache watches only the kernel's own file; the name ties it to callees in the same folder.
    function.__qualname__ += "_" + _folder_digest(Path(function.__code__.co_filename).parent)
    try:
        return cast(Function, numba.njit(function, cache=True, **_FLAGS, **flags))
    except RuntimeError:  # nowhere to write a cache
        return cast(Function, numba.njit(function, **_FLAGS, **flags))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function)


def bare_kernel(function: Function) -> Function:
    """A `kernel` that allocates nothing, and so needs no atomic reference counts in its loops."""
    return _cached(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile a helper, which allocates nothing, into the kernels that call it."""
    flags = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, **_FLAGS, **flags))
