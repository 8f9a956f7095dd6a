"""A proven lower bound, from any multipliers.

With `p_i(x) = λ_i (x − a_i)(x − b_i)`, which is non-negative on the box's integers if λ_i > 0 and a_i, b_i
are neighbours, or λ_i < 0 and they are the box's ends, and with `RᵀR = H − diag(λ)`,

    xᵀHx + 2gᵀx + offset = bound + ‖Rx + y‖² + Σ p_i(x_i)

is an identity. Every term after the first is non-negative.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from mdlsweep.estimators.search.problem import Problem
from mdlsweep.estimators.search.relaxation import Relaxation
from mdlsweep.numerics.compiling import kernel

RETREAT = 0.12


class Certificate(NamedTuple):
    """The identity above, with the coordinates permuted: the surest last."""

    bound: float
    order: np.ndarray
    columns: np.ndarray
    """Rᵀ: row k holds column k of R."""
    y: np.ndarray
    axes: np.ndarray
    """Row k is (λ, a, b, low, high)."""


def certify(problem: Problem, relaxation: Relaxation) -> Certificate:
    """The bound from the relaxation's multipliers, lowered until `H − diag(λ)` is positive definite."""
    H, g, offset, low, high = problem
    _, multiplier, cell, spread = relaxation
    # H_ii − λ_i is about the price of changing x_i. Enumeration starts from the last coordinate: the dear
    # ones hardly branch, and once they are set the cheap ones are nearly forced.
    order = (H.diagonal() - multiplier).argsort(kind="stable")
    A, h, axes = np.empty_like(H), np.empty_like(g), np.empty((len(g), 5))
    retreat, failed = RETREAT, True
    while failed:
        constant = _subtract_penalties(H, g, low, high, multiplier, cell, spread, retreat, order, A, h, axes)
        R, failed = lapack.dpotrf(A.T, overwrite_a=True)
        retreat *= 2
    y = lapack.dtrtrs(R, h, trans=1)[0]
    return Certificate(float(offset + constant - y @ y), order, R.T, y, axes)


@kernel()
def _subtract_penalties(
    H: np.ndarray,
    g: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    multiplier: np.ndarray,
    cell: np.ndarray,
    spread: np.ndarray,
    retreat: float,
    order: np.ndarray,
    A: np.ndarray,
    h: np.ndarray,
    axes: np.ndarray,
) -> float:
    """Writes `xᵀHx + 2gᵀx − Σ p_i(x_i)` as `xᵀAx + 2hᵀx` (permuted; A's lower half) plus the value returned.

    The best multipliers leave A singular along the unsure coordinates, so those retreat the most. At
    `retreat = 1` no multiplier is positive, and beyond it the ridge outgrows any rounding error in H.
    """
    constant = 0.0
    for k, i in enumerate(order):
        need = min(4 * spread[i] + 0.1, 1.0) * min(1 - multiplier[i] / H[i, i], 1.0)
        share = min(retreat * max(need, retreat**2), 1.0)
        width = high[i] - low[i]
        # The box's penalty has slope λ·width at the ends, so a wide box can afford only a small change.
        available = multiplier[i] if multiplier[i] > 0 else min(-multiplier[i], H[i, i] / width)
        weight = multiplier[i] - share * available - 1e-3 * retreat**2 * H[i, i] / width**2
        a, b = (cell[i], cell[i] + 1) if weight > 0 else (low[i], high[i])
        for j in range(k):
            A[k, j] = H[i, order[j]]
        A[k, k], h[k] = H[i, i] - weight, g[i] + weight * (a + b) / 2
        constant -= weight * a * b
        axes[k, 0], axes[k, 1], axes[k, 2], axes[k, 3], axes[k, 4] = weight, a, b, low[i], high[i]
    return constant
