"""Other ways to minimise `zᵀHz − 2bᵀz` over `0 ≤ z < counts`. They share no code with the search."""

from fractions import Fraction
from typing import NamedTuple

import numba
import numpy as np
import pyscipopt


class Answer(NamedTuple):
    point: np.ndarray
    proved: bool


def excess(H, b, z, other):
    """The objective at z less that at `other`, in rational arithmetic."""
    z, other = [int(i) for i in z], [int(i) for i in other]
    difference = sum(
        (z[i] - other[i])
        * (sum(Fraction(h) * (x + y) for h, x, y in zip(row, z, other, strict=True)) - 2 * Fraction(b[i]))
        for i, row in enumerate(H)
        if z[i] != other[i]
    )
    return float(difference)


def box_points(low, high):
    return np.indices(np.asarray(high - low + 1, int)).reshape(len(low), -1).T + low


def brute_force(H, b, counts):
    points = box_points(np.zeros(len(b), int), counts - 1)
    best = points[0]
    # Twice, since differences from a good point are the more precise.
    for _ in range(2):
        steps = points - best
        best = points[np.argmin(((steps @ H) * steps).sum(axis=1) + 2 * steps @ (H @ best - b))]
    return best


def sphere_decode(H, b, counts, nodes):
    """Box-constrained Schnorr–Euchner enumeration in V-BLAST order, for positive definite H."""
    covariance, left, order = np.linalg.inv(H), list(range(len(b))), []
    while left:
        i = min(left, key=lambda j: covariance[j, j])
        covariance = covariance - np.outer(covariance[i], covariance[i]) / covariance[i, i]
        left.remove(i)
        order.insert(0, i)
    R = np.linalg.cholesky(H[np.ix_(order, order)]).T
    pivots = R.diagonal()
    best, proved = _enumerate(
        np.ascontiguousarray(R / pivots[:, None]),
        pivots**2,
        np.linalg.solve(H, b)[order],
        counts[order] - 1.0,
        nodes,
    )
    point = np.empty(len(b), np.int64)
    point[order] = best
    return Answer(point, proved)


@numba.njit(cache=True, error_model="numpy", fastmath={"contract"})
def _enumerate(U, weights, target, top, nodes):
    """Minimises `Σ weights_k (U(z − target))_k²`, refreshing only the stale partial sums of each centre."""
    D = len(target)
    z, best, below, above = np.zeros(D), np.zeros(D), np.zeros(D), np.zeros(D)
    spent, sums, stale = np.zeros(D + 1), np.zeros((D, D + 1)), np.full(D, D - 1)
    radius, k, entering = np.inf, D - 1, True
    for _ in range(nodes):
        if entering:
            for j in range(stale[k], k, -1):
                sums[k, j] = sums[k, j + 1] + U[k, j] * (z[j] - target[j])
            if k > 0:
                stale[k - 1] = max(stale[k - 1], stale[k])
            stale[k] = min(k + 1, D - 1)
            below[k] = min(max(np.floor(target[k] - sums[k, k + 1]), -1.0), top[k])
            above[k] = below[k] + 1
        centre = target[k] - sums[k, k + 1]
        down = centre - below[k] if below[k] >= 0 else np.inf
        up = above[k] - centre if above[k] <= top[k] else np.inf
        spent[k] = spent[k + 1] + weights[k] * min(down, up) ** 2
        entering = spent[k] < radius and k > 0
        if spent[k] >= radius:
            k += 1
            if k == D:
                return best, True
            continue
        z[k] = below[k] if down < up else above[k]
        below[k] -= down < up
        above[k] += down >= up
        if entering:
            k -= 1
        else:
            radius = spent[0]
            for j in range(D):
                best[j] = z[j]
    return best, False


def scip(H, b, counts, seconds):
    """SCIP on `‖R(z − target)‖²` for positive definite H, started from rounded least squares."""
    R, target = np.linalg.cholesky(H).T, np.linalg.solve(H, b)
    model = pyscipopt.Model()
    model.hideOutput()
    model.setParams({"limits/time": seconds, "timing/clocktype": 1})
    z = [model.addVar(vtype="I", lb=0, ub=int(count) - 1) for count in counts]
    residuals = [model.addVar(lb=None) for _ in z]
    squares = [model.addVar(obj=1) for _ in z]
    for k, row in enumerate(R):
        model.addCons(
            residuals[k] == pyscipopt.quicksum(row[j] * z[j] for j in range(k, len(z))) - row @ target
        )
        model.addCons(residuals[k] ** 2 <= squares[k])
    rounded = np.clip(np.rint(target), 0, counts - 1)
    start, error = model.createSol(), R @ (rounded - target)
    for variable, value in zip(z + residuals + squares, [*rounded, *error, *error**2], strict=True):
        start[variable] = value
    model.addSol(start)
    model.optimize()
    return Answer(np.array([round(model.getVal(i)) for i in z]), model.getStatus() == "optimal")
