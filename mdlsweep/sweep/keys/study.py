"""A study with its keys: which cell stands at each place of its grid, and where a stored cell belongs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsweep.sweep.config.studies import StudyConfig

if TYPE_CHECKING:
    from mdlsweep.sweep.keys.recipes import Keys


def _codes(digests: Sequence[str]) -> np.ndarray:
    return np.array([int(text, 16) for text in digests], dtype=np.uint64)


@dataclass(frozen=True)
class Study:
    config: StudyConfig
    keys: "Keys"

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
