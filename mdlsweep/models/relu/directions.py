"""The directions in weight space that an estimator learns, and the vectors of Corollary 2."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.theory.spectrum import approx_eigenvalues, directions


@dataclass(frozen=True, eq=False)
class Directions:
    """D directions U with their dual basis K (both D×m): θ means v = θK, and v has coordinates θ = vUᵀ."""

    U: np.ndarray
    K: np.ndarray
    #: The weight μ_i of each direction: an eigenvalue of J, or its approximation.
    mu: np.ndarray
    #: UUᵀ, or None for eigenvectors.
    G: np.ndarray | None = None
    #: ε₁ = ‖UUᵀ − I‖₂.
    epsilon1: float = 0.0
    #: For eigenvectors, ‖PJP‖_F with P the projector off them.
    rest: float | None = None

    @property
    def radius(self) -> float:
        """A bound on ‖θ‖ over the ball ‖v‖ ≤ 1 (§IV-C)."""
        return (1 + self.epsilon1) ** 0.5


@functools.lru_cache(maxsize=8)
def square_mixing(d: int) -> np.ndarray:
    """The d×d matrix that takes the rows w_γ²/|w| to v⁰ and the d − 1 rows v̄^(γ) of eq. (10)."""
    unrefined = (math.sqrt(d) * np.eye(d) - 1 / math.sqrt(d)) / math.sqrt(2)
    refined = math.sqrt(1 + 2 / d) * (unrefined[:-1] - unrefined[-1] / (math.sqrt(d) + 1))
    return np.vstack([np.full(d, 1 / math.sqrt(d)), refined])


def basis(W: np.ndarray) -> np.ndarray:
    """U (D×m): the rows v⁰; W_l; v̄^(γ); v̄^(α,β) for α < β in lexical order (Corollary 2).

    Column j is ψ(w_j), for one function ψ that is homogeneous of degree 1. No column of W may be zero.
    """
    d, m = W.shape
    unit = W / np.sqrt(np.einsum("ij,ij->j", W, W))
    U = np.empty((directions(d), m))
    mixed = square_mixing(d) @ (W * unit)
    U[0], U[1 : d + 1], U[d + 1 : 2 * d] = mixed[0], W, mixed[1:]
    unit *= math.sqrt(d + 2)
    row = 2 * d
    for alpha in range(d - 1):
        np.multiply(W[alpha], unit[alpha + 1 :], out=U[row : row + d - 1 - alpha])
        row += d - 1 - alpha
    return U


def paper_directions(W: np.ndarray) -> Directions:
    """The vectors of Corollary 2, with K = G⁻¹U and the weights μ̃ of eq. (12)."""
    d, m = W.shape
    if m < (D := directions(d)):
        raise Undefined(f"m = {m} is less than D = {D}, so the D directions are not independent")
    U = basis(W)
    G = U @ U.T
    values, vectors = np.linalg.eigh(G)
    if values[0] <= D * np.finfo(float).eps * values[-1]:
        raise Undefined("the D directions are not independent: G is singular to rounding")
    K = ((vectors / values) @ vectors.T) @ U
    return Directions(U, K, approx_eigenvalues(d), G, float(np.abs(values - 1).max()))
