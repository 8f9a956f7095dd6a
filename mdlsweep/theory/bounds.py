"""Bounds on the risk of MDL estimators. Arguments may be numbers, arrays or DataArrays."""

from typing import Any

import numpy as np


def _below_one(epsilon1: Any) -> Any:
    """ε₁, or NaN where it is 1 or more. Arithmetic keeps a DataArray's labels, as `np.where` would not."""
    return epsilon1 + np.where(epsilon1 < 1, 0.0, np.nan)


def bound_code(
    n: Any,
    alpha: Any,
    sigma: Any,
    directions: Any,
    sum_log_mu: Any,
    sum_inverse_root_mu: Any,
    epsilon1: Any = 0.0,
    spare_points: Any = 1,
) -> Any:
    """The first two terms of Theorem 4, eq. (13), and with ε₁ = 0 of Corollary 1. NaN for ε₁ ≥ 1.

    αD(log n + 1)/2n + (α/n) Σ (log c_i + k/(c_i √n)), with c_i = (1 + ε₁)√(μ_i/(ασ²)). The weights enter
    through Σ log μ_i and Σ μ_i^−½. k is `spare_points`: 1 in the paper, 2 if q_i is rounded up to odd.
    """
    scale = (1 + _below_one(epsilon1)) / (sigma * np.sqrt(alpha))
    sum_log_c = directions * np.log(scale) + sum_log_mu / 2
    sum_inverse_c = sum_inverse_root_mu / scale
    return (
        (directions * (np.log(n) + 1) / 2 + sum_log_c + spare_points * sum_inverse_c / np.sqrt(n)) * alpha / n
    )


def bound_tail(sigma: Any, beta: Any, trace: Any, epsilon1: Any = 0.0) -> Any:
    """The third term of Theorem 4, 2(1 + ε₁)(β + ε₁/(1 − ε₁)) tr J/σ², and with ε₁ = 0 of Corollary 1."""
    epsilon1 = _below_one(epsilon1)
    return 2 * (1 + epsilon1) * (beta + epsilon1 / (1 - epsilon1)) * trace / sigma**2


def bound_misspecification(sigma: Any, mean_square: Any) -> Any:
    """Theorem 5's term D_KL(p*‖p_ṽ), where `mean_square` is E (f* − f_ṽ)²."""
    return mean_square / (2 * sigma**2)


def bound_sharp(
    n: Any, alpha: Any, sigma: Any, code_length: Any, directions: Any, stretch: Any, rho: Any
) -> Any:
    """αL/n + (√(s·Dασ²/n) + √ρ)²/(2σ²), which bounds the resolvability for every ‖v*‖ ≤ 1.

    `stretch` is s = λ_max(M^−½ KJKᵀ M^−½), and `rho` is at least λ_max(PJP). It needs no Assumption 1.
    """
    rounding = np.sqrt(stretch * directions * alpha / n)
    return alpha * code_length / n + (rounding + np.sqrt(rho) / sigma) ** 2 / 2


def worst_null_risk(alpha: Any, sigma: Any, top_eigenvalue: Any, d: Any = 1) -> Any:
    """(αd/2) log(1 + λ(1−λ)μ₁/(dσ²)): the most risk that predicting 0 can have over ‖v*‖ ≤ 1.

    For a Gaussian design, with d = 1, it is exact. For a network with d inputs it is an upper bound, by
    Jensen's inequality over the sphere, and is attained as the top eigenfunction tends to ‖x‖.
    """
    return alpha * d / 2 * np.log1p((alpha - 1) * top_eigenvalue / (d * (alpha * sigma) ** 2))


def worst_null_risk_any_law(alpha: Any, sigma: Any, top_eigenvalue: Any) -> Any:
    """λμ₁/(2σ²), which bounds the same for a finite population or any other law of x, since risk ≤ λ·kl."""
    return (1 - 1 / alpha) * top_eigenvalue / (2 * sigma**2)


def discrepancy_floor(alpha: Any, delta: Any) -> Any:
    """−α log(1/δ). A two-stage code's discrepancy is below this with probability at most δ."""
    return alpha * np.log(delta)
