"""What the cells of one network cost. Planning imports this, so it stays light."""

import math
from collections.abc import Hashable, Sequence

from mdlsweep.estimators.catalogue import USERS, Entry
from mdlsweep.memo import MEMO_BYTES
from mdlsweep.models.integrals import FEWEST_POINTS, MOST_POINTS
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.cost import (
    carried_rows_seconds,
    eigenpairs_cost,
    projection_seconds,
    shared_eigenpairs,
    shared_pass,
    single_pass,
    summary_cost,
)
from mdlsweep.models.relu.fisher.regimes import STREAMED_INPUTS, nearly_orthonormal, single_is_enough
from mdlsweep.numerics.rates import CALL, ELEMENT, FACTORISATION, FUNCTION, PRODUCT
from mdlsweep.studies.axes import Grid
from mdlsweep.studies.regression.cost import Shape, count, fits_cost
from mdlsweep.sweep.protocol import Cost
from mdlsweep.theory.spectrum import approx_eigenvalues, directions, limit_eigenvalue

#: Typical mean squares of a target, and of its part outside the D directions.
_SQUARES = {"principal": (0.1, 0.0), "sphere": (5e-3, 1e-4), "tail": (1e-3, 1e-3), "misspecified": (0.2, 0.2)}
_OF_USERS = (0.2, 0.02)


def _points(target: str, sigma: float, exact: bool) -> tuple[float, float]:
    """The test points that a target's `null_risk` is expected to need, and that an estimate's `risk` is.

    `exact` says that E Δ² is known from moments."""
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


def _streamed(grid: Grid, points: float, samples: int) -> Cost:
    """Corollary 2's directions above `exact_width`, where the units are drawn for each block of inputs."""
    (d,), (m,), n = grid["d"], grid["m"], grid["n"][-1]
    columns, units = directions(d) + 2, 0 if m == math.inf else m
    small = _projected({**grid, "m": [columns]}, directions(d), False, points, samples)
    blocks = math.ceil(points / 4096) + samples * math.ceil(n / STREAMED_INPUTS)
    drawing = carried_rows_seconds(d, units)
    sums = 2 * drawing + units * (2 * columns) ** 2 * PRODUCT
    projection = blocks * drawing + (points + samples * n) * projection_seconds(d, units, columns)
    kept = min(1, MEMO_BYTES / (8 * (columns + 4 + d) * (points + samples * n)))
    reusable: dict[Hashable, float] = {
        "sums": sums,
        ("streamed", n, grid["replicate"][0], samples): kept * projection,
    }
    memory = (
        small.bytes
        + 1.2 * min(MEMO_BYTES, 4 * units * (columns + d + 6))
        + 8.0 * columns * (20 * columns + 5 * STREAMED_INPUTS)
    )
    return Cost(small.seconds + sums + projection, memory, reusable if units else {})


def _reusable(grid: Grid, samples: int) -> dict[Hashable, float]:
    """The sums over units, on Corollary 2's directions, that a wider network's can extend."""
    (d,), (m,), n = grid["d"], grid["m"], grid["n"][-1]
    if not nearly_orthonormal(d, m):
        return {}
    columns = directions(d) + 2
    rows = min(FEWEST_POINTS + samples * n, MEMO_BYTES / (8 * (columns + 4 + d)))
    saved = rows * (projection_seconds(d, m - m % 256, columns) - projection_seconds(d, 0, columns))
    data = ("projection", n, grid["replicate"][0], samples)
    return {data: saved} | (shared_pass(d, m) if single_is_enough(d, m) else {})


def _shape(entry: Entry, d: int, m: int, exact: bool, points: float) -> Shape:
    D, mu = directions(d), approx_eigenvalues(d)[::-1].tolist()
    if entry.eigenvectors:
        mu = [limit_eigenvalue(d, 4)] * (entry.eigenvectors(d) - D) + mu
        return Shape(m, d, mu, _integral_seconds(points, len(mu)))
    if entry.sort != "AllWeights":
        return Shape(m, d, mu, _integral_seconds(points, D), skew=D / m)
    points = points if exact else max(points, 16_000)  # without J there is no close control variate
    moments = 2 * single_pass(d, m, 1) if exact else 10 * points * D * ELEMENT
    error = 300 * CALL + 10 * m * D * ELEMENT + moments + points * projection_seconds(d, m, 1)
    return Shape(m, d, mu, _integral_seconds(points, 1), error)


def network_cost(grid: Grid, entries: Sequence[Entry], exact: bool, nodes: int) -> Cost:
    """The cost of all the cells of one network, with these estimators. `exact` allows passes over J."""
    (d,), (m,), D = grid["d"], grid["m"], directions(grid["d"][0])
    targets, samples = grid["target"], len(grid["replicate"])
    if m == math.inf:
        targets = [target for target in targets if target in TARGETS]
        entries = [entry for entry in entries if entry.sort != "AllWeights" and not entry.eigenvectors]
    if m < D or not targets:
        return Cost((30 + 10 * count(grid)) * CALL, 1e6 + 16.0 * d * min(m, D))
    entries = [entry for entry in entries if not entry.eigenvectors or entry.eigenvectors(d) <= m]
    needs = [_points(target, sigma, True) for target in targets for sigma in grid["sigma"]]
    null, fitted = (sum(column) / len(needs) for column in zip(*needs, strict=True))
    all_weights = any(entry.sort == "AllWeights" for entry in entries)
    counts = [entry.eigenvectors(d) for entry in entries if entry.eigenvectors]
    codes, own = entries.count(USERS["code"]), sum(target not in TARGETS for target in targets)
    # The length of the rows that are held.
    held = m if exact or (m < math.inf and (all_weights or counts or codes or own)) else D + 2

    seconds, memory, _ = fits_cost(grid, [(e, _shape(e, d, m, exact, fitted)) for e in entries], nodes)
    seconds += 200 * CALL + held * D * (8 * ELEMENT + 4 * D * PRODUCT) + 6 * D**3 * FACTORISATION
    seconds += len(needs) * len(grid["alpha"]) * _integral_seconds(null, D)
    memory += 3.2e7 + 100.0 * MOST_POINTS + 8.0 * held * (3 * D + 2 * d + 8 * len(targets))
    if all_weights:
        signals = sum(grid["n"]) * len(targets) * m * (ELEMENT + 2 * d * PRODUCT)
        seconds += samples * (signals + sum(grid["n"]) * (d + 1) * FUNCTION)
        memory += 8.0 * (grid["n"][-1] * (2 * d + 8) + 3 * m * D + MOST_POINTS)

    # Each set of directions is projected once for the built-in targets, and once for each other.
    sampled = samples * any(entry.sort != "AllWeights" and not entry.eigenvectors for entry in entries)
    grid = {**grid, "m": [m if m < math.inf else held]}
    most = max(_points(target, sigma, exact)[1] for target in targets for sigma in grid["sigma"])
    paper = _projected(grid, D, exact, max(needs)[0], sampled)
    first = paper._replace(reusable=_reusable(grid, sampled))
    if not exact:
        first = _streamed({**grid, "m": [m]}, max(needs)[0], sampled)
    others = [_projected(grid, size, True, most, samples) for size in counts]
    others += [_projected(grid, D, exact, most, samples)] * codes
    solving = [Cost(*eigenpairs_cost(d, m, size)) for size in counts]
    for part in (first, *others, *solving):
        seconds, memory = seconds + part.seconds, memory + part.bytes
    for part in (paper, *others):
        seconds, memory = seconds + own * part.seconds, memory + 2 * own * part.bytes

    reusable = dict(first.reusable)
    if D in counts and (eigenpairs := shared_eigenpairs(d, m)):
        seconds -= reusable.get("pass", 0)  # the projection's pass is also the first of the iteration
        reusable |= eigenpairs
    return Cost(seconds, memory, reusable)
