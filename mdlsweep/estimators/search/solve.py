"""The MDL search: minimise `zᵀHz − 2bᵀz` over a box of integers, and bound what may be left."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from mdlsweep.estimators.search.branching import BranchAndBound
from mdlsweep.estimators.search.problem import Problem, centred
from mdlsweep.estimators.search.tabu import tabu_search

MOST_POINTS = 2**52
"""On one axis. Up to here float64 holds every grid point and midpoint exactly."""
RIDGE = 1e-10
FAR = 100
"""Steps from the reference point, beyond which a search is repeated to keep its precision."""


@dataclass(frozen=True)
class Solution:
    point: np.ndarray
    """The best point found, as int64."""
    gap: float
    """A proven bound on the objective at `point` less its minimum; 0 if `point` is proved to be a minimiser.

    It holds to within 1e-9 times H's largest entry, plus the float64 rounding of `δᵀHδ` for a rival δ away.
    """
    nodes: int
    """The work done, at most the budget."""


def minimise(H: np.ndarray, b: np.ndarray, counts: np.ndarray, nodes: int) -> Solution:
    """Minimise `zᵀHz − 2bᵀz` over integers `0 ≤ z_i < counts_i`, for positive semi-definite H.

    The search stops after `nodes` units of work, or once it estimates that they cannot suffice.
    """
    H, b, counts = np.asarray(H, float), np.asarray(b, float), np.asarray(counts)
    _check(H, b, counts, nodes)
    point = np.zeros(len(counts), np.int64)
    free = (counts > 1).nonzero()[0]
    if len(free) == 0:
        return Solution(point, 0.0, 0)
    H, b, top = _part(H, free), b[free], counts[free] - 1.0
    H = (H + H.T) / 2
    z = rounded_minimum_norm(H, b, top)

    # Where H_ii is 0 so is its row, and the objective is linear in z_i.
    flat = H.diagonal() <= 1e-60 * max(H.diagonal().max(), np.abs(b).max())
    gap, spent = 0.0, 0
    if flat.any():
        z = np.where(flat & (b != 0), top * (b > 0), z)
    curved = (~flat).nonzero()[0]
    if len(curved) > 0:
        z[curved], gap, spent = _search(_part(H, curved), b[curved], top[curved], z[curved], int(nodes))
    point[free] = z
    return Solution(point, gap, spent)


def rounded_minimum_norm(H: np.ndarray, b: np.ndarray, top: np.ndarray) -> np.ndarray:
    """The point of `0 ≤ z ≤ top` nearest to `c + H⁺(b − Hc)`, where c is the centre of the box.

    A ridge just above H's rounding errors stands for the pseudo-inverse, at a twentieth of its cost.
    """
    shifted = H.copy()
    shifted.flat[:: len(b) + 1] += RIDGE * np.abs(H).max() or 1.0
    _, step, failed = lapack.dposv(shifted.T, b - H @ top / 2, overwrite_a=True)
    if failed:
        raise ValueError("H must be positive semi-definite")
    return np.minimum(np.maximum(np.rint(top / 2 + step), 0), top)


def _search(
    H: np.ndarray, b: np.ndarray, top: np.ndarray, z: np.ndarray, nodes: int
) -> tuple[np.ndarray, float, int]:
    z = tabu_search(Problem(H, -b, 0.0, np.zeros(len(b)), top), z, len(b))
    spent = 0
    for _ in range(2):
        search = BranchAndBound(centred(H, b, top, z), nodes - spent)
        gap = search.run()
        z, spent = z + search.best, spent + search.effort.spent
        if np.abs(search.best).max() <= FAR:
            break
    return z, gap, spent


def _part(H: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(H if len(kept) == len(H) else H[np.ix_(kept, kept)])


def _check(H: np.ndarray, b: np.ndarray, counts: np.ndarray, nodes: int) -> None:
    if b.ndim != 1 or counts.shape != b.shape or H.shape != 2 * b.shape:
        raise ValueError(f"H, b and counts must be D×D, D and D, not {H.shape}, {b.shape} and {counts.shape}")
    if not (np.isfinite(H).all() and np.isfinite(b).all()):
        raise ValueError("H and b must be finite")
    if not ((counts >= 1) & (counts <= MOST_POINTS) & (counts % 1 == 0)).all():
        raise ValueError("counts must be whole numbers from 1 to 2**52")
    if nodes < 0:
        raise ValueError(f"nodes must not be negative, not {nodes}")
