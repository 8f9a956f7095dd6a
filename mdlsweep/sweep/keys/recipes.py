"""The key of a cell: a 64-bit code for each coordinate, and one for its recipe."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.studies import StudyConfig, naming
from mdlsweep.sweep.keys.fingerprint import closure, digest
from mdlsweep.sweep.keys.lock import Lock, released
from mdlsweep.sweep.keys.methods import Describer
from mdlsweep.sweep.keys.study import Study

MAX_VALUES = 500_000_000  # in one variable of a cube


@dataclass(frozen=True)
class Keys:
    """A study's keys in the form that the manifest keeps, so that today's code is not needed to read it."""

    config: dict[str, Any]  # the study's, resolved
    labels: dict[str, list[str]]  # for each axis of labels, the digest of what each stands for
    recipe_axes: list[str]
    recipe_grid: list[str]  # the digest of a recipe for each point of `recipe_axes`, in C order
    recipes: dict[str, dict[str, Any]]
    vector_length: int
    assembly: dict[str, str]  # the fingerprints of the code that builds the cube
    digest: str  # of everything that the cube depends on
    #: What a worker must have: the fingerprint of each module that a cell uses. Plans of 0.1.0 lack it.
    code: dict[str, str] = field(default_factory=dict)


def layout(config: StudyConfig) -> dict[str, list[str]]:
    """The columns of a stored cell."""
    kind = config.kind
    return {"axes": list(config.grid), "scalars": list(kind.scalars), "vectors": list(kind.vectors)}


def _recipes(
    config: StudyConfig, axes: Sequence[str], describe: Describer
) -> tuple[list[str], dict[str, dict[str, Any]]]:
    kind = config.kind
    known: dict[str, str] = {}
    grid, recipes = [], {}
    for point in config.points(axes):
        recipe = kind.recipe(point, config.settings)
        if (text := repr(recipe)) not in known:
            description = describe(recipe)
            known[text] = digest(description)
            recipes[known[text]] = description
        grid.append(known[text])
    return grid, recipes


def _check_size(config: StudyConfig, vector_length: int) -> None:
    sizes: dict[str, int] = {axis: len(v) for axis, v in {**config.grid, **config.thresholds}.items()}
    for name, variable in config.kind.variables.items():
        size = math.prod(
            sizes.get(axis, vector_length) for axis in {*variable.dims, *config.span(variable.dims)}
        )
        if size > MAX_VALUES:
            raise SweepError(f"{name} would hold {size:,} values, over the limit of {MAX_VALUES:,}")


def key_study(config: StudyConfig, lock: Lock | None = None, written: dict[str, Any] | None = None) -> Study:
    """A study with its keys under today's code and data files.

    `written` is the study as its run resolved it, if its plugins are now read from other paths.
    """
    kind, describe = config.kind, Describer(config.module("compute"), lock or released())
    with naming(f"studies.{config.name}"):
        labels: Mapping[str, list[str]] = {
            axis: [digest(kind.identity(axis, label, config.settings)) for label in values]
            for axis, values in config.grid.items()
            if isinstance(values[0], str)
        }
        recipe_axes = config.span(kind.recipe_axes)
        recipe_grid, recipes = _recipes(config, recipe_axes, describe)
        length = int(kind.vector_length(config.values, config.settings))
        _check_size(config, length)
    assembly = closure([config.module("assemble"), config.module("spec"), "mdlsweep.sweep.cubes.assembly"])
    resolved = written or config.resolved()
    whole = digest([config.name, resolved, labels, recipe_grid, assembly])
    keys = Keys(
        resolved, dict(labels), recipe_axes, recipe_grid, recipes, length, assembly, whole, describe.code
    )
    return Study(config, keys)
