"""What the cells of one network cost. Planning imports this, so it stays light."""

import math
from collections.abc import Hashable, Sequence

from mdlsweep.estimators.catalogue import USERS, Entry
from mdlsweep.memo import MEMO_BYTES
from mdlsweep.models.estimate import FEWEST_POINTS, MOST_POINTS
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.fisher.cost import (
    eigenpairs_cost,
    nested_pass,
    projection_seconds,
    shared_eigenpairs,
    single_pass,
    summary_cost,
)
from mdlsweep.models.relu.fisher.methods import single_is_enough, wide
from mdlsweep.numerics.rates import CALL, ELEMENT, FACTORISATION, FUNCTION, PRODUCT
from mdlsweep.studies.regression.cost import Grid, Shape, count, fits_cost
from mdlsweep.sweep.protocol import Cost
from mdlsweep.theory.spectrum import approx_eigenvalues, directions, limit_eigenvalue

#: Typical mean squares of a target, and of its part outside the D directions.
_SQUARES = {"principal": (0.1, 0.0), "sphere": (5e-3, 1e-4), "tail": (1e-3, 1e-3), "misspecified": (0.2, 0.2)}
_OF_USERS = (0.2, 0.02)


def _points(target: str, sigma: float, exact: bool) -> tuple[float, float]:
    """The test points that a target's `null_risk` is expected to need, and that an estimate's `risk` is."""
    controlled = target in ("principal", "misspecified") or (exact and target in TARGETS)
    fewest = FEWEST_POINTS if controlled else 40_000
    null, fitted = (1000 * (square / sigma**2) ** (1 / 3) for square in _SQUARES.get(target, _OF_USERS))
    return min(max(null, fewest), MOST_POINTS), min(max(fitted, fewest), MOST_POINTS)


def _integral_seconds(points: float, columns: int) -> float:
    """The time of one risk, from columns that are known at the test points."""
    return 15 * CALL + points * (3 * FUNCTION + (20 + columns / 2) * ELEMENT)


def _projected(grid: Grid, D: int, exact: bool, points: float, samples: int) -> Cost:
    """One set of directions: its pass over J, its test points, and its passes over the data."""
    (d,), (m,), n = grid["d"], grid["m"], grid["n"]
    columns = D + len(TARGETS)
    projection = projection_seconds(d, m, columns)
    controls = points * columns * (10 * ELEMENT + 2 * columns * PRODUCT)
    seconds, memory = summary_cost(d, m, columns) if exact else (controls, 0)
    seconds += 130 * CALL + 12 * m * columns * ELEMENT + 6 * columns**3 * FACTORISATION + points * projection
    rows = n[-1] + sum(size % 1024 for size in n[:-1])
    seconds += samples * (20 * CALL + n[-1] * projection + rows * columns * (2 * ELEMENT + columns * PRODUCT))
    # Test points are float32. A sample keeps its last block of rows and two Gram matrices.
    memory += 4.0 * (1 + (not exact)) * MOST_POINTS * columns
    return Cost(seconds, memory + 8.0 * columns * (6 * m + 4 * 4096 + 1024 + 14 * columns))


def _reusable(grid: Grid, exact: bool, samples: int) -> dict[Hashable, float]:
    """The sums over units, on Corollary 2's directions, that a wider network's can extend."""
    (d,), (m,), n = grid["d"], grid["m"], grid["n"][-1]
    if not wide(d, m):
        return {}
    columns = directions(d) + 2
    rows = min(FEWEST_POINTS + samples * n, MEMO_BYTES / (8 * (columns + 4 + d)))
    saved = rows * (projection_seconds(d, m - m % 256, columns) - projection_seconds(d, 0, columns))
    data = ("projection", n, grid["replicate"][0], samples)
    return {data: saved} | (nested_pass(d, m) if exact and single_is_enough(d, m) else {})


def _shape(entry: Entry, d: int, m: int, exact: bool, points: float) -> Shape:
    D, mu = directions(d), approx_eigenvalues(d)[::-1].tolist()
    if entry.eigenvectors:
        mu = [limit_eigenvalue(d, 4)] * (entry.eigenvectors(d) - D) + mu
        return Shape(m, d, mu, _integral_seconds(points, len(mu)))
    if entry.sort != "AllWeights":
        return Shape(m, d, mu, _integral_seconds(points, D) * (1 if exact else 3), skew=D / m)
    points = points if exact else max(points, 16_000)  # without J there is no close control variate
    moments = 2 * single_pass(d, m, 1) if exact else 10 * points * D * ELEMENT
    error = 300 * CALL + 10 * m * D * ELEMENT + moments + points * projection_seconds(d, m, 1)
    return Shape(m, d, mu, _integral_seconds(points, 1), error)


def network_cost(grid: Grid, entries: Sequence[Entry], exact: bool, nodes: int) -> Cost:
    """The cost of all the cells of one network, with these estimators. `exact` allows passes over J."""
    (d,), (m,), D = grid["d"], grid["m"], directions(grid["d"][0])
    if not D <= m < math.inf:
        return Cost((30 + 10 * count(grid)) * CALL, 1e6 + 16.0 * d * min(m, D))
    targets, samples = grid["target"], len(grid["replicate"])
    entries = [entry for entry in entries if not entry.eigenvectors or entry.eigenvectors(d) <= m]
    needs = [_points(target, sigma, exact) for target in targets for sigma in grid["sigma"]]
    null, fitted = (sum(column) / len(needs) for column in zip(*needs, strict=True))

    seconds, memory, _ = fits_cost(grid, [(e, _shape(e, d, m, exact, fitted)) for e in entries], nodes)
    seconds += 200 * CALL + m * D * (8 * ELEMENT + 4 * D * PRODUCT) + 6 * D**3 * FACTORISATION
    seconds += len(needs) * len(grid["alpha"]) * _integral_seconds(null, D)
    memory += 3.2e7 + 100.0 * MOST_POINTS + 8.0 * m * (3 * D + 2 * d + 8 * len(targets))
    if any(entry.sort == "AllWeights" for entry in entries):
        signals = sum(grid["n"]) * len(targets) * m * (ELEMENT + 2 * d * PRODUCT)
        seconds += samples * (signals + sum(grid["n"]) * (d + 1) * FUNCTION)
        memory += 8.0 * (grid["n"][-1] * (2 * d + 8) + 3 * m * D + MOST_POINTS)

    # Each set of directions is projected once for the built-in targets, and once for each other.
    sampled = samples * any(entry.sort != "AllWeights" and not entry.eigenvectors for entry in entries)
    parts, most = [_projected(grid, D, exact, max(needs)[0], sampled)], max(fitted for _, fitted in needs)
    counts = [entry.eigenvectors(d) for entry in entries if entry.eigenvectors]
    for size in counts:
        solving = eigenpairs_cost(d, m, size)
        seconds, memory = seconds + solving[0], memory + solving[1]
        parts.append(_projected(grid, size, True, most, samples))
    parts += [_projected(grid, D, exact, most, samples)] * entries.count(USERS["code"])
    own = sum(target not in TARGETS for target in targets)
    seconds += (1 + own) * sum(part.seconds for part in parts)
    memory += (1 + 2 * own) * sum(part.bytes for part in parts)

    reusable = _reusable(grid, exact, sampled)
    if D in counts and (eigenpairs := shared_eigenpairs(d, m)):
        seconds -= reusable.get("pass", 0)  # the projection's pass is also the first of the iteration
        reusable |= eigenpairs
    return Cost(seconds, memory, reusable)
