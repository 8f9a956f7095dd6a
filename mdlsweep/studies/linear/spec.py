"""The axes, settings, variables and recipes of `linear`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from mdlsweep.errors import SweepError
from mdlsweep.estimators.search.budget import DEFAULT_NODES
from mdlsweep.studies.axes import ALPHA, DELTA, REPLICATE, SEED, SIGMA, N
from mdlsweep.studies.linear import files
from mdlsweep.studies.linear.cost import decomposition_seconds, design_cost
from mdlsweep.studies.linear.definitions import Definition
from mdlsweep.studies.linear.names import CODES, ESTIMATORS, TARGETS
from mdlsweep.studies.risk import plugins
from mdlsweep.studies.risk.spec import ESTIMATOR, plugin_paths
from mdlsweep.studies.regression.variables import SCALARS, TOLERANCES, variables
from mdlsweep.sweep.config.axes import Axis, choice, name, suggest, whole
from mdlsweep.sweep.protocol import Cost, Kind, Recipe, Settings, Variable

DESIGN = Axis("design", name, "design of the regression", named=True)
DIRECTIONS = Axis("directions", whole(1), "number of coded directions")
TARGET = Axis("target", choice(*TARGETS), "true function", default="principal")


def _definitions(raw: Any) -> Any:
    if not isinstance(raw, Mapping) or not all(
        isinstance(each, Mapping | Definition) for each in raw.values()
    ):
        raise ValueError("give each design a name and a definition, such as decay: {m: 200, power_law: 2}")
    return raw


class LinearSettings(Settings):
    design: Annotated[dict[str, Definition], BeforeValidator(_definitions)]
    #: The most nodes that one search may visit.
    search_nodes: Annotated[int, BeforeValidator(whole(0))] = DEFAULT_NODES
    #: Python files with estimators of the user's own.
    plugins: Annotated[tuple[str, ...], BeforeValidator(plugin_paths)] = ()


def _meaning(design: Definition) -> dict[str, Any]:
    """All of a design that decides a value: a table's contents, but not its path."""
    if design.table is not None:
        table = {"source": files.source(design), "has_response": design.response is not None}
        return table | design.model_dump(include={"standardize", "signal_rank"})
    if design.eigenvalues is not None:
        return {"eigenvalues": sorted(design.eigenvalues), "signal_rank": design.signal_rank}
    return design.model_dump(include={"m", "power_law", "exponential", "signal_rank"}, exclude_none=True)


def identity(axis: str, label: str, settings: LinearSettings) -> Any:
    return _meaning(settings.design[label]) if axis == "design" else label


def recipe(point: Mapping[str, Any], settings: LinearSettings) -> Recipe:
    design, estimator = settings.design[point["design"]], point["estimator"]
    values: dict[str, Any] = {"definition": _meaning(design)}
    reader = {} if design.table is None else files.outline(design).methods
    if estimator in CODES:
        values["search_nodes"] = settings.search_nodes
    if estimator in ESTIMATORS:
        return Recipe(values, reader | {f"estimator {estimator}": (f"mdlsweep.estimators.{estimator}",)})
    found = plugins.find(settings.plugins)
    if source := found.get(f"estimator_{estimator}"):
        return Recipe(values, reader, (source,))
    known = [*ESTIMATORS, *(key.removeprefix("estimator_") for key in found if key.startswith("estimator_"))]
    if estimator in plugins.BUILT_IN["estimator"]:
        raise SweepError(f"estimator {estimator!r} is for the network only; choose from {', '.join(known)}")
    raise SweepError(f"estimator {estimator!r} is unknown; {suggest(estimator, known)}")


def inputs(settings: LinearSettings) -> dict[str, Any]:
    tables = {files.source(each): each for each in settings.design.values() if each.table is not None}
    return {source: files.take_values(each) for source, each in tables.items()} | plugins.find(
        settings.plugins
    )


def cost(grid: Mapping[str, Sequence[Any]], settings: LinearSettings) -> Cost:
    return design_cost(grid, settings.design, settings.search_nodes)


_CODE = ("design", "directions")

KIND = Kind(
    axes=(DESIGN, DIRECTIONS, N, ALPHA, SIGMA, TARGET, ESTIMATOR, SEED, REPLICATE),
    shared=("n", "alpha", "sigma", "target", "estimator"),
    scalars=SCALARS,
    variables={
        **variables(_CODE, truth=("design", "seed"), code=_CODE, misspecification=("design",)),
        "beta": Variable(_CODE, "share β_D of tr J outside the coded directions", "1", "§III"),
        "trace": Variable(("design",), "tr J", "1", "§III"),
        "rows_dropped": Variable(("design",), "rows of the table left out for missing values", "1", "new"),
        "target_norm": Variable(("design", "target"), "norm of v*, or of ṽ for a response", "1", "Theorem 5"),
    },
    cost=cost,
    setup_seconds=lambda settings: decomposition_seconds(settings.design),
    settings=LinearSettings,
    thresholds=(DELTA,),
    recipe=recipe,
    recipe_axes=("design", "estimator"),
    identity=identity,
    inputs=inputs,
    tolerances={"optimality_gap": TOLERANCES["optimality_gap"]},
)
