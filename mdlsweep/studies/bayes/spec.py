"""The axes, settings, variables and cost of `bayes`."""

from collections.abc import Mapping, Sequence
from typing import Any

from mdlsweep.studies.axes import SEED, SIGMA, D, M, N
from mdlsweep.studies.barron import PER_EXAMPLE, TARGET, TAU, TestPoints, Width, check_condition
from mdlsweep.sweep.protocol import Cost, Kind, Recipe, Settings, Variable


class BayesSettings(Settings):
    #: The widest network whose bounds are computed. They need all of J's eigenvectors, at a cost of m³.
    exact_width: Width = 4096
    test_points: TestPoints = 1024


def recipe(point: Mapping[str, Any], settings: BayesSettings) -> Recipe:
    return Recipe({"bounds": point["m"] <= settings.exact_width, "test_points": settings.test_points})


def cost(grid: Mapping[str, Sequence[Any]], settings: BayesSettings) -> Cost:
    check_condition(grid)
    (d,), (m,), points, targets = grid["d"], grid["m"], settings.test_points, len(grid["target"])
    D, rows = d * (d + 3) // 2, 64 * (grid["n"][-1] // 64 + 1)
    early = min(rows, m / 2 + 64)  # the examples before the covariance becomes a matrix
    one_pass = m * (6e-11 * early**2 + 1.6e-10 * m * (rows - early))
    one_pass += rows * (1e-5 + m * (2e-8 + points * (8e-11 + 2e-12 * d))) + 2e-9 * m * points
    # Each n adds half a block of predictives, on average.
    one_pass += targets * 7e-8 * points * (rows - 64 + 40 * len(grid["n"]))
    passes = len(grid["sigma"]) * len(grid["tau"])
    seconds = 1e-3 + passes * (one_pass + 1e-8 * m * D)
    floats = m * (8 * D + 600 + (early if rows < m / 2 else 3 * m)) + points * (d + 800 + 250 * targets)
    if m <= settings.exact_width:
        seconds += m * m * (8e-8 + 1.4e-10 * m) + passes * targets * len(grid["n"]) * (1e-3 + 2e-6 * m)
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
    recipe_axes=("m",),
    tolerances=dict.fromkeys(SCALARS, (1e-5, 1e-12)),
)
