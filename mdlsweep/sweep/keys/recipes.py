"""The key of a cell: a 64-bit code for each coordinate, and one for its recipe."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.studies import StudyConfig, naming
from mdlsweep.sweep.keys.fingerprint import analyse, closure, digest

MAX_RECIPES = 100_000
MAX_VALUES = 500_000_000  # in one variable of a cube


def _codes(digests: Sequence[str]) -> np.ndarray:
    return np.array([int(text, 16) for text in digests], dtype=np.uint64)


@dataclass(frozen=True)
class Keys:
    """A study's keys in the form that a frozen plan keeps, so that today's code is not needed to read it."""

    labels: dict[str, list[str]]  # for each axis of labels, the digest of what each stands for
    recipe_axes: list[str]
    recipe_grid: list[str]  # the digest of a recipe for each point of `recipe_axes`, in C order
    recipes: dict[str, dict[str, Any]]
    vector_length: int
    assembly: dict[str, str]  # the fingerprints of the code that builds the cube
    digest: str  # of everything that the cube depends on


@dataclass(frozen=True)
class Study:
    config: StudyConfig
    keys: Keys

    @property
    def name(self) -> str:
        return self.config.name

    @cached_property
    def setup_seconds(self) -> float:
        return float(self.config.kind.setup_seconds(self.config.settings))

    @cached_property
    def codes(self) -> list[np.ndarray]:
        """For each axis, the code of each value: a number's float64 bits, or a label's digest."""
        return [
            _codes(self.keys.labels[axis])
            if axis in self.keys.labels
            else np.asarray(values, dtype=np.float64).view(np.uint64)
            for axis, values in self.config.grid.items()
        ]

    @cached_property
    def recipe_codes(self) -> np.ndarray:
        """Each cell's recipe, as a broadcast view."""
        shape = [len(v) if axis in self.keys.recipe_axes else 1 for axis, v in self.config.grid.items()]
        return np.broadcast_to(_codes(self.keys.recipe_grid).reshape(shape), self.config.shape)

    @cached_property
    def _sorted_codes(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [np.unique(codes, return_index=True) for codes in self.codes]

    def positions(self, axis: int, codes: np.ndarray) -> np.ndarray:
        """Where codes first stand on an axis; −1 for those that are not on it."""
        known, first = self._sorted_codes[axis]
        at = np.minimum(np.searchsorted(known, codes), len(known) - 1)
        return np.where(known[at] == codes, first[at], -1)

    def locate(self, coordinates: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """Which rows of coordinate codes are on this grid, and their indices."""
        index = np.array([self.positions(axis, column) for axis, column in enumerate(coordinates.T)])
        rows = np.flatnonzero((index >= 0).all(axis=0))
        return rows, tuple(index[:, rows])

    def aliases(self) -> list[tuple[int, np.ndarray]]:
        """The axes on which two labels stand for one thing, with the first position of each label's thing."""
        repeated = [i for i, (known, _) in enumerate(self._sorted_codes) if len(known) < len(self.codes[i])]
        return [(axis, self.positions(axis, self.codes[axis])) for axis in repeated]

    def point(self, index: Sequence[int]) -> dict[str, Any]:
        return {axis: values[i] for (axis, values), i in zip(self.config.grid.items(), index, strict=True)}

    def recipe(self, index: Sequence[int]) -> dict[str, Any]:
        return self.keys.recipes[f"{self.recipe_codes[tuple(index)]:016x}"]

    def cell(self, index: Sequence[int]) -> dict[str, Any]:
        """What `compute` sees of a cell."""
        return self.point(index) | self.recipe(index)["settings"]

    @cached_property
    def code(self) -> dict[str, str]:
        """The fingerprint of every module that any cell uses."""
        return {name: mark for recipe in self.keys.recipes.values() for name, mark in recipe["code"].items()}


def layout(config: StudyConfig) -> dict[str, list[str]]:
    """The columns of a stored cell."""
    kind = config.kind
    return {"axes": list(config.grid), "scalars": list(kind.scalars), "vectors": list(kind.vectors)}


def _recipes(config: StudyConfig, axes: Sequence[str]) -> tuple[list[str], dict[str, dict[str, Any]]]:
    if math.prod(len(config.grid[axis]) for axis in axes) > MAX_RECIPES:
        raise SweepError(f"more than {MAX_RECIPES:,} combinations of {', '.join(axes)}")
    kind = config.kind
    known: dict[str, str] = {}
    grid, recipes = [], {}
    for values in itertools.product(*(config.grid[axis] for axis in axes)):
        recipe = kind.recipe(dict(zip(axes, values, strict=True)), config.settings)
        if (text := repr(recipe)) not in known:
            sources = [analyse(source) for source in recipe.sources]
            imported = [name for source in sources for name in source.imports]
            description = {
                "code": closure(
                    [config.module("compute"), *itertools.chain(*recipe.methods.values()), *imported]
                ),
                "sources": [source.fingerprint for source in sources],
                "settings": dict(recipe.settings),
                "layout": layout(config),
            }
            known[text] = digest(description)
            recipes[known[text]] = description
        grid.append(known[text])
    return grid, recipes


def _check_size(config: StudyConfig, vector_length: int) -> None:
    sizes: dict[str, int] = {axis: len(v) for axis, v in {**config.grid, **config.thresholds}.items()}
    for name, variable in config.kind.variables.items():
        size = math.prod(sizes.get(axis, vector_length) for axis in variable.dims)
        if size > MAX_VALUES:
            raise SweepError(f"{name} would hold {size:,} values, over the limit of {MAX_VALUES:,}")


def key_study(config: StudyConfig) -> Study:
    """A study with its keys under today's code and data files."""
    kind = config.kind
    with naming(f"studies.{config.name}"):
        labels: Mapping[str, list[str]] = {
            axis: [digest(kind.identity(axis, label, config.settings)) for label in values]
            for axis, values in config.grid.items()
            if isinstance(values[0], str)
        }
        recipe_axes = [axis for axis in config.grid if axis in kind.recipe_axes]
        recipe_grid, recipes = _recipes(config, recipe_axes)
        length = int(kind.vector_length(config.grid, config.settings))
        _check_size(config, length)
    assembly = closure([config.module("assemble"), config.module("spec"), "mdlsweep.sweep.cubes.assembly"])
    whole = digest([config.name, config.resolved(), labels, recipe_grid, assembly])
    return Study(config, Keys(dict(labels), recipe_axes, recipe_grid, recipes, length, assembly, whole))
