"""Work space for vectorised loops."""

import math

import numpy as np

_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """Zeros that start on a cache line. NumPy's own do not, and then every other vector load spans two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _LINE, np.uint8)
    start = -raw.ctypes.data % _LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def padded(A: np.ndarray, dtype: type, *multiples: int) -> np.ndarray:
    """An aligned copy of A, with zeros up to the next multiple along each axis."""
    out = aligned_zeros(tuple(n + -n % k for n, k in zip(A.shape, multiples, strict=True)), dtype)
    out[tuple(map(slice, A.shape))] = A
    return out
