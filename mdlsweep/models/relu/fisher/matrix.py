"""The Fisher matrix J = E[XᵀX] = Uᵀ diag(μ̃) U + R of the output layer (Corollary 2)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, qr

from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.fisher.regimes import single_is_enough
from mdlsweep.numerics.arc_cosine import AT_ONE, kernel_matrix, off_diagonal_times
from mdlsweep.theory.spectrum import approx_eigenvalues

#: The share of ‖R‖_F² that covers the rounding of a pass, some ten times the most that tests observe.
ALLOWANCE: dict[type, float] = {np.float32: 4e-6, np.float64: 1e-11}


class FisherSummary(NamedTuple):
    """What `risk` needs of J, for output layers V."""

    #: V J Vᵀ.
    moments: np.ndarray
    #: A bound on ‖PJP‖_F, with P the projector off the span of U.
    rho: float
    #: If the moments are not exact: the form that gives the standard error of their quadratic form, and
    #: what must be added to them to bound the true ones.
    errors: np.ndarray | None = None
    margin: np.ndarray | float = 0.0


def fisher_matrix(W: np.ndarray) -> np.ndarray:
    """J (m×m): J_ij = |w_i||w_j| κ(t), κ(t) = (√(1−t²) + (π − arccos t) t)/2π, with t their cosine."""
    return kernel_matrix(W)


def remainder_diagonal(W: np.ndarray) -> np.ndarray:
    """The diagonal of R."""
    return AT_ONE * np.einsum("ij,ij->j", W, W)


def with_diagonal(
    W: np.ndarray, V: np.ndarray, product: np.ndarray, squares: float
) -> tuple[np.ndarray, float]:
    """V R and ‖R‖_F², from V R₀ (overwritten) and ‖R₀‖_F². The diagonal is largest, and stays in float64."""
    diagonal = remainder_diagonal(W)
    product += V * diagonal
    return product, squares + diagonal @ diagonal


def remainder_times(W: np.ndarray, V: np.ndarray, precision: type) -> tuple[np.ndarray, float]:
    """V R and ‖R‖_F², from one pass in `precision`."""
    return with_diagonal(W, V, *off_diagonal_times(W, V, precision))


def fisher_times(W: np.ndarray, V: np.ndarray) -> np.ndarray:
    """V J for rows V, in float64, without storing J."""
    U = basis(W)
    return (V @ U.T * approx_eigenvalues(len(W))) @ U + remainder_times(W, V, np.float64)[0]


def sum_of_squares(A: np.ndarray) -> float:
    """‖A‖_F²."""
    flat = A.ravel(order="K")
    return float(flat @ flat)


def combine(A: np.ndarray, V: np.ndarray) -> np.ndarray:
    """A V, stored by columns as a pass wants it."""
    return (V.T @ A.T).T


def whitening(gram: np.ndarray) -> np.ndarray:
    """The lower triangular matrix that makes rows with this Gram matrix orthonormal."""
    return lapack.dtrtri(np.linalg.cholesky(gram), lower=True)[0]


def orthonormal(V: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the rows of V, as by Gram–Schmidt."""
    if V.shape[1] < 4 * len(V):  # the rows may be nearly dependent, which rules out Cholesky's quick way
        return qr(V.T, mode="economic", check_finite=False)[0].T
    return combine(whitening(V @ V.T), V)


def projected_norm(squares: float, UA: np.ndarray, UAU: np.ndarray, T: np.ndarray, precision: type) -> float:
    """‖PAP‖_F rounded upwards, with P the projector off rows U, given ‖A‖_F², UA, UAUᵀ and U's whitening."""
    allowed = squares * (1 + ALLOWANCE[precision])
    return math.sqrt(allowed - 2 * np.vdot(T @ (UA @ UA.T), T) + sum_of_squares(T @ UAU @ T.T))


def summarise(d: int, Z: np.ndarray, C: np.ndarray, BRB: np.ndarray) -> np.ndarray:
    """V J Vᵀ for V = C B, given Z = V Uᵀ and B R Bᵀ."""
    summary = Z * approx_eigenvalues(d) @ Z.T + C @ BRB @ C.T
    return (summary + summary.T) / 2


def fisher_summary(W: np.ndarray, V: np.ndarray) -> tuple[np.ndarray, float]:
    """V J Vᵀ, and ρ = ‖PJP‖_F = ‖PRP‖_F rounded upwards, with P the projector off the span of U.

    One pass over R serves both. It carries a basis of that span, and only those rows of V that leave it.
    It is in float32 wherever that leaves vJvᵀ good to about 1e-7 of itself.
    """
    d, m = W.shape
    U = basis(W)
    Q = orthonormal(U)
    inside = V @ Q.T
    outside = V - inside @ Q
    leaves = np.einsum("ij,ij->i", outside, outside) > 1e-22 * np.einsum("ij,ij->i", V, V)
    carried = np.hstack([Q.T, outside[leaves].T]).T
    coordinates = np.hstack([inside, np.eye(len(V))[:, leaves]])

    precision = np.float32 if single_is_enough(d, m) else np.float64
    product, squares = remainder_times(W, carried, precision)
    moments, D = product @ carried.T, len(Q)
    rho = projected_norm(squares, product[:D], moments[:D, :D], np.eye(D), precision) if m > D else 0.0
    return summarise(d, V @ U.T, coordinates, moments), rho
