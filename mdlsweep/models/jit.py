"""The one way that this package compiles a loop."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached on disk and releasing the GIL so that a busy worker still answers.

    Numba's cache notices edits to a kernel's own file only. A kernel must therefore take its helpers
    and constants from that file, or as arguments; a test holds this.
    """
    return numba.njit(cache=True, nogil=True, error_model="numpy", **options)
