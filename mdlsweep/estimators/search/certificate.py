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
from mdlsweep.models.jit import kernel

RETREAT = 0.15


class Certificate(NamedTuple):
    """The identity above, with the coordinates permuted: the surest first."""

    bound: float
    order: np.ndarray
    columns: np.ndarray
    """Row k holds column k of R, up to the diagonal; the rest is not used."""
    y: np.ndarray
    axes: np.ndarray
    """Row k is (λ, a, b, low, high)."""


def certify(problem: Problem, relaxation: Relaxation) -> Certificate:
    """The bound from the relaxation's multipliers, lowered until `H − diag(λ)` is positive definite."""
    D = len(problem.g)
    axes, retreat, rank = np.empty((D, 5)), RETREAT, -1
    while rank < D:
        A, h = problem.H.copy(), problem.g.copy()
        constant = _subtract_penalties(
            A,
            h,
            problem.low,
            problem.high,
            relaxation.multiplier,
            relaxation.cell,
            relaxation.spread,
            retreat,
            axes,
        )
        # A's diagonal is about the price of changing a coordinate, so pivoting puts the unsure ones last.
        R, pivots, rank, _ = lapack.dpstrf(A.T, tol=0.0, overwrite_a=True)
        retreat *= 2
    order = pivots - 1
    y = lapack.dtrtrs(R, h[order], trans=1)[0]
    return Certificate(float(problem.offset + constant - y @ y), order, R.T, y, axes[order])


@kernel()
def _subtract_penalties(
    A: np.ndarray,
    h: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    multiplier: np.ndarray,
    cell: np.ndarray,
    spread: np.ndarray,
    retreat: float,
    axes: np.ndarray,
) -> float:
    """Takes `Σ p_i(x_i)` from `xᵀAx + 2hᵀx` in place, fills `axes`, and returns the constant term.

    The best multipliers leave A singular along the unsure coordinates, so those retreat the most. At
    `retreat = 1` no multiplier is positive, and beyond it the ridge outgrows any rounding error in H.
    """
    constant = 0.0
    for i in range(len(h)):
        need = min(4 * spread[i] + 0.1, 1.0) * min(1 - multiplier[i] / A[i, i], 1.0)
        share = min(retreat * max(need, retreat**2), 1.0)
        width = high[i] - low[i]
        # The box's penalty has slope λ·width at the ends, so a wide box can afford only a small change.
        available = multiplier[i] if multiplier[i] > 0 else min(-multiplier[i], A[i, i] / width)
        weight = multiplier[i] - share * available - 1e-3 * retreat**2 * A[i, i] / width**2
        a, b = (cell[i], cell[i] + 1) if weight > 0 else (low[i], high[i])
        A[i, i] -= weight
        h[i] += weight * (a + b) / 2
        constant -= weight * a * b
        axes[i, 0], axes[i, 1], axes[i, 2], axes[i, 3], axes[i, 4] = weight, a, b, low[i], high[i]
    return constant
