"""The axes, settings, variables and cost of `deep`."""

from typing import Annotated

from pydantic import BeforeValidator

from mdlsweep.numerics.rates import CALL, ELEMENT, PRODUCT
from mdlsweep.studies.axes import DELTA, SEED, SIGMA, D, Grid, N
from mdlsweep.studies.barron import (
    CONFIDENCE,
    PER_EXAMPLE,
    TestPoints,
    coverage_variables,
    settings_recipe,
)
from mdlsweep.sweep.config.axes import Axis, whole
from mdlsweep.sweep.protocol import Cost, Kind, StudySettings, Variable

WIDTH = Axis("width", whole(1), "units in each hidden layer", default=32)
DEPTH = Axis("depth", whole(1, 100), "number of hidden layers", default=2)


class DeepSettings(StudySettings):
    #: The most iterations of L-BFGS, each a pass over all the data.
    epochs: Annotated[int, BeforeValidator(whole(1, 10_000_000))] = 500
    test_points: TestPoints = 4096


def cost(grid: Grid, settings: DeepSettings) -> Cost:
    (d,), (width,), (depth,), (n,) = grid["d"], grid["width"], grid["depth"], grid["n"]
    weights, units = (d + 2) * width + (depth - 1) * width * (width + 1), width * depth
    # L-BFGS stops early once it interpolates a small sample, or when a narrow network is stuck.
    epochs = min(settings.epochs, 10 + n / 6 + 100 * n / (d * d + 6) if weights > 2 * n else 8 * weights)
    forward = 3 * units * ELEMENT + 2 * weights * PRODUCT  # for one input; a gradient takes two more
    epoch = 25 * (2 + depth) * CALL + 100 * weights * ELEMENT + 3 * n * forward
    rows = max(n, settings.test_points)
    floats = 3 * n * units + 3 * rows * (width + d + 4) + 40 * weights
    return Cost(600 * CALL + epochs * epoch + rows * forward, 1.6e8 + 8.0 * floats)


CELL = ("d", "width", "depth", "n", "sigma", "seed")
BOUND = (*CELL, "delta")
SOURCE = "talk, deep ReLU networks"
MEASURED = {
    "path_norm": Variable(CELL, "ℓ₁ norm of the path weights", "1", SOURCE),
    "loss": Variable(CELL, "Bhattacharyya loss on the training inputs", PER_EXAMPLE, SOURCE),
    "null_loss": Variable(("d", "n", "sigma", "seed"), "loss of predicting 0", PER_EXAMPLE, SOURCE),
    "test_loss": Variable(CELL, "loss on new inputs", PER_EXAMPLE, SOURCE),
    "test_loss_mc_error": Variable(CELL, "standard error of test_loss", PER_EXAMPLE, SOURCE),
    "rss": Variable(CELL, "residual sum of squares", "1", SOURCE),
    "likelihood_ratio": Variable(
        CELL, "log of true over fitted density; below 0 if over-fit", "nats", SOURCE
    ),
    "epochs_used": Variable(CELL, "iterations of L-BFGS", "1", SOURCE),
}
DERIVED = {
    "bound": Variable(
        BOUND, "bound on loss at confidence 1 − δ", PER_EXAMPLE, f"new; completes the {SOURCE}"
    ),
    "bound_observable": Variable(BOUND, "bound on loss from the data alone", PER_EXAMPLE, CONFIDENCE),
}
EVENTS = {
    "coverage": "loss ≤ bound",
    "coverage_observable": "loss ≤ bound_observable",
    "informative": "bound ≤ null_loss, so that it is not vacuous",
}

KIND = Kind(
    axes=(D, WIDTH, DEPTH, N, SIGMA, SEED),
    shared=(),
    scalars=tuple(MEASURED),
    variables=MEASURED | DERIVED | coverage_variables(CELL, EVENTS),
    cost=cost,
    settings=DeepSettings,
    thresholds=(DELTA,),
    recipe=settings_recipe,
    chaotic=tuple(name for name in MEASURED if name != "null_loss"),
)
