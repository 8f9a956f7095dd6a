"""A grid: the coordinates of each of a study's cells, on plain axes and on relative ones."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdlsweep.sweep.config.axes import UNITS, Ratios


def _whole(value: float) -> int | float:
    return int(value) if math.isfinite(value) else math.inf


@dataclass(frozen=True, kw_only=True)
class Grid:
    #: What lies along each dimension, by the name of its axis. On a relative axis those are ratios.
    grid: Mapping[str, Sequence[Any]]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(values) for values in self.grid.values())

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def ratios(self) -> dict[str, Ratios]:
        """The relative axes."""
        return {axis: values for axis, values in self.grid.items() if isinstance(values, Ratios)}

    def dim(self, axis: str) -> str:
        """The cube's dimension for an axis: `m`, or `m_per_D`."""
        return f"{axis}_per_{self.ratios[axis].unit}" if axis in self.ratios else axis

    @property
    def dims(self) -> tuple[str, ...]:
        return tuple(map(self.dim, self.grid))

    def span(self, axes: Iterable[str]) -> list[str]:
        """These axes and those that they are relative to, in the grid's order."""
        spanned = set(axes)
        for _ in self.ratios:
            spanned |= {ratios.base for axis, ratios in self.ratios.items() if axis in spanned}
        return [axis for axis in self.grid if axis in spanned]

    def along(self, axis: str, values: np.ndarray) -> np.ndarray:
        """An array along one axis, shaped to broadcast against the grid."""
        return values.reshape([-1 if other == axis else 1 for other in self.grid])

    def numbers(self, axis: str) -> np.ndarray:
        """Each cell's coordinate on an axis of numbers, as floats that broadcast against the grid."""
        values = self.grid[axis]
        listed = np.arange(len(values)) if isinstance(values, range) else values  # a count, from 0
        own = self.along(axis, np.asarray(listed, dtype=np.float64))
        if axis not in self.ratios:
            return own
        base, size = UNITS[self.ratios[axis].unit]
        return np.rint(own * size(self.numbers(base)))

    @cached_property
    def _relative(self) -> dict[str, np.ndarray]:
        return {axis: np.broadcast_to(self.numbers(axis), self.shape) for axis in self.ratios}

    @cached_property
    def values(self) -> dict[str, Sequence[Any]]:
        """The sorted, distinct coordinates on each axis."""
        relative = {axis: tuple(map(_whole, np.unique(self.numbers(axis)))) for axis in self.ratios}
        return {**self.grid, **relative}

    def point(self, index: Sequence[int]) -> dict[str, Any]:
        """The coordinates of the cell at an index."""
        point = {axis: values[i] for (axis, values), i in zip(self.grid.items(), index, strict=True)}
        return point | {axis: _whole(numbers[tuple(index)]) for axis, numbers in self._relative.items()}

    def columns(self, index: np.ndarray) -> dict[str, list[Any]]:
        """The same for many rows of indices, as a list for each axis."""
        at = zip(self.grid.items(), index.T.tolist(), strict=True)
        columns = {axis: list(map(values.__getitem__, own)) for (axis, values), own in at}
        return columns | {
            axis: list(map(_whole, each[tuple(index.T)])) for axis, each in self._relative.items()
        }

    def points(self, axes: Sequence[str]) -> Iterator[dict[str, Any]]:
        """The coordinates on the axes of a `span`, for each place on them, in C order."""
        places = (range(len(values) if axis in axes else 1) for axis, values in self.grid.items())
        for point in map(self.point, itertools.product(*places)):
            yield {axis: point[axis] for axis in axes}
