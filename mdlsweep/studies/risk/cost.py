"""What the cells of one network cost. Planning imports this, so it stays light."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from mdlsweep.estimators.catalogue import CODES, ESTIMATORS
from mdlsweep.estimators.search.budget import expected_seconds
from mdlsweep.memo import MEMO_BYTES
from mdlsweep.models.estimate import FEWEST_POINTS, MOST_POINTS
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.fisher.cost import eigenpairs_cost, nested_pass, shared_eigenpairs, summary_cost
from mdlsweep.models.relu.fisher.methods import single_is_enough, wide
from mdlsweep.sweep.protocol import Cost
from mdlsweep.theory.spectrum import approx_eigenvalues, directions

Grid = Mapping[str, Sequence[Any]]

#: Typical mean squares of a target, and of its part outside the D directions.
_SQUARES = {"principal": (0.1, 0.0), "sphere": (5e-3, 1e-4), "tail": (1e-3, 1e-3), "misspecified": (0.2, 0.2)}
_OF_USERS = (0.2, 0.02)
_PROJECTED = (*CODES, "least_squares")


def _points(target: str, sigma: float, exact: bool) -> tuple[float, float]:
    """The test points that a target's `null_risk` is expected to need, and that an estimate's `risk` is."""
    controlled = target in ("principal", "misspecified") or (exact and target in TARGETS)
    fewest = FEWEST_POINTS if controlled else 40_000
    null, fitted = (2000 * (square / (8 * sigma**2)) ** 0.35 for square in _SQUARES.get(target, _OF_USERS))
    return min(max(null, fewest), MOST_POINTS), min(max(fitted, fewest), MOST_POINTS)


def _projection_seconds(d: int, m: int, columns: int) -> float:
    """The time to draw one input and project its features."""
    return 2.6e-11 * m * (d + columns + 4) + 1e-8 * d + 5e-9 * columns + 4e-8


def _frame(grid: Grid, D: int, exact: bool, points: float, samples: int) -> Cost:
    """A frame's pass over J, its test points, and its passes over the data."""
    (d,), (m,), n = grid["d"], grid["m"], grid["n"]
    columns = D + len(TARGETS)
    projection = _projection_seconds(d, m, columns)
    seconds, memory = (
        summary_cost(d, m, columns) if exact else (points * columns * (1e-8 + 6e-11 * columns), 0)
    )
    seconds += 4e-4 + 1.2e-8 * m * columns + 3e-10 * columns**3 + points * projection
    rows = n[-1] + sum(size % 1024 for size in n[:-1])
    seconds += samples * (6e-5 + n[-1] * projection + rows * columns * (2e-9 + 3e-11 * columns))
    # Test points are float32. A sample keeps its last block of rows and two Gram matrices.
    memory += 4.0 * (1 + (not exact)) * MOST_POINTS * columns + 8.0 * columns * (
        6 * m + 4 * 4096 + 12 * columns
    )
    return Cost(
        seconds, memory + 8.0 * samples * ((columns + 1) * (min(n[-1], 1024) + 2 * columns + 2) + 300)
    )


def _reusable(grid: Grid, exact: bool, samples: int) -> dict[Hashable, float]:
    """The sums over units of the built-in targets' frame that a wider network's can extend."""
    (d,), (m,), n = grid["d"], grid["m"], grid["n"][-1]
    if not wide(d, m):
        return {}
    columns = directions(d) + 2
    rows = min(FEWEST_POINTS + samples * n, MEMO_BYTES / (8 * (columns + 4 + d)))
    whole = m - m % 256
    saved = rows * (_projection_seconds(d, whole, columns) - _projection_seconds(d, 0, columns))
    data = ("projection", n, *grid["replicate"][:samples])
    return {data: saved} | (nested_pass(d, m) if exact and single_is_enough(d, m) else {})


def _search_seconds(grid: Grid, estimator: str, D: int, nodes: int) -> float:
    """The time of a code's searches at every n, in the mean over α and σ."""
    (d,), (m,) = grid["d"], grid["m"]
    degree4 = 1 / (2 * math.pi * (d + 2) * (d + 3) ** 2)
    mu = [degree4] * (D - directions(d)) + approx_eigenvalues(d)[::-1].tolist()
    # Unless they are eigenvectors, a narrow network's directions are skewed: the box grows by about ε₁,
    # and no number of rows makes the problem diagonal.
    skew = D / m if estimator in ("mdl", "mdl_odd") else 0
    square_radius = 1 + 2 * math.sqrt(skew) + 1.5 * skew
    signals = [square_radius / (alpha * sigma**2) for alpha in grid["alpha"] for sigma in grid["sigma"]]
    return sum(
        expected_seconds(mu, n * signal, 1 / (1.08 / n + skew / (13 * D)), nodes, estimator == "mdl_odd")
        for n in grid["n"]
        for signal in signals
    ) / len(signals)


def _projected(grid: Grid, estimator: str, D: int, exact: bool, points: float, nodes: int) -> float:
    """The time of one estimator's cells, once its frame is made, for one replicate, α, σ and target."""
    seconds = len(grid["n"]) * (1.6e-4 + 5e-9 * D**2 + points * (4e-8 + 4e-10 * D) * (1 if exact else 3))
    if estimator == "least_squares":
        return seconds + len(grid["n"]) * D**2 * (1e-7 + 2e-10 * D)
    return seconds + _search_seconds(grid, estimator, D, nodes)


def _whole_layer(grid: Grid, estimators: Sequence[str], exact: bool, points: float) -> Cost:
    """The cells of the estimators that fit all m weights, for one replicate."""
    (d,), (m,), D = grid["d"], grid["m"], directions(grid["d"][0])
    users = sum(name not in ESTIMATORS for name in estimators)
    responses, alphas = len(grid["target"]) * len(grid["sigma"]), len(grid["alpha"])
    fits = responses * (len(estimators) + users * (alphas - 1))
    score = 1e-3 + 1e-8 * m * D + (m * m * (9e-10 + 2e-11 * d) if exact else 1e-8 * points * D)
    score += points * _projection_seconds(d, m, 1)
    seconds = len(grid["n"]) * (fits * score + responses * alphas * len(estimators) * (1e-4 + 5e-8 * points))
    for n in grid["n"]:
        side, features = min(n, m), n * m * (7e-10 + 6e-11 * d) + 1e-7 * n
        gram = features + 3.2e-11 * side * n * m
        eigh = gram + side**2 * (1e-7 + 1.5e-10 * side)
        seconds += features * (fits + len(grid["target"])) + eigh * users * responses * alphas
        seconds += eigh * ("ridge" in estimators or "gradient_descent" in estimators)
        seconds += 6e-11 * n * m * D * ("gradient_descent" in estimators)
        if "min_norm" in estimators:
            # Near n = m the loss is large, which takes more test points.
            seconds += responses * alphas * 2e-3 * (m / 4 < n < 4 * m)
            # Two inputs make the features dependent, which takes a second, pivoted factorisation.
            seconds += 3.5 * gram + 2 * responses * features + side**3 * (1.4e-10 if d == 2 else 2e-11)
    floats = (3 + 2 * ("min_norm" in estimators)) * side**2 + 3 * 1024 * side + n * (2 * d + 8)
    floats += 3 * m * D + 2 * min(n, m) * D + users * 3 * n * m
    return Cost(seconds, 8.0 * floats + 8.0 * MOST_POINTS)


def network_cost(grid: Grid, exact: bool, nodes: int) -> Cost:
    """The cost of all the cells of one network. `exact` allows passes over J."""
    (d,), (m,), D = grid["d"], grid["m"], directions(grid["d"][0])
    targets, samples = grid["target"], len(grid["replicate"])
    settings = len(grid["alpha"]) * len(grid["sigma"]) * len(targets)
    cells = settings * len(grid["n"]) * len(grid["estimator"]) * samples
    if m < D:
        return Cost(1e-4 + 3e-5 * cells + 1e-8 * d * m, 1e6 + 16.0 * d * m)
    needs = [_points(target, sigma, exact) for target in targets for sigma in grid["sigma"]]
    null, fitted = (sum(column) / len(needs) for column in zip(*needs, strict=True))
    seconds = 6e-4 + m * D * (8e-9 + 1e-10 * D) + 3e-10 * D**3 + settings * (1e-4 + null * (4e-8 + 4e-10 * D))
    memory = 3.2e7 + 100.0 * MOST_POINTS + 8.0 * m * (3 * D + 2 * d + 8 * len(targets)) + 1200.0 * cells

    # A frame is made for each set of directions, once for the built-in targets and once for each other.
    own = sum(target not in TARGETS for target in targets)
    sizes = {"mdl_exact": D, "mdl_degree4": d + math.comb(d + 3, 4)}  # degrees 0, 1, 2 and 4
    projected = [name for name in grid["estimator"] if name in _PROJECTED and sizes.get(name, D) <= m]
    sampled = samples * any(name not in sizes for name in projected)
    parts = [_frame(grid, D, exact, max(needs)[0], sampled)]
    for name in projected:
        seconds += settings * samples * _projected(grid, name, sizes.get(name, D), exact, fitted, nodes)
        if name in sizes:
            solving = eigenpairs_cost(d, m, sizes[name])
            seconds, memory = seconds + solving[0], memory + solving[1]
            parts.append(_frame(grid, sizes[name], True, max(fitted for _, fitted in needs), samples))
    seconds += (1 + own) * sum(part.seconds for part in parts)
    memory += (1 + 2 * own) * sum(part.bytes for part in parts)
    if whole := [name for name in grid["estimator"] if name not in _PROJECTED]:
        # Without J, a whole layer's error has no close control variate.
        layers = _whole_layer(grid, whole, exact, fitted if exact else max(fitted, 16_000))
        seconds, memory = seconds + samples * layers.seconds, memory + layers.bytes
    reusable = _reusable(grid, exact, sampled)
    if "mdl_exact" in projected and (eigenpairs := shared_eigenpairs(d, m)):
        seconds -= reusable.get("pass", 0)  # the frame's pass is also the first of the iteration
        reusable |= eigenpairs
    return Cost(seconds, memory, reusable)
