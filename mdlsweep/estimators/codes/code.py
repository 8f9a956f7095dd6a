"""The two-stage code of §III-B and §IV-C, and its MDL estimate. Nothing here is particular to the network."""

from dataclasses import dataclass

import numpy as np

from mdlsweep.estimators.search.solve import minimise


@dataclass(frozen=True, eq=False)
class Code:
    """The product grid with points Δ_i (k − (q_i − 1)/2), k = 0 … q_i − 1, all of one code length."""

    spacing: np.ndarray
    counts: np.ndarray
    #: q_i is less than 2r/Δ_i plus this, which is all that eq. (6) needs to know.
    spare_points: int = 1

    @property
    def length(self) -> float:
        """L = Σ log q_i in nats, eq. (5)."""
        return float(np.log(self.counts).sum())

    def point(self, index: np.ndarray) -> np.ndarray:
        """θ at the given k on each axis."""
        return self.spacing * (index - (self.counts - 1) / 2)

    def position(self, theta: np.ndarray) -> np.ndarray:
        """The inverse of `point`, for any θ."""
        return theta / self.spacing + (self.counts - 1) / 2

    def nearest(self, theta: np.ndarray) -> np.ndarray:
        """The grid point nearest θ, coordinate by coordinate.

        Where q_i is even, θ_i = 0 is a tie. It goes to the upper point, even if θ_i is 0 only to rounding.
        """
        index = np.floor(self.position(theta) + (0.5 + 1e-9))
        return self.point(np.minimum(np.maximum(index, 0), self.counts - 1))


def two_stage_code(mu: np.ndarray, radius: float, n: int, alpha: float, sigma: float) -> Code:
    """Δ_i = 2√(ασ²/(nμ_i)), eq. (4), and q_i = ⌈2r/Δ_i⌉."""
    spacing = 2 * sigma * np.sqrt(alpha / (n * mu))
    # A ratio that is whole, but for rounding, must not gain a point.
    return Code(spacing, np.ceil(2 * radius * (1 - 1e-14) / spacing).astype(np.int64))


def search_problem(
    code: Code, gram: np.ndarray, cross: np.ndarray, origin: np.ndarray, sigma: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(H, b, counts) such that zHz − 2bz is RSS/(2σ²) at `code.point(z)`, up to a constant.

    With Φ the n×D projected features, `gram` is ΦᵀΦ and `cross` is Φᵀ(y − Φ·origin), for any `origin`.
    """
    scale = code.spacing / (2 * sigma**2)
    H = gram * (np.outer(code.spacing, code.spacing) / (2 * sigma**2))
    return H, H @ code.position(origin) + scale * cross, code.counts


def fit_code(
    code: Code, gram: np.ndarray, cross: np.ndarray, origin: np.ndarray, sigma: float, nodes: int
) -> tuple[np.ndarray, float]:
    """The MDL estimate θ, and a proven bound in nats on how much shorter a description can be."""
    solution = minimise(*search_problem(code, gram, cross, origin, sigma), nodes)
    return code.point(solution.point), float(solution.gap)
