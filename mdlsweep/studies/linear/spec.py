"""The axes, settings, variables and recipes of `linear`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator

from mdlsweep.studies.axes import DELTA, DIRECTIONS, Grid
from mdlsweep.studies.linear import TARGETS, files
from mdlsweep.studies.linear.cost import decomposition_seconds, design_cost, design_rank
from mdlsweep.studies.linear.definitions import Definition
from mdlsweep.studies.regression import recipes
from mdlsweep.studies.regression.variables import SCALARS, TOLERANCES, variables
from mdlsweep.sweep.config.axes import Axis, choice, name
from mdlsweep.sweep.protocol import Cost, Kind, Recipe, Variable

DESIGN = Axis("design", name, "design of the regression", named=True)
TARGET = replace(recipes.TARGET, read=choice(*TARGETS))
AXES = (DESIGN, DIRECTIONS, *(TARGET if axis is recipes.TARGET else axis for axis in recipes.AXES))
LABELS = recipes.Labels(network=False)


def _definitions(raw: Any) -> Any:
    if not isinstance(raw, Mapping) or not all(
        isinstance(each, Mapping | Definition) for each in raw.values()
    ):
        raise ValueError("give each design a name and a definition, such as decay: {m: 200, power_law: 2}")
    return raw


class LinearSettings(recipes.RegressionSettings):
    design: Annotated[dict[str, Definition], BeforeValidator(_definitions)]


def _meaning(design: Definition) -> dict[str, Any]:
    """All of a design that decides a value: a table's contents, but not its path."""
    if design.table is not None:
        table = {"source": files.source(design), "has_response": design.response is not None}
        return table | design.model_dump(include={"standardize", "signal_rank"})
    if design.eigenvalues is not None:
        return {"eigenvalues": sorted(design.eigenvalues), "signal_rank": design.signal_rank}
    return design.model_dump(include={"m", "power_law", "exponential", "signal_rank"}, exclude_none=True)


def identity(axis: str, label: str, settings: LinearSettings) -> Any:
    return _meaning(settings.design[label]) if axis == "design" else LABELS.identity(axis, label, settings)


def recipe(point: Mapping[str, Any], settings: LinearSettings) -> Recipe:
    base, design, D = LABELS.recipe(point, settings), settings.design[point["design"]], point["directions"]
    if design.table is None:
        methods = recipes.small_noise(point, base, D * max(design.eigenvalues or (1,)), 2 * D)
    else:  # rows repeat, so a sample of any size may have only D that differ
        table = files.outline(design)
        trace = table.columns if design.standardize else table.mean_square
        methods = table.methods | recipes.small_noise(point, base, trace, math.inf)
    rank, target = design_rank(design), point["target"]
    no_target = (
        design.signal_rank >= rank if target == "tail" else target == "response" and not design.response
    )
    methods |= recipes.partly_defined(rank < D or no_target)
    return recipes.extended(base, {"definition": _meaning(design)}, methods)


def inputs(settings: LinearSettings) -> dict[str, Any]:
    tables = {files.source(each): each for each in settings.design.values() if each.table is not None}
    return {source: files.take_values(each) for source, each in tables.items()} | LABELS.inputs(settings)


def cost(grid: Grid, settings: LinearSettings) -> Cost:
    entries = [LABELS.entry(label, settings) for label in grid["estimator"]]
    return design_cost(grid, entries, settings.design, settings.search_nodes)


KIND = Kind(
    axes=AXES,
    shared=recipes.SHARED,
    scalars=SCALARS,
    variables={
        **variables(
            AXES, same_truth=("directions",), same_code=("seed",), same_distance=("directions", "seed")
        ),
        "beta": Variable(
            ("design", "directions"), "share β_D of tr J outside the coded directions", "1", "§III"
        ),
        "trace": Variable(("design",), "tr J", "1", "§III"),
        "rows_dropped": Variable(("design",), "rows of the table left out for missing values", "1", "new"),
        "target_norm": Variable(("design", "target"), "norm of v*, or of ṽ for a response", "1", "Theorem 5"),
    },
    cost=cost,
    setup_seconds=lambda settings: decomposition_seconds(settings.design),
    settings=LinearSettings,
    thresholds=(DELTA,),
    recipe=recipe,
    recipe_axes=("design", "directions", "n", "sigma", "target", "estimator"),
    identity=identity,
    inputs=inputs,
    tolerances={"optimality_gap": TOLERANCES["optimality_gap"]},
)
