"""Kernels that only borrow their arrays."""

from typing import Any, cast

from ..kernels import Function, kernel


def borrowing_kernel(function: Function) -> Function:
    """A kernel without reference counts, which cost a quarter of the cascade's time.

    The kernels that it calls are compiled likewise. None of them may allocate or return an array.
    """
    compiled = kernel(function)
    cast(Any, compiled).targetoptions["_nrt"] = False
    return compiled
