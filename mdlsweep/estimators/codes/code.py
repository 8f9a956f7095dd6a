"""A two-stage code on a grid (§III-B), and its MDL estimate. Nothing here is particular to one model."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mdlsweep.estimators.search.budget import MOST_GRID_POINTS
from mdlsweep.estimators.search.solve import minimise
from mdlsweep.models.directions import Directions, with_dual


def paper_step(mu: np.ndarray, n: int, alpha: float, sigma: float) -> np.ndarray:
    """Δ = 2√(ασ²/(nμ)), the step along a direction of weight μ, eq. (4)."""
    return 2 * sigma * np.sqrt(alpha / (n * mu))


def _real(name: str, raw: Any) -> np.ndarray:
    try:
        array = np.asarray(raw).astype(float, casting="same_kind", order="C")
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be an array of real numbers") from None
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array


def _by_axis(name: str, raw: ArrayLike, count: int) -> np.ndarray:
    """A positive number for each direction, from that many or from one for all."""
    array = _real(name, raw)
    if array.shape not in ((), (count,)):
        raise ValueError(
            f"{name} must be one number, or {count} for {count} directions, not shape {array.shape}"
        )
    if array.min() <= 0:
        raise ValueError(f"{name} must be above 0, not {array.min():g}")
    return np.broadcast_to(array, count)


def _independent_rows(raw: ArrayLike) -> np.ndarray:
    U = np.atleast_2d(_real("directions", raw))
    if U.ndim != 2 or not 0 < len(U) <= U.shape[1]:
        raise ValueError(f"directions must be from 1 to m rows of length m, not of shape {U.shape}")
    values = np.linalg.eigvalsh(U @ U.T)
    if values[0] <= 1e-12 * values[-1]:
        raise ValueError("directions must be independent, but a combination of them is 0 or nearly so")
    return U


@lru_cache(maxsize=4096)
def log_normaliser(step: float, points: int) -> float:
    """log Σ exp(−x²/2) over a centred grid."""
    half = points * step / 2
    if min(half, 10) < 1000 * step:  # beyond 10 the terms are below rounding
        first = step / 2 * (1 - points % 2)
        x = first + step * np.arange(min((points + 1) // 2, math.ceil(10 / step) + 1))
        return math.log(2 * np.exp((first**2 - x**2) / 2).sum() - points % 2) - first**2 / 2
    # Euler–Maclaurin for the midpoint rule, whose next term is below rounding at a step under 0.01.
    ends = step * half / 12 - 7 * step**3 * half * (half**2 - 3) / 2880
    integral = math.sqrt(2 * math.pi) * math.erf(half / math.sqrt(2))
    return math.log(integral / step + ends * math.exp(-(half**2) / 2))


@dataclass(frozen=True, eq=False, init=False)
class Code:
    """A code for θ = v·directionsᵀ, whose axis i has the points Δ_i (k − (q_i − 1)/2), k = 0 … q_i − 1.

    `directions` holds independent rows of length m. `step` is Δ and `points` is q, each as one number or
    one for each direction. All points have the length Σ log q_i, unless there is a `variance` τ²: then
    L(θ) = Σ θ_i²/(2τ_i²) + log Z, with the Z that makes the Kraft sum 1. Bad input raises `ValueError`.
    """

    directions: np.ndarray | Directions
    step: np.ndarray
    points: np.ndarray
    variance: np.ndarray | None

    def __init__(
        self,
        directions: ArrayLike | Directions,
        step: ArrayLike,
        points: ArrayLike,
        variance: ArrayLike | None = None,
    ) -> None:
        rows = directions if isinstance(directions, Directions) else _independent_rows(directions)
        step, points = _by_axis("step", step, len(rows)), _by_axis("points", points, len(rows))
        if (fractions := points[points % 1 != 0]).size:
            raise ValueError(f"points must be whole numbers, not {fractions[0]:g}")
        if points.max() > MOST_GRID_POINTS:
            raise ValueError(
                f"an axis has {points.max():.2g} points, but float64 resolves at most {MOST_GRID_POINTS:.0e}"
            )
        variance = None if variance is None else _by_axis("variance", variance, len(rows))
        vars(self).update(directions=rows, step=step, points=points.astype(np.int64), variance=variance)

    def directions_in(self, m: int) -> Directions:
        """The directions with their dual basis, for a model of m parameters."""
        if isinstance(self.directions, Directions):
            return self.directions
        if (length := self.directions.shape[1]) != m:
            raise ValueError(f"directions must be rows of length m = {m}, not {length}")
        return with_dual(self.directions, np.full(len(self.step), np.nan))

    @cached_property
    def log_normaliser(self) -> float:
        """The part of the code length that is the same at every point."""
        if self.variance is None:
            return float(np.log(self.points).sum())
        return sum(map(log_normaliser, (self.step / np.sqrt(self.variance)).tolist(), self.points.tolist()))

    def length(self, theta: np.ndarray) -> float:
        """L(θ) in nats, at a grid point. With equal lengths it is eq. (5)."""
        if self.variance is None:
            return self.log_normaliser
        return float(theta @ (theta / self.variance)) / 2 + self.log_normaliser

    def point(self, index: np.ndarray) -> np.ndarray:
        """θ at the given k on each axis."""
        return self.step * (index - (self.points - 1) / 2)

    def position(self, theta: np.ndarray) -> np.ndarray:
        """The inverse of `point`, for any θ."""
        return theta / self.step + (self.points - 1) / 2

    def reference_point(self, theta: np.ndarray) -> np.ndarray:
        """The grid point at which the resolvability of θ* is taken: the nearest, coordinate by coordinate.

        Gaussian lengths first shrink θ*_i by 1 + Δ_i²/(4τ_i²), which is best if the step is that of eq. (4).
        Where q_i is even, θ_i = 0 is a tie. It goes to the upper point, even if θ_i is 0 only to rounding.
        """
        if self.variance is not None:
            theta = theta / (1 + self.step**2 / (4 * self.variance))
        index = np.floor(self.position(theta) + (0.5 + 1e-9))
        return self.point(np.minimum(np.maximum(index, 0), self.points - 1))

    def search_problem(
        self, gram: np.ndarray, cross: np.ndarray, origin: np.ndarray, alpha: float, sigma: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(H, b, counts) such that zHz − 2bz is RSS/(2σ²) + αL at `point(z)`, up to a constant.

        With Φ the n×D projected features, `gram` is ΦᵀΦ and `cross` is Φᵀ(y − Φ·origin), for any `origin`.
        """
        if self.variance is not None:
            ridge = alpha * sigma**2 / self.variance
            gram, cross = gram + np.diag(ridge), cross - ridge * origin
        H = gram * (np.outer(self.step, self.step) / (2 * sigma**2))
        return H, H @ self.position(origin) + self.step / (2 * sigma**2) * cross, self.points

    def fit(
        self, gram: np.ndarray, cross: np.ndarray, origin: np.ndarray, alpha: float, sigma: float, nodes: int
    ) -> tuple[np.ndarray, float]:
        """The MDL estimate θ, and a proven bound in nats on how much shorter a description can be."""
        solution = minimise(*self.search_problem(gram, cross, origin, alpha, sigma), nodes)
        return self.point(solution.point), float(solution.gap)
