"""How every hot loop is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# These let sums vectorise. "nnan" and "ninf" are left out, so NaN and infinity keep their meaning.
_FASTMATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and divide by zero as NumPy does."""
    compiled = numba.njit(nogil=True, fastmath=_FASTMATH, error_model="numpy")(function)
    # A read-only install with no writable home has nowhere to cache, and compiles at each start.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
