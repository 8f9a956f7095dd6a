"""`min_norm`: the least-squares fit of all m weights that has the least norm."""

import numpy as np
import scipy.linalg
from scipy.linalg import blas, lapack

from mdlsweep.estimators.baselines.features import Features, baseline

#: Directions in which X is smaller than this, relative to its norm, count as outside its range.
CUTOFF = 1e-11


def _triangle(X: Features) -> np.ndarray:
    """R, where A = QR. Forming AᵀA would lose every digit near n = m."""
    R = np.zeros((X.side, X.side), order="F")
    for block in X.blocks():
        R = lapack.dtpqrt(0, min(len(R), 64), R, block, overwrite_a=True, overwrite_b=True)[0]
    return R


def _independent_rows(R: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the pivoted QR factor of R that pass the cutoff, and the order of their columns.

    Pivoted QR runs at the speed of memory. Pivoted Cholesky is quick, and picks the same columns until
    rounding hides what is left of RᵀR, so only the remaining columns need the slow way.
    """
    least = CUTOFF * np.linalg.norm(R)
    pivots, seen = lapack.dpstrf(blas.dsyrk(1.0, R, trans=True), overwrite_a=True)[1:3]
    order = pivots - 1
    R[:] = R[:, order]
    R = lapack.dgeqrt(min(len(R), 128), R, overwrite_a=True)[0]
    R[seen:, seen:], rest = scipy.linalg.qr(np.triu(R[seen:, seen:]), mode="r", pivoting=True)
    R[:seen, seen:], order[seen:] = R[:seen, seen:][:, rest], order[seen:][rest]
    return np.triu(R[: np.count_nonzero(np.abs(R.diagonal()) > least)]), order


def _root_of_inverse(X: Features) -> np.ndarray:
    """A matrix B with (AᵀA)⁺ = BBᵀ: the inverse of R, if it has one."""
    R = _triangle(X)
    inverse, singular = lapack.dtrtri(R)
    with np.errstate(over="ignore", invalid="ignore"):
        regular = not singular and np.linalg.norm(R) * np.linalg.norm(inverse) < 1 / CUTOFF
    if regular:
        return inverse
    del inverse
    R, order = _independent_rows(R)
    # With Rᵀ = QS, the pseudo-inverse of R is QS⁻ᵀ.
    Q, S = scipy.linalg.qr(R.T, overwrite_a=True, mode="economic")
    return scipy.linalg.solve_triangular(S, Q.T).T[np.argsort(order)]


def fit(X: Features, y: np.ndarray, sigma: float) -> np.ndarray:
    """X⁺y, by the corrected semi-normal equations."""
    root = X.once(_root_of_inverse)

    def solve(response: np.ndarray) -> np.ndarray:
        return X.leave(root @ (X.enter(response) @ root))

    v = solve(y)
    return v + solve(y - X.times(v))


min_norm = baseline(fit)
