"""What fitting and scoring cost, once a model has done its own work. Planning imports this."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from mdlsweep.errors import SweepError
from mdlsweep.estimators.catalogue import USERS, Entry
from mdlsweep.estimators.costs import Size
from mdlsweep.estimators.search.budget import MOST_GRID_POINTS
from mdlsweep.numerics.rates import CALL, ELEMENT
from mdlsweep.studies.axes import Grid
from mdlsweep.sweep.protocol import Cost


class Shape(NamedTuple):
    """A model, as far as it decides the cost of one estimator's cells."""

    m: float
    #: The length of an input, from which each feature is made; 0 if the features are given.
    d: int
    #: The weights μ of the estimator's directions, ascending.
    mu: Sequence[float]
    #: The time of the integrals of one cell.
    cell_seconds: float
    #: For an estimator of all m weights, the time of `Model.error`.
    error_seconds: float = 0.0
    #: D/m for a network's approximate eigenvectors, and 0 for exact ones.
    skew: float = 0.0


def count(grid: Grid, *without: str) -> int:
    """The number of combinations of all axes but these."""
    return math.prod(len(values) for axis, values in grid.items() if axis not in without)


def _size(shape: Shape, n: int, alpha: float, sigma: float, nodes: int) -> Size:
    # Skewed directions widen the box by about ε₁, and no number of rows makes their problem diagonal.
    square_radius = 1 + 2 * math.sqrt(shape.skew) + 1.5 * shape.skew
    rows = 1 / (1 / n + shape.skew / (13 * len(shape.mu)))
    return Size(n, shape.m, shape.d, shape.mu, square_radius * n / (alpha * sigma**2), rows, nodes)


def _check_grid(size: Size, sigma: float) -> None:
    if (points := math.sqrt(size.mu[-1] * size.signal)) > MOST_GRID_POINTS:
        raise SweepError(
            f"an eigenvalue of {size.mu[-1]:.3g} at n = {size.n:,} and sigma = {sigma:g} needs a code with "
            f"{points:.2g} points on one axis, but float64 resolves at most {MOST_GRID_POINTS:.0e}; "
            "raise sigma, or scale the features down"
        )


def fits_cost(grid: Grid, estimators: Sequence[tuple[Entry, Shape]], nodes: int) -> Cost:
    """The cost of these estimators' cells. It refuses a code that is too fine for float64."""
    noises = [(alpha, sigma) for alpha in grid["alpha"] for sigma in grid["sigma"]]
    repeats = count(grid, "estimator", "n", "alpha", "sigma")
    seconds = memory = 0.0
    for n in grid["n"]:
        of_sample = {}
        for entry, shape in estimators:
            sizes = [_size(shape, n, alpha, sigma, nodes) for alpha, sigma in noises]
            fitting = sum(map(entry.seconds, sizes))
            if entry.sort == "AllWeights":
                fitting += len(noises) * shape.error_seconds
                fitting /= 1 if entry in USERS.values() else len(grid["alpha"])  # baselines ignore α
            elif entry.sort == "TwoStage" and entry not in USERS.values():
                _check_grid(sizes[0], noises[0][1])
            forms = 40 * CALL + 5 * len(shape.mu) ** 2 * ELEMENT
            seconds += repeats * (fitting + len(noises) * (forms + shape.cell_seconds))
            of_sample[entry.sample_seconds] = entry.sample_seconds(sizes[0]), entry.bytes(sizes[0])
        seconds += len(grid["replicate"]) * sum(time for time, _ in of_sample.values())
        memory = max(memory, sum(size for _, size in of_sample.values()))
    return Cost(seconds, memory)
