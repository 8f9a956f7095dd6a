"""A cell's chain risk ≤ redundancy ≤ resolvability ≤ bound, for any linear model.

The true function is written f* = θ*·φ + r: φ = XKᵀ are the D projected features, θ* = v*Uᵀ, and the
remainder r holds the dropped directions and any misspecification. An estimate θ then errs by
Δ = e·(φ, r) with e = (θ − θ*, −1), and every value is a form in e, free of cancellation at any σ.
"""

import math
from typing import Protocol

import numpy as np

from mdlsweep.estimators.codes.code import Code, fit_code
from mdlsweep.models.estimate import Estimate


class Population(Protocol):
    """Integrals over x of Δ = e·(φ, r)."""

    def mean_square(self, e: np.ndarray) -> Estimate:
        """E Δ²."""

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Estimate:
        """−α log E exp(−aΔ²), with a = `renyi_rate(alpha, sigma)`."""


def error_of(theta: np.ndarray, theta_true: np.ndarray) -> np.ndarray:
    """e = (θ − θ*, −1)."""
    return np.concatenate((theta - theta_true, (-1.0,)))


def statistics(gram: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """ΦᵀΦ and Φᵀ(y − Φθ*), from the sample's Gram matrix of the D + 2 columns (φ, r, ε)."""
    return gram[:-2, :-2], gram[:-2, -2] + sigma * gram[:-2, -1]


def losses(population: Population, e: np.ndarray, alpha: float, sigma: float) -> dict[str, float]:
    """`risk` and `kl` of one estimate, with their standard errors."""
    risk, square = population.risk(e, alpha, sigma), population.mean_square(e)
    return {
        "risk": risk.value,
        "risk_mc_error": risk.error,
        "kl": square.value / (2 * sigma**2),
        "kl_mc_error": square.error / (2 * sigma**2),
    }


def chain(
    code: Code,
    gram: np.ndarray,
    theta_true: np.ndarray,
    population: Population,
    *,
    n: int,
    alpha: float,
    sigma: float,
    nodes: int,
) -> tuple[np.ndarray, dict[str, float]]:
    """The MDL estimate θ and its stored values. `gram` sums the columns (φ, r, ε) over the sample."""
    theta, gap = fit_code(code, *statistics(gram, sigma), theta_true, sigma, nodes)
    e = error_of(theta, theta_true)
    # RSS(θ) − RSS(f*) = Σ (σε − Δ)² − Σ (σε)².
    excess = e @ gram[:-1, :-1] @ e - 2 * sigma * (e @ gram[:-1, -1])
    nearest = population.mean_square(error_of(code.nearest(theta_true), theta_true))
    length = code.length
    return theta, {
        **losses(population, e, alpha, sigma),
        "redundancy": (excess / (2 * sigma**2) + alpha * length) / n,
        "resolvability": nearest.value / (2 * sigma**2) + alpha * length / n,
        "code_length": length,
        "optimality_gap": gap,
        "even_axes": np.count_nonzero(code.counts % 2 == 0),
        "spare_points": code.spare_points,
    }


def dropped_square(moments: np.ndarray) -> float:
    """The least E Δ² of any θ, from the second moments of (φ, r). `kl_dropped` is this over 2σ²."""
    cross = moments[:-1, -1]
    return max(moments[-1, -1] - cross @ np.linalg.solve(moments[:-1, :-1], cross), 0.0)


def ingredients(
    mu: np.ndarray,
    trace: float,
    *,
    epsilon1: float = 0.0,
    moments: np.ndarray | None = None,
    rho: float = math.nan,
) -> dict[str, float]:
    """What assembly needs of a code's directions to apply the closed-form bounds.

    `trace` is tr J, `epsilon1` is 0 for eigenvectors, `moments` is KJKᵀ and `rho` is ‖PJP‖_F.
    """
    root = np.sqrt(mu)
    stretch = math.nan if moments is None else np.linalg.eigvalsh(moments / np.outer(root, root))[-1]
    left_out = trace - mu.sum()
    return {
        "coded_directions": len(mu),
        "sum_log_mu": np.log(mu).sum(),
        "sum_inverse_root_mu": (1 / root).sum(),
        "trace": trace,
        # Eigenvalues cannot sum to more than the trace, but for rounding. Their approximations can.
        "beta": (left_out if epsilon1 else max(left_out, 0.0)) / trace,
        "code_epsilon1": epsilon1,
        "stretch": stretch,
        "rho": rho,
    }
