"""How every hot loop is compiled."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., object])

# These let sums vectorise. "nnan" and "ninf" are left out, so NaN and infinity keep their meaning.
_FASTMATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": _FASTMATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Otherwise a fresh process and one that loads the cache bind different copies of a callee, whose sums
    # are ordered differently, and the first run's detections differ from every later run's.
    "forceinline": True,
}


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and divide by zero as NumPy does."""
    compiled = numba.njit(**_OPTIONS)(function)
    # A read-only install with no writable home has nowhere to cache, and compiles at each start.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def brief_kernel(function: Function) -> Function:
    """A kernel of a few microseconds. It keeps the GIL, which would take longer to get back."""
    compiled = kernel(function)
    cast(Any, compiled).targetoptions["nogil"] = False
    return compiled


def borrowing_kernel(function: Function) -> Function:
    """A kernel without reference counts, which can cost a quarter of the time where many arrays are passed.

    The kernels that it calls are compiled likewise. None of them may allocate or return an array.
    """
    compiled = kernel(function)
    cast(Any, compiled).targetoptions["_nrt"] = False
    return compiled


def inner_kernel(function: Function) -> Function:
    """A kernel that only kernels call. It compiles sooner, since no code unpacks its arguments."""
    return register_jitable(**_OPTIONS)(function)


def inlined_kernel(function: Function) -> Function:
    """A kernel compiled as part of its caller. Otherwise it and its callees are optimised once more."""
    return cast(Function, numba.njit(**_OPTIONS, inline="always")(function))


@contextmanager
def compiling() -> Iterator[None]:
    """Collect garbage seldom. Compiling makes millions of objects, and a fifth of its time goes on that."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, 10, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
