"""The axes, settings, variables and recipes of `risk`."""

from collections.abc import Mapping
from typing import Any

from mdlsweep.models.relu import TARGETS
from mdlsweep.studies.axes import DELTA, D, Grid, M, Whole
from mdlsweep.studies.regression import recipes
from mdlsweep.studies.regression.variables import SCALARS, TOLERANCES, variables
from mdlsweep.studies.risk.cost import network_cost
from mdlsweep.sweep.config.axes import Axis, whole
from mdlsweep.sweep.protocol import Cost, Kind, Recipe, Variable
from mdlsweep.theory.spectrum import directions

AXES = (D, M, *recipes.AXES)
LABELS = recipes.Labels(network=True, others={"target": TARGETS})
CHECKPOINT = Axis("checkpoint", whole(1), "point in the training by gradient descent")
CHECKPOINTS = 40


class RiskSettings(recipes.RegressionSettings):
    #: The widest network whose `kl` is exact. That takes a pass over J, at a cost that grows as m².
    exact_width: Whole = 32_768


def recipe(point: Mapping[str, Any], settings: RiskSettings) -> Recipe:
    base, d = LABELS.recipe(point, settings), point["d"]
    coded = LABELS.entry(point["estimator"], settings).eigenvectors or directions
    methods = recipes.small_noise(point, base, d / 2, 2 * coded(d))
    narrow = point["m"] < max(coded(d), directions(d) + (point["target"] == "tail"))
    methods |= recipes.partly_defined(narrow)
    exact = point["m"] <= settings.exact_width
    wide = {} if exact else {"wide risk": ("mdlsweep.models.relu.wide",)}
    return recipes.extended(base, {"exact": exact}, {**methods, **wide})


def cost(grid: Grid, settings: RiskSettings) -> Cost:
    entries = [LABELS.entry(label, settings) for label in grid["estimator"]]
    return network_cost(grid, entries, grid["m"][0] <= settings.exact_width, settings.search_nodes)


_TRAINING = (*(a.name for a in AXES if a.name not in ("alpha", "sigma", "target", "estimator")), "checkpoint")
PROGRESS = {
    "training_time": Variable(
        _TRAINING, "steps of gradient descent, over those at which it stops", "1", "§IV-E"
    ),
    **{
        f"progress_degree{degree}": Variable(
            _TRAINING, f"share of a signal of degree {degree} that gradient descent has learnt", "1", "§IV-E"
        )
        for degree in (0, 1, 2, 4)
    },
}

KIND = Kind(
    axes=AXES,
    shared=recipes.SHARED,
    scalars=SCALARS,
    variables=variables(AXES, same_truth=(), same_code=(), same_distance=("d", "m", "seed")) | PROGRESS,
    cost=cost,
    growing_axis="m",
    settings=RiskSettings,
    thresholds=(DELTA,),
    vectors=tuple(PROGRESS),
    vector_axis=CHECKPOINT,
    vector_length=lambda grid, settings: CHECKPOINTS if "gradient_descent" in grid["estimator"] else 0,
    recipe=recipe,
    recipe_axes=("d", "m", "n", "sigma", "target", "estimator"),
    identity=LABELS.identity,
    inputs=LABELS.inputs,
    tolerances=TOLERANCES | dict.fromkeys(PROGRESS, (1e-6, 1e-9)),
)
