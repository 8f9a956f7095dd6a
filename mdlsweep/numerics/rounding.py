"""Products and eigenvalues of dense matrices, with bounds on their rounding.

A sum of n products is within n·UNIT of the sum of their absolute values, in whatever order it is taken.
LAPACK's eigenvalues of an n×n matrix A are taken to be within (n + 32)·UNIT·‖A‖₂ of the truth.
"""

import math

import numpy as np
from scipy.linalg import blas, eigh

#: The unit roundoff of float64, and 1% more to cover terms of second order.
UNIT = 1.01 * 2.0**-53

_DOMINANT = 2.0  # J's first eigenvalue passes this at d = 13, where the second is below a quarter of it
_PARKED = 0.1


def _block(length: int) -> int:
    return max(128, math.isqrt(length))


def inner(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A Bᵀ, summed in blocks so that its rounding error is at most `inner_error`·|A||B|ᵀ."""
    block = _block(A.shape[1])
    total = A[:, :block] @ B[:, :block].T
    for start in range(block, A.shape[1], block):
        total += A[:, start : start + block] @ B[:, start : start + block].T
    return total


def inner_error(length: int) -> float:
    """The relative error of `inner` on rows of this length: about 2√length roundings, not `length`."""
    block = _block(length)
    return (min(block, length) + length // block + 1) * UNIT


def second_order(coupling: float, gap: float) -> float:
    """How far an off-diagonal block of norm `coupling` moves eigenvalues across a gap (Li and Li, 2005)."""
    return coupling**2 / gap if gap > coupling else coupling


def _lapack(A: np.ndarray, count: int, vectors: bool) -> tuple[np.ndarray, np.ndarray]:
    n = len(A)
    if not vectors:
        values = eigh(A.T, eigvals_only=True, overwrite_a=True, check_finite=False, driver="evd")
        return values[::-1][:count], np.empty((0, n))
    options = {"driver": "evd"} if 5 * count > n else {"subset_by_index": (n - count, n - 1)}
    values, columns = eigh(A.T, overwrite_a=True, check_finite=False, **options)
    return values[::-1][:count], columns.T[::-1][:count]


def largest(A: np.ndarray, count: int, vectors: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues of J, or of a compression of it, their errors and, if asked for,
    their eigenvectors as rows. A is overwritten.

    LAPACK's error is in proportion to the first eigenvalue, which at large d is thousands of times the
    D-th. So a dominant one is first moved to −_PARKED, below all the others.
    """
    n = len(A)
    v = A[np.argmax(A.diagonal())]
    if count == 1 or v @ A @ v < _DOMINANT * (v @ v):
        values, rows = _lapack(A, count, vectors)
        return values, np.full(count, (n + 32) * UNIT * values[0]), rows

    for _ in range(24):
        v = v @ A
        v /= np.linalg.norm(v)
    image = v @ A
    top, size = image @ v, float(np.linalg.norm(A))
    slack = 4 * (n + 4) * UNIT * size
    coupling = float(np.linalg.norm(image - top * v)) + slack
    blas.dger(-(top + _PARKED), v, v, a=A.T, overwrite_a=True)
    values, rows = _lapack(A, count - 1, vectors)
    error = (n + 32) * UNIT * max(values[0], 2 * _PARKED) + 4 * UNIT * size
    error += 2 * second_order(coupling, min(top - values[0], _PARKED) / 2)
    errors = np.r_[error + slack, np.full(count - 1, error)]
    return np.r_[top, values], errors, np.vstack([v, rows]) if vectors else rows
