"""Closed forms that take numbers, NumPy arrays and labelled arrays alike, without importing xarray."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np


def elementwise(formula: Callable[..., float]) -> Callable[..., Any]:
    """Turn a formula of numbers into a ufunc, which broadcasts and lets a DataArray keep its labels."""
    signature = inspect.signature(formula)
    ufunc = np.frompyfunc(formula, len(signature.parameters), 1)

    @functools.wraps(formula)
    def broadcast(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        with np.errstate(invalid="ignore"):  # a comparison with NaN raises the processor's flag
            result = ufunc(*bound.args)
        return result.astype(float) if np.ndim(result) or hasattr(result, "dims") else result

    return broadcast
