"""The axes, settings, variables and recipes of `risk`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from mdlsweep.errors import SweepError
from mdlsweep.estimators.catalogue import CODES
from mdlsweep.estimators.search.budget import DEFAULT_NODES
from mdlsweep.studies.axes import ALPHA, DELTA, REPLICATE, SEED, SIGMA, D, M, N
from mdlsweep.studies.risk import plugins
from mdlsweep.studies.risk.cost import network_cost
from mdlsweep.studies.regression.variables import SCALARS, TOLERANCES, variables
from mdlsweep.sweep.config.axes import Axis, name, suggest, whole
from mdlsweep.sweep.protocol import Cost, Kind, Recipe, Settings, Variable

TARGET = Axis("target", name, "true function", default="principal")
ESTIMATOR = Axis("estimator", name, "estimator of the output layer", default="mdl")
CHECKPOINT = Axis("checkpoint", whole(1), "point in the training by gradient descent")
CHECKPOINTS = 40


def plugin_paths(raw: Any) -> tuple[str, ...]:
    paths = raw if isinstance(raw, list | tuple) else [] if raw is None else [raw]
    if not all(isinstance(path, str) or hasattr(path, "__fspath__") for path in paths):
        raise ValueError("must be the path of a Python file, or a list of paths")
    return tuple(dict.fromkeys(map(str, paths)))


class RiskSettings(Settings):
    #: The widest network whose `kl` is exact. That takes a pass over J, at a cost that grows as m².
    exact_width: Annotated[int, BeforeValidator(whole(0))] = 32_768
    #: The most nodes that one search may visit.
    search_nodes: Annotated[int, BeforeValidator(whole(0))] = DEFAULT_NODES
    #: Python files with estimators and targets of the user's own.
    plugins: Annotated[tuple[str, ...], BeforeValidator(plugin_paths)] = ()


def inputs(settings: RiskSettings) -> dict[str, str]:
    return plugins.find(settings.plugins)


def recipe(point: Mapping[str, Any], settings: RiskSettings) -> Recipe:
    found, sources = inputs(settings), []
    for axis, built_in in plugins.BUILT_IN.items():
        if (function := f"{axis}_{point[axis]}") in found:
            sources.append(found[function])
        elif point[axis] not in built_in:
            own = [key.removeprefix(f"{axis}_") for key in found if key.startswith(f"{axis}_")]
            raise SweepError(f"{axis} {point[axis]!r} is unknown; {suggest(point[axis], [*built_in, *own])}")
    estimator = point["estimator"]
    names = [estimator] if estimator in plugins.BUILT_IN["estimator"] else []
    if any("fit_mdl" in source for source in sources):  # it loads its estimator by name
        names += ["fit", *CODES]
    values = {"exact": point["m"] <= settings.exact_width}
    return Recipe(
        values | ({"search_nodes": settings.search_nodes} if estimator in CODES else {}),
        {f"estimator {name}": (f"mdlsweep.estimators.{name}",) for name in names},
        tuple(sources),
    )


def cost(grid: Mapping[str, Sequence[Any]], settings: RiskSettings) -> Cost:
    return network_cost(grid, grid["m"][0] <= settings.exact_width, settings.search_nodes)


_NETWORK = ("d", "m", "seed")
_TRAINING = ("d", "m", "n", "seed", "replicate", "checkpoint")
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
    axes=(D, M, N, ALPHA, SIGMA, TARGET, ESTIMATOR, SEED, REPLICATE),
    shared=("n", "alpha", "sigma", "target", "estimator", "replicate"),
    scalars=SCALARS,
    variables=variables(("d", "m"), truth=_NETWORK, code=_NETWORK, misspecification=()) | PROGRESS,
    cost=cost,
    nested="m",
    settings=RiskSettings,
    thresholds=(DELTA,),
    vectors=tuple(PROGRESS),
    vector_axis=CHECKPOINT,
    vector_length=lambda grid, settings: CHECKPOINTS if "gradient_descent" in grid["estimator"] else 0,
    recipe=recipe,
    recipe_axes=("m", "target", "estimator"),
    inputs=inputs,
    tolerances=TOLERANCES | dict.fromkeys(PROGRESS, (1e-6, 1e-9)),
)
