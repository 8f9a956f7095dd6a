"""The directions in weight space that an estimator learns."""

from dataclasses import dataclass

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.models.relu.network import basis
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
