"""The leading eigenpairs of J, with proven errors."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.fisher.enclosure import enclose
from mdlsweep.models.relu.fisher.matrix import (
    combine,
    fisher_matrix,
    projected_norm,
    remainder_diagonal,
    remainder_times,
    sum_of_squares,
    whitening,
)
from mdlsweep.models.relu.fisher.regimes import matrix_free
from mdlsweep.numerics.rounding import UNIT, largest
from mdlsweep.theory.spectrum import approx_eigenvalues, limit_eigenvalue

#: The relative error to which the first D eigenvalues are proved.
TOLERANCE = 1e-9

_MOST_PASSES = 16

#: Gives U, and U R and ‖R‖_F² from a pass in float32. It is called only if the iteration is to run.
Start = Callable[[], tuple[np.ndarray, np.ndarray, float]]


class Eigenpairs(NamedTuple):
    """Descending eigenvalues, bounds on their absolute errors, and eigenvectors as orthonormal rows."""

    values: np.ndarray
    errors: np.ndarray
    vectors: np.ndarray
    #: An upper bound, and a close one, on the root of the sum of squares of all other eigenvalues.
    rest: float


def leading_eigenpairs(W: np.ndarray, count: int, start: Start | None = None) -> Eigenpairs:
    """The `count` largest eigenpairs of J. Each vector's largest entry is positive."""
    _check_count(W, count)
    pairs = _iterate(W, start) if matrix_free(len(W), W.shape[1], count) else None
    values, errors, vectors, rest = pairs or _dense(W, count)
    rest = math.hypot(rest, *(values + errors)[count:])
    vectors = vectors[:count]
    signs = np.where(vectors.max(axis=1) >= -vectors.min(axis=1), 1.0, -1.0)
    return Eigenpairs(values[:count], errors[:count], np.multiply(vectors, signs[:, None], order="C"), rest)


def dense_eigenvalues(W: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues of J and their errors, from one m×m matrix and no eigenvectors."""
    _check_count(W, count)
    values, errors, _ = largest(fisher_matrix(W), count)
    return values, errors + _entry_error(W, values)


def _check_count(W: np.ndarray, count: int) -> None:
    if not 1 <= count <= W.shape[1]:
        raise ValueError(f"J has {W.shape[1]} eigenvalues, so count cannot be {count}")


def _entry_error(W: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How far the rounding in `fisher_matrix` moves eigenvalues: that in κ, and that in the norms."""
    return UNIT * ((len(W) + 26) * sum_of_squares(W) + (len(W) + 4) * np.abs(values))


def _dense(W: np.ndarray, count: int) -> Eigenpairs:
    J = fisher_matrix(W)
    values, errors, vectors = largest(J.copy(), count, vectors=True)
    errors += _entry_error(W, values)
    # No matrix of this rank is nearer to J than the root of the other eigenvalues' squares (Eckart–Young).
    J -= vectors.T * values @ vectors
    return Eigenpairs(values, errors, vectors, math.sqrt(sum_of_squares(J)) + errors[0] * math.sqrt(len(J)))


def _start(W: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    U = basis(W)
    return U, *remainder_times(W, U, np.float32)


def _advance(VJ: np.ndarray, H: np.ndarray, T: np.ndarray, shift: float) -> tuple[np.ndarray, ...]:
    """One step of subspace iteration from the Ritz vectors of rows V.

    Takes V(J − shift·I), VJVᵀ and V's whitening. Returns the new rows, the Ritz values, and the squared
    length of each Ritz vector's correction.
    """
    values, rotation = np.linalg.eigh(T @ (H + H.T) @ T.T)
    values, rotation = values[::-1] / 2, rotation.T[::-1] @ T
    step = rotation / (values - shift)[:, None]
    gram = step @ (VJ @ VJ.T) @ step.T
    return combine(whitening(gram) @ step, VJ), values, gram.diagonal() - 1


def _iterate(W: np.ndarray, start: Start | None = None) -> Eigenpairs | None:
    """The first D eigenpairs without storing J, or None if the proof fails.

    Passes in float32 improve the span of U until one pass in float64 should be enough for the proof.
    """
    d = len(W)
    U, VR, squares = start() if start else _start(W)
    V, Z, mu, identity = U, U @ U.T, approx_eigenvalues(d), np.eye(len(U))
    T, VRV = whitening(Z), VR @ U.T
    rest = projected_norm(squares, VR, VRV, T, np.float32)  # J's others interlace below PJP's
    # The error of V lies mostly along eigenvectors of degree 4. Their eigenvalues centre here, and spread
    # by under half of it at first. Such estimates decide the speed, and never what is proved.
    shift = 0.85 * limit_eigenvalue(d, 4) + 0.95 * float(remainder_diagonal(W).mean())
    for done in range(_MOST_PASSES):
        if done:
            VR, _ = remainder_times(W, V, np.float32)
            Z, VRV, T = V @ U.T, VR @ V.T, identity
        VR += combine(Z * mu, U)
        VR -= shift * V
        V, values, corrections = _advance(VR, Z * mu @ Z.T + VRV, T, shift)
        c = min(rest, 0.7 * values[-1])  # about the ceiling that the proof will find
        residuals = corrections * (shift * (0.8 if done else 0.45)) ** 2
        if np.all(residuals * c / (2 * values**2 * (values - c)) < 0.8 * TOLERANCE):
            break
    del VR
    for _ in range(_MOST_PASSES):
        values, unfinished, rounding, VJ, H = enclose(W, U, mu, V)
        if np.isinf(unfinished[0]):
            break
        VJ -= shift * V
        V = _advance(VJ, H, identity, shift)[0]
        if np.all(unfinished <= np.maximum(TOLERANCE * values - rounding, rounding / 8)):
            return Eigenpairs(values, unfinished + rounding, V, rest)
    return None
