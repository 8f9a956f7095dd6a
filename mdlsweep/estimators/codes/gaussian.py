"""`mdl_gaussian`: the paper's directions and steps, with short descriptions for points near 0."""

import math

import numpy as np
from scipy.optimize import minimize_scalar

from mdlsweep.estimators.codes.code import Code, paper_step
from mdlsweep.estimators.interface import Geometry, TwoStage
from mdlsweep.models.directions import Directed, Directions
from mdlsweep.numerics.compiling import kernel

#: The grid reaches this many times the radius r.
REACH = 4

_GOLDEN = (math.sqrt(5) - 1) / 2
_SECTIONS = 48
_LOG_A = 25.0


def _code(network: Directed, n: int, alpha: float, sigma: float) -> Code:
    """The points kΔ_i out to 4r, and the variance τ² = r²/D of a coordinate on the sphere of radius r."""
    coded = network.directions
    step = paper_step(coded.mu, n, alpha, sigma)
    # A ratio that is whole, but for rounding, must not lose a point.
    points = 2 * np.floor(REACH * coded.radius * (1 + 1e-14) / step) + 1
    return Code(coded, step, points, coded.radius**2 / len(coded))


@kernel()
def _supremum(weight: float, shrink: float, price: float, edge: float) -> float:
    """sup of weight·(x − k)² + shrink·k² − price·x² over 0 ≤ x ≤ edge, with k nearest x/(1 + shrink).

    While k stays the same this is convex in x², so only the edge and the jumps of k count. A jump is at
    x = u(1 + shrink) for a half-integer u, and the value on either side of it is a quadratic in u.
    """
    k = math.floor(edge / (1 + shrink) + 0.5)
    best = max(weight * (edge - k) ** 2 + shrink * k * k - price * edge**2, 0.0)
    if k == 0:
        return best
    curvature = weight * shrink**2 + shrink - price * (1 + shrink) ** 2
    slope = shrink * abs(weight - 1)  # on the higher side of the jump
    u = math.floor(min(-slope / (2 * curvature), k - 1)) + 0.5 if curvature < 0 else k - 0.5
    return max(best, (curvature * u + slope) * u + (weight + shrink) / 4)


@kernel()
def _dual(weight: float, nu: float, shrinks: np.ndarray, edges: np.ndarray, counts: np.ndarray) -> float:
    """νr² + Σ sup (c_i − νθ²), in units of 2α/n. Here `nu` is νr² in those units."""
    total = nu
    for i in range(len(counts)):
        total += counts[i] * _supremum(weight, shrinks[i], nu / edges[i] ** 2, edges[i])
    return total


@kernel()
def _least_dual(weight: float, shrinks: np.ndarray, edges: np.ndarray, counts: np.ndarray) -> float:
    """`_dual` at its best ν, by golden section. It is convex in ν, and at least ν."""
    low, high = 0.0, _dual(weight, 0.0, shrinks, edges, counts)
    left, right = (1 - _GOLDEN) * high, _GOLDEN * high
    at_left, at_right = (
        _dual(weight, left, shrinks, edges, counts),
        _dual(weight, right, shrinks, edges, counts),
    )
    for _ in range(_SECTIONS):
        if at_left < at_right:
            high, right, at_right = right, left, at_left
            left = high - _GOLDEN * (high - low)
            at_left = _dual(weight, left, shrinks, edges, counts)
        else:
            low, left, at_left = left, right, at_right
            right = low + _GOLDEN * (high - low)
            at_right = _dual(weight, right, shrinks, edges, counts)
    return min(at_left, at_right)


def _bounds(code: Code, geometry: Geometry, n: int, alpha: float, sigma: float) -> dict[str, float]:
    """A bound on the resolvability for every ‖v*‖ ≤ 1. Any a > 0 and ν ≥ 0 give one; the least is taken.

    With c_i(θ) = (1 + a)sμ_i(θ − t_i)²/(2σ²) + αt_i²/(2nτ²) at the `reference_point` t, it is
    α log Z/n + νr² + Σ sup_{|θ|≤r} (c_i(θ) − νθ²) + (1 + 1/a)ρ/(2σ²).
    """
    coded, stretch, dropped = code.directions, geometry.stretch, geometry.rho / (2 * sigma**2)
    assert isinstance(coded, Directions) and code.variance is not None
    steps, counts = np.unique(code.step, return_counts=True)
    axes = steps**2 / (4 * code.variance[0]), coded.radius / steps, counts

    def bound(log_a: float) -> float:
        a = math.exp(log_a)
        return 2 * alpha / n * _least_dual((1 + a) * stretch, *axes) + (1 + 1 / a) * dropped

    least = minimize_scalar(bound, bounds=(-_LOG_A, _LOG_A), method="bounded", options={"xatol": 1e-6}).fun
    return {"uniform_bound": alpha * code.log_normaliser / n + least}


mdl_gaussian = TwoStage(_code, _bounds)
