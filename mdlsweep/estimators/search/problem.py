"""The problem as every stage of the search sees it: in steps x away from a reference point."""

from typing import NamedTuple

import numpy as np

from mdlsweep.numerics.compiling import kernel


class Problem(NamedTuple):
    """Minimise `xᵀHx + 2gᵀx + offset` over integers `low ≤ x ≤ high`. Every array is float64."""

    H: np.ndarray
    g: np.ndarray
    offset: float
    low: np.ndarray
    high: np.ndarray

    def value(self, x: np.ndarray) -> float:
        return float(x @ (self.H @ x + 2 * self.g)) + self.offset


def centred(H: np.ndarray, b: np.ndarray, top: np.ndarray, origin: np.ndarray) -> Problem:
    """`zᵀHz − 2bᵀz` on `0 ≤ z ≤ top`, less its value at `origin`, in `x = z − origin`.

    With 1e7 points on an axis the objective is near 1e14, where float64 cannot see a hundredth of a
    nat. Measured from a good point it is of order 1.
    """
    return Problem(H, _exact_residual(H, origin, b), 0.0, -origin, top - origin)


def restricted(problem: Problem, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, Problem]:
    """The coordinates that a smaller box leaves free, and the problem in those alone."""
    free = (low < high).nonzero()[0]
    H, g = np.empty((len(free), len(free))), problem.g.copy()
    offset = _substitute(problem.H, g, low, high, free, H)
    return free, Problem(H, g[free], problem.offset + offset, low[free], high[free])


@kernel()
def _substitute(
    H: np.ndarray, g: np.ndarray, low: np.ndarray, high: np.ndarray, free: np.ndarray, H_free: np.ndarray
) -> float:
    """For the fixed part x: adds `Hx` to g, fills `H_free = H[free][:, free]`, returns `xᵀHx + 2gᵀx`."""
    offset = 0.0
    for i in range(len(g)):
        x = low[i]
        if x == high[i] and x != 0:
            offset += x * (2 * g[i] + x * H[i, i])
            for j in range(len(g)):
                g[j] += x * H[i, j]
    for i in range(len(free)):
        for j in range(len(free)):
            H_free[i, j] = H[free[i], free[j]]
    return offset


@kernel(inline="always")
def _halves(x: float) -> tuple[float, float]:
    """Two numbers of 26 bits that sum to x, so that products of them are exact (Veltkamp)."""
    scaled = (2.0**27 + 1) * x
    head = scaled - (scaled - x)
    return head, x - head


@kernel()
def _exact_residual(H: np.ndarray, z: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`Hz − b` for symmetric H, as if in twice the precision: each rounding error is kept and added back."""
    total, lost = np.empty(len(z)), np.zeros(len(z))
    for i in range(len(z)):
        total[i] = -b[i]
    for j in range(len(z)):
        z_j = z[j]
        z_head, z_tail = _halves(z_j)
        for i in range(len(z)):
            head, tail = _halves(H[j, i])
            product = H[j, i] * z_j
            lost_in_product = head * z_head - product + head * z_tail + tail * z_head + tail * z_tail
            before = total[i]
            total[i] = after = before + product
            added = after - before
            lost[i] += lost_in_product + ((before - (after - added)) + (product - added))
    for i in range(len(z)):
        total[i] += lost[i]
    return total
