"""A study with its keys: which cell stands at each place of its grid, and where a stored cell belongs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsweep.sweep.config.studies import StudyConfig

if TYPE_CHECKING:
    from mdlsweep.sweep.keys.recipes import Keys


def _parse(digests: Sequence[str]) -> np.ndarray:
    return np.array([int(text, 16) for text in digests], dtype=np.uint64)


class _Places:
    """Where codes first stand along a dimension. On a relative axis that depends on the base's code too."""

    def __init__(self, codes: Sequence[np.ndarray], places: np.ndarray) -> None:
        self._known = [_distinct(part)[0] for part in codes]
        keys, places = np.broadcast_arrays(self._key(codes), places)
        self._keys, first = _distinct(keys)
        self._places = places.ravel()[first]

    def _key(self, codes: Sequence[np.ndarray]) -> np.ndarray:
        """One number for the codes of a cell; negative if any of them is unknown."""
        key = np.array(0)
        for known, part in zip(self._known, codes, strict=True):
            rank = _find(known, part)
            key = np.where(rank < 0, -1, key * len(known) + rank)
        return key

    def __call__(self, codes: Sequence[np.ndarray]) -> np.ndarray:
        at = _find(self._keys, self._key(codes))
        return np.where(at < 0, -1, self._places[at])


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted, distinct values, and where each first stands. Millions of seeds come sorted already."""
    if ((flat := values.ravel())[1:] > flat[:-1]).all():
        return flat, np.arange(flat.size)
    return np.unique(flat, return_index=True)


def _find(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The positions of values in a sorted array; −1 for those that it lacks."""
    at = np.minimum(np.searchsorted(known, values), len(known) - 1)
    return np.where(known[at] == values, at, -1)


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
    def _codes(self) -> dict[str, np.ndarray]:
        """Each cell's code on each axis, to broadcast: a number's float64 bits, or a label's digest."""
        config, labels = self.config, self.keys.labels
        return {
            axis: config.along(axis, _parse(labels[axis]))
            if axis in labels
            else config.numbers(axis).view(np.uint64)
            for axis in config.grid
        }

    def coordinate_codes(self, index: np.ndarray) -> np.ndarray:
        """The codes of the cells at rows of indices: a column for each axis."""
        whole = (np.broadcast_to(codes, self.config.shape) for codes in self._codes.values())
        return np.stack([codes[tuple(index.T)] for codes in whole], axis=1)

    @cached_property
    def recipe_codes(self) -> np.ndarray:
        """Each cell's recipe, as a broadcast view."""
        shape = [len(v) if axis in self.keys.recipe_axes else 1 for axis, v in self.config.grid.items()]
        return np.broadcast_to(_parse(self.keys.recipe_grid).reshape(shape), self.config.shape)

    @cached_property
    def _indices(self) -> tuple[np.ndarray, ...]:
        return np.indices(self.config.shape, sparse=True)

    @cached_property
    def _places(self) -> list[tuple[list[str], _Places]]:
        spans = [self.config.span([axis]) for axis in self.config.grid]
        return [
            (span, _Places([self._codes[axis] for axis in span], own))
            for span, own in zip(spans, self._indices, strict=True)
        ]

    def _index(self, codes: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        """The first index of the cells with these codes; −1 on an axis that lacks a cell's coordinate."""
        return [places([codes[axis] for axis in span]) for span, places in self._places]

    def locate(self, coordinates: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """Which rows of coordinate codes are on this grid, and their indices."""
        index = np.array(self._index(dict(zip(self.config.grid, coordinates.T, strict=True))))
        rows = np.flatnonzero((index >= 0).all(axis=0))
        return rows, tuple(index[:, rows])

    def shared_with(self, other: "Study") -> np.ndarray:
        """Whether each cell is also a cell of another study of the same kind, with the same recipe."""
        if list(other.config.grid) != list(self.config.grid):
            return np.zeros(self.config.shape, bool)
        index = other._index(self._codes)
        shared = self.recipe_codes == other.recipe_codes[tuple(index)]
        for places in index:
            shared &= places >= 0
        return shared

    @cached_property
    def repeats(self) -> np.ndarray:
        """Whether each place, to broadcast, has the cell of an earlier one.

        Two labels may stand for one thing, and two ratios may round to one size.
        """
        if not self.config.ratios and all(len(set(each)) == len(each) for each in self.keys.labels.values()):
            return np.array(False)
        moved = (first != own for first, own in zip(self._index(self._codes), self._indices, strict=True))
        return reduce(np.logical_or, filter(np.any, moved), np.array(False))

    def fill_repeats(self, array: np.ndarray) -> np.ndarray:
        """An array on the grid, with each cell's value copied from its first place to its others."""
        return array[tuple(self._index(self._codes))] if self.repeats.any() else array

    def point(self, index: Sequence[int]) -> dict[str, Any]:
        return self.config.point(index)

    def recipe(self, index: Sequence[int]) -> dict[str, Any]:
        return self.keys.recipes[f"{self.recipe_codes[tuple(index)]:016x}"]

    def cells(self, index: np.ndarray) -> list[dict[str, Any]]:
        """What `compute` sees of the cells at rows of indices."""
        columns, recipes = self.config.columns(index), self.recipe_codes[tuple(index.T)].tolist()
        settings = {code: self.keys.recipes[f"{code:016x}"]["settings"] for code in set(recipes)}
        rows = zip(zip(*columns.values(), strict=True), recipes, strict=True)
        return [dict(zip(columns, row, strict=False), **settings[code]) for row, code in rows]
