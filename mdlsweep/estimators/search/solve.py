"""The MDL search: minimise `zᵀHz − 2bᵀz` over a box of integers, and bound what may be left."""

from dataclasses import dataclass

import numpy as np

from mdlsweep.estimators.search.problem import Problem
from mdlsweep.estimators.search.tabu import tabu_search


@dataclass(frozen=True)
class Solution:
    point: np.ndarray
    gap: float
    nodes: int


def minimise(H: np.ndarray, b: np.ndarray, counts: np.ndarray, nodes: int) -> Solution:
    """Minimise `zᵀHz − 2bᵀz` over integers `0 ≤ z_i < counts_i`, for positive semi-definite H."""
    point = np.zeros(len(counts), np.int64)
    free = np.flatnonzero(np.asarray(counts) > 1)
    if not len(free):
        return Solution(point, 0.0, 0)
    H, b, top = np.array(H[np.ix_(free, free)], float), b[free], np.asarray(counts)[free] - 1.0
    ridge = 1e-10 * (H.diagonal().max() or 1.0)
    A = H + ridge * np.eye(len(b))
    origin = np.clip(np.rint(top / 2 + np.linalg.solve(A, b - H @ top / 2)), 0, top)
    problem = Problem(H, H @ origin - b, 0.0, -origin, top - origin)
    x = tabu_search(H, problem.g, problem.low, problem.high, np.zeros(len(b)), 200)
    point[free] = origin + x
    bound = -problem.g @ np.linalg.solve(A, problem.g) - ridge * top @ top
    return Solution(point, max(problem.value(x) - bound, 0.0), 0)
