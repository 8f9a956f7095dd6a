"""Where the search starts."""

import numpy as np
from scipy.linalg import lapack

RIDGE = 1e-10


def rounded_minimum_norm(H: np.ndarray, b: np.ndarray, top: np.ndarray) -> np.ndarray:
    """The point of `0 ≤ z ≤ top` nearest to `c + H⁺(b − Hc)`, where c is the centre of the box.

    A ridge just above H's rounding errors stands for the pseudo-inverse, at a twentieth of its cost.
    """
    shifted = H.copy()
    shifted.flat[:: len(b) + 1] += RIDGE * np.abs(H).max() or 1.0
    _, step, failed = lapack.dposv(shifted.T, b - H @ top / 2, overwrite_a=True)
    if failed:
        raise ValueError("H must be positive semi-definite")
    return np.minimum(np.maximum(np.rint(top / 2 + step), 0), top)
