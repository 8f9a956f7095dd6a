"""The directions in parameter space that an estimator learns, in any model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlsweep.cells import Undefined


def _read_only(array: np.ndarray) -> np.ndarray:
    """Users' functions see these arrays, and later cells use them again."""
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False)
class Directions:
    """D directions U with their dual basis K (both D×m): θ means v = θK, and v has coordinates θ = vUᵀ."""

    U: np.ndarray
    K: np.ndarray
    #: UUᵀ.
    G: np.ndarray
    #: The weight μ_i of each direction: an eigenvalue of J, or its approximation. NaN if a user chose it.
    mu: np.ndarray
    #: ε₁ = ‖G − I‖₂.
    epsilon1: float = 0.0
    #: For eigenvectors of J, ‖PJP‖_F with P the projector off them.
    rest: float | None = None

    def __post_init__(self) -> None:
        for array in (self.U, self.K, self.G, self.mu):
            _read_only(array)

    def __len__(self) -> int:
        return len(self.mu)

    @property
    def radius(self) -> float:
        """A bound on ‖θ‖ over the ball ‖v‖ ≤ 1 (§IV-C)."""
        return (1 + self.epsilon1) ** 0.5


class Eigenvectors(Directions):
    """Eigenvectors of J with the eigenvalues μ. They are their own dual basis, formed only if asked for."""

    def __init__(self, mu: np.ndarray, vectors: Callable[[], np.ndarray], rest: float | None = None) -> None:
        vars(self).update(
            mu=_read_only(mu.copy()), G=_read_only(np.eye(len(mu))), rest=rest, _vectors=vectors
        )

    @cached_property
    def U(self) -> np.ndarray:
        return _read_only(vars(self)["_vectors"]())

    @property
    def K(self) -> np.ndarray:
        return self.U


def with_dual(U: np.ndarray, mu: np.ndarray) -> Directions:
    """The rows of U as directions, with K = G⁻¹U."""
    G = U @ U.T
    values, vectors = np.linalg.eigh(G)
    if values[0] <= len(G) * np.finfo(float).eps * values[-1]:
        raise Undefined("the D directions are not independent: G is singular to rounding")
    K = ((vectors / values) @ vectors.T) @ U
    return Directions(U, K, G, mu, float(np.abs(values - 1).max()))


class Directed:
    """What a code sees of a model: the directions that the paper codes in it, and their parts by name."""

    #: The number of parameters.
    m: int
    directions: Directions

    @property
    def U(self) -> np.ndarray:
        """The D directions, as rows (D×m)."""
        return self.directions.U

    @property
    def G(self) -> np.ndarray:
        """UUᵀ."""
        return self.directions.G

    @property
    def K(self) -> np.ndarray:
        """The dual basis G⁻¹U, so that θ = vUᵀ for v = θK."""
        return self.directions.K

    @property
    def mu(self) -> np.ndarray:
        """The weight of each direction, in descending order."""
        return self.directions.mu

    @property
    def epsilon1(self) -> float:
        """ε₁ = ‖G − I‖₂."""
        return self.directions.epsilon1


@dataclass(frozen=True, eq=False)
class EigenvectorModel(Directed):
    """What a code sees of a model that has only J's leading eigenvectors to offer."""

    m: int
    directions: Eigenvectors
    #: The input dimension, if the features are made from inputs.
    d: int | None = None
