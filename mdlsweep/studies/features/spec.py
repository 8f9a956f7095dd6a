"""The axes, variables, recipes and cost of `features`."""

import math

from mdlsweep.estimators.catalogue import USERS
from mdlsweep.models.features import ACTIVATIONS, BLOCK, INPUTS, TILE
from mdlsweep.models.relu import TARGETS
from mdlsweep.numerics.rates import CALL, ELEMENT, FACTORISATION, FUNCTION, PRODUCT
from mdlsweep.studies import axes
from mdlsweep.studies.axes import Grid
from mdlsweep.studies.regression import recipes
from mdlsweep.studies.regression.cost import Shape, fits_cost
from mdlsweep.studies.regression.variables import SCALARS, TOLERANCES, variables
from mdlsweep.sweep.config.axes import Axis, choice, name, whole
from mdlsweep.sweep.protocol import Cost, Kind, Variable
from mdlsweep.theory.spectrum import directions

ACTIVATION = Axis("activation", name, "activation of the hidden units", default="relu")
BIAS = Axis("bias", axes.not_negative(1e6), "standard deviation of the units' biases", default=0)
LAW = Axis("inputs", choice(*INPUTS), "law of each coordinate of x", default="gaussian")
POPULATION = Axis("population", whole(1), "number of inputs in the population", default=8192)

AXES = (axes.D, axes.M, ACTIVATION, BIAS, LAW, POPULATION, axes.DIRECTIONS, *recipes.AXES)
LABELS = recipes.Labels(network=False, others={"activation": ACTIVATIONS, "target": TARGETS})


def cost(grid: Grid, settings: recipes.RegressionSettings) -> Cost:
    (d,), (m,), (rows,), largest = grid["d"], grid["m"], grid["population"], grid["n"][-1]
    entries = [LABELS.entry(label, settings) for label in grid["estimator"]]
    if m == math.inf or not (coded := [D for D in grid["directions"] if min(m, rows) >= D]):
        return Cost(30 * CALL, 0)
    linear_pieces = grid["activation"][0] in ("relu", "leaky_relu", "abs")
    one_pass = rows * m * (2 * (d + 1) * PRODUCT + (2 * ELEMENT if linear_pieces else FUNCTION))
    one_pass += 5 * CALL * m / TILE

    # The Krylov space grows a block with each pass, to about five times the directions that are wanted.
    span = min(3 * BLOCK + 4 * coded[-1], m + BLOCK, rows)
    passes, targets = math.ceil(span / BLOCK), len(grid["target"])
    seconds = (passes + 1) * one_pass + rows * span * (4 * m + 30 * BLOCK + passes * span) * PRODUCT
    seconds += 2 * passes * span**3 * FACTORISATION + m * directions(d) * (
        10 * ELEMENT + 4 * directions(d) * PRODUCT
    )
    floats = rows * (4 * span + 10 * TILE + 12 * d) + m * (3 * directions(d) + 4 * d + 12) + 4 * span**2

    memory, chosen = 0.0, entries.count(USERS["code"])
    for D in coded:
        # The eigenvalues are not known yet. They are taken to be ReLU's at the top, and to fall as 1/i².
        mu = [d / (2 * math.pi * i * i) for i in range(D, 0, -1)]
        shape = Shape(m, d, mu, rows * (5 * FUNCTION + D * ELEMENT), one_pass)
        fits = fits_cost(
            {**grid, "directions": [D]}, [(entry, shape) for entry in entries], settings.search_nodes
        )
        drawn = rows + len(grid["replicate"]) * largest
        seconds += fits.seconds + targets * drawn * D * (3 * ELEMENT + D * PRODUCT)
        seconds += chosen * 2 * (one_pass + 2 * rows * m * D * PRODUCT)
        memory = max(memory, fits.bytes + 8 * D * (8 * rows + 20 * D + 4 * chosen * m))
    return Cost(seconds, memory + 5e7 + 8 * floats)


_FEATURES = tuple(axis.name for axis in AXES[: AXES.index(axes.DIRECTIONS)])

KIND = Kind(
    axes=AXES,
    shared=("directions", *recipes.SHARED),
    scalars=SCALARS,
    variables={
        **variables(
            AXES, same_truth=("directions",), same_code=(), same_distance=(*_FEATURES, "directions", "seed")
        ),
        "beta": Variable(
            (*_FEATURES, "directions", "seed"), "share β_D of tr J outside the coded directions", "1", "§III"
        ),
        "trace": Variable((*_FEATURES, "seed"), "tr J", "1", "§III"),
        "target_norm": Variable(("d", "m", "target", "seed"), "norm of v*", "1", "Theorem 2"),
    },
    cost=cost,
    settings=recipes.RegressionSettings,
    thresholds=(axes.DELTA,),
    recipe=LABELS.recipe,
    recipe_axes=("activation", "target", "estimator"),
    identity=LABELS.identity,
    inputs=LABELS.inputs,
    # Rounding may stop the iteration one pass sooner or later.
    tolerances=dict.fromkeys(SCALARS, (1e-5, 1e-10))
    | {name: TOLERANCES[name] for name in ("redundancy", "optimality_gap", "rho", "uniform_bound")},
)
