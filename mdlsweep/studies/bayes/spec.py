"""The axes, settings, variables and cost of `bayes`."""

import math
from collections.abc import Mapping
from typing import Any

from mdlsweep.numerics.rates import CALL, ELEMENT, FACTORISATION, FUNCTION, PRODUCT
from mdlsweep.studies.axes import SEED, SIGMA, D, Grid, M, N, Whole
from mdlsweep.studies.barron import (
    PER_EXAMPLE,
    TARGET,
    TAU,
    UNDEFINED_COST,
    TestPoints,
    check_condition,
)
from mdlsweep.studies.bayes import LARGE_NOISE
from mdlsweep.sweep.protocol import Cost, Kind, Recipe, StudySettings, Variable
from mdlsweep.theory.spectrum import directions


class BayesSettings(StudySettings):
    #: The widest network whose bounds are computed. They need all of J's eigenvectors, at a cost of m³.
    exact_width: Whole = 4096
    test_points: TestPoints = 1024


def recipe(point: Mapping[str, Any], settings: BayesSettings) -> Recipe:
    values = {"bounds": point["m"] <= settings.exact_width, "test_points": settings.test_points}
    close = {"large noise": ("mdlsweep.estimators.barron.bayes",)} if point["sigma"] > LARGE_NOISE else {}
    return Recipe(values, close)


def cost(grid: Grid, settings: BayesSettings) -> Cost:
    check_condition(grid)
    (d,), (m,), points, targets = grid["d"], grid["m"], settings.test_points, len(grid["target"])
    if m == math.inf:
        return UNDEFINED_COST
    D, rows = directions(d), 64 * (grid["n"][-1] // 64 + 1)
    early = min(rows, m / 2 + 64)  # the examples before the covariance becomes a matrix
    one_pass = 2 * m * (early**2 + 3 * m * (rows - early)) * PRODUCT + 2 * m * points * ELEMENT
    # Each example's gain meets the test points, whose features are made once for each 64.
    one_pass += rows * (
        3 * CALL + m * (20 * ELEMENT + points * (2 * PRODUCT + (ELEMENT + 2 * d * PRODUCT) / 64))
    )
    # Each n adds half a block of predictives, on average. Each is evaluated at 16 nodes.
    one_pass += targets * 16 * FUNCTION * points * (rows - 64 + 32 * len(grid["n"]))
    passes = len(grid["sigma"]) * len(grid["tau"])
    seconds = 300 * CALL + passes * (one_pass + 10 * m * D * ELEMENT)
    floats = m * (8 * D + 600 + (early if rows < m / 2 else 3 * m)) + points * (d + 800 + 250 * targets)
    if m <= settings.exact_width:
        seconds += m * m * (12 * FUNCTION + 3 * m * FACTORISATION)
        seconds += passes * targets * len(grid["n"]) * 24 * (15 * CALL + 12 * m * FUNCTION)
        floats += 5 * m * m
    return Cost(seconds, 2e7 + 8.0 * floats)


CELL = ("d", "m", "n", "sigma", "tau", "target", "seed")
MIXTURE, BAYES = "talk, Bayes mixture", "talk, Bayes estimation"
AT_TEST_POINTS = {
    "kl": "KL risk of the predictive after n examples",
    "kl_of_mean": "KL loss of the posterior mean, with variance σ²",
    "time_average_kl": "mean of kl after 0 to n examples, in this run",
    "averaged_kl": "KL risk of the mean of the predictive densities after 0 to n examples",
}
MEASURED = {
    "code_length": Variable(CELL, "−log of the mixture's density of the n responses", "nats", MIXTURE),
    "redundancy": Variable(
        CELL, "excess of code_length over the true density's, over n", PER_EXAMPLE, MIXTURE
    ),
    "time_average_risk": Variable(
        CELL, "redundancy of n + 1 examples, in mean over noise", PER_EXAMPLE, BAYES
    ),
    "prior_kl": Variable(("d", "m", *CELL[3:]), "kl before any example", PER_EXAMPLE, BAYES),
    **{name: Variable(CELL, text, PER_EXAMPLE, BAYES) for name, text in AT_TEST_POINTS.items()},
    **{
        f"{name}_mc_error": Variable(CELL, f"standard error of {name}'s integral over x", PER_EXAMPLE, BAYES)
        for name in AT_TEST_POINTS
    },
}
BOUNDS = {
    "bound_gaussian": Variable(CELL, "resolvability bound by the best distribution", PER_EXAMPLE, "new"),
    "bound_box": Variable(CELL, "the talk's resolvability bound, by the best box", PER_EXAMPLE, BAYES),
}
SCALARS = (*MEASURED, "gaussian_resolvability", "box_resolvability", "misspecification")

KIND = Kind(
    axes=(D, M, N, SIGMA, TAU, TARGET, SEED),
    shared=("n", "sigma", "tau", "target"),
    scalars=SCALARS,
    variables=MEASURED | BOUNDS,
    cost=cost,
    settings=BayesSettings,
    recipe=recipe,
    recipe_axes=("m", "sigma"),
    tolerances=dict.fromkeys(SCALARS, (1e-5, 1e-12)),
)
