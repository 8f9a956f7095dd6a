"""Cells to do, grouped by the work that they share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mdlsweep.sweep.config.axes import spell_point
from mdlsweep.sweep.config.studies import naming
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.protocol import Cost

#: A batch that is longer than this for one seed is halved, if little is then done twice.
SPLIT_SECONDS = 300

Grid = dict[str, Sequence[Any]]


def strides(study: Study) -> dict[str, int]:
    """How far one step along each axis moves in the flattened grid."""
    shape = study.config.shape
    return {axis: math.prod(shape[i + 1 :]) for i, axis in enumerate(study.config.grid)}


def _positions(study: Study, places: np.ndarray, axis: str) -> np.ndarray:
    return places // strides(study)[axis] % len(study.config.grid[axis])


@dataclass(frozen=True)
class Batch:
    """A set of cells that share work, to be computed for each of several seeds."""

    study: Study
    #: Where each cell of the first seed stands in the flattened grid, in the order of computing.
    places: np.ndarray
    #: Positions on the seed axis. A study without that axis has the one position 0.
    seeds: np.ndarray
    #: The values that the cells have on each axis but `seed`.
    grid: Grid
    #: For one seed, from counts of operations.
    cost: Cost
    #: What measured times say: one seed takes `factor` times `cost.seconds`, and `users_seconds` more.
    factor: float = 1.0
    users_seconds: float = 0.0

    @classmethod
    def of(cls, study: Study, places: np.ndarray, seeds: np.ndarray) -> "Batch":
        first = study.point(np.unravel_index(places[0], study.config.shape))
        grid: Grid = {axis: [value] for axis, value in first.items() if axis != "seed"}
        for axis in study.config.kind.shared if len(places) > 1 else ():
            if axis in study.config.ratios:
                numbers = np.broadcast_to(study.config.numbers(axis), study.config.shape).flat[places]
                grid[axis] = [value for value in study.config.values[axis] if value in numbers]
            elif len(values := study.config.grid[axis]) > 1:
                used = np.flatnonzero(np.bincount(_positions(study, places, axis)))
                unbroken = used[-1] - used[0] == len(used) - 1
                grid[axis] = values[used[0] : used[-1] + 1] if unbroken else [values[int(i)] for i in used]
        cost = study.config.kind.cost(grid, study.config.settings)
        return cls(study, places, seeds, grid, cost._replace(seconds=max(float(cost.seconds), 1e-6)))

    @property
    def cells(self) -> int:
        return len(self.places) * len(self.seeds)

    @property
    def seconds(self) -> float:
        """The predicted time of one seed."""
        return self.factor * self.cost.seconds + self.users_seconds

    def every_place(self) -> np.ndarray:
        """A row for each seed, of its cells' places."""
        return self.places + strides(self.study).get("seed", 0) * self.seeds[:, None]

    def index(self, which: Any = slice(None)) -> np.ndarray:
        """A row for each of the first seed's cells, of its position on each axis."""
        return np.column_stack(np.unravel_index(self.places[which], self.study.config.shape))

    @cached_property
    def users(self) -> np.ndarray:
        """Which of a seed's cells run a user's code, whose time no count of operations can predict."""
        codes = [int(code, 16) for code, recipe in self.study.keys.recipes.items() if recipe["sources"]]
        if len(codes) in (0, len(self.study.keys.recipes)):
            return np.full(len(self.places), bool(codes))
        return np.isin(self.study.recipe_codes.flat[self.places], np.array(codes, np.uint64))

    def describe(self) -> str:
        return spell_point({axis: values[-1] for axis, values in self.grid.items()})

    def part(self, which: Any) -> "Batch":
        """Some of the cells, for the same seeds."""
        part = Batch.of(self.study, self.places[which], self.seeds)
        share = self.users_seconds and self.users[which].sum() / self.users.sum()
        return replace(part, factor=self.factor, users_seconds=share * self.users_seconds)

    def split(self, seconds: float, cells: float = math.inf) -> list["Batch"]:
        """Parts of at most that time and size for one seed, as far as that repeats little shared work."""
        if self.seconds <= seconds and len(self.places) <= cells:
            return [self]
        for axis in (axis for axis in self.study.config.kind.shared if len(self.grid[axis]) > 1):
            at = _positions(self.study, self.places, axis)
            lower = at <= (int(at.min()) + int(at.max())) // 2
            if lower.all():
                continue
            halves = self.part(lower), self.part(~lower)
            times = [half.seconds for half in halves]
            if max(times) < 0.9 * self.seconds and sum(times) < 1.25 * self.seconds:
                return [part for half in halves for part in half.split(seconds, cells)]
        return [self]


def patterns(block: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each distinct row of a seeds × cells mask, with the seeds that have it."""
    seeds = np.flatnonzero(block.any(axis=1))
    if (block[seeds] == block[seeds[0]]).all():
        return [(block[seeds[0]], seeds)]
    packed = np.ascontiguousarray(np.packbits(block[seeds], axis=1))
    _, label, counts = np.unique(packed.view(f"V{packed.shape[1]}"), return_inverse=True, return_counts=True)
    groups = np.split(seeds[np.argsort(label.ravel(), kind="stable")], np.cumsum(counts)[:-1])
    return [(block[group[0]], group) for group in groups]


def places_along(study: Study, axes: Sequence[str]) -> np.ndarray:
    """The places of all combinations of some axes, the last varying fastest, at position 0 of the others."""
    places, steps = np.zeros(1, np.int32), strides(study)
    for axis in (axis for axis in axes if len(study.config.grid[axis]) > 1):
        places = np.add.outer(places, steps[axis] * np.arange(len(study.config.grid[axis]), dtype=np.int32))
    return places.ravel()


def unshared_axes(study: Study) -> list[str]:
    return [axis for axis in study.config.grid if axis not in ("seed", *study.config.kind.shared)]


def find_batches(study: Study, todo: np.ndarray) -> list[Batch]:
    """The work that computes the cells where `todo` is true."""
    names, shared, apart = list(study.config.grid), study.config.kind.shared, unshared_axes(study)
    order = [names.index(axis) for axis in (*apart, "seed", *shared) if axis in names]
    outer, inner = places_along(study, apart), places_along(study, shared)
    blocks = todo.transpose(order).reshape(len(outer), -1, len(inner))
    with naming(f"studies.{study.name}"):
        return [
            part
            for group in np.flatnonzero(blocks.any(axis=(1, 2)))
            for mask, seeds in patterns(blocks[group])
            for part in Batch.of(study, inner[mask] + outer[group], seeds).split(SPLIT_SECONDS)
        ]


def single_cell(study: Study, index: Sequence[int]) -> Batch:
    at = dict(zip(study.config.grid, index, strict=True))
    seed, steps = at.pop("seed", 0), strides(study)
    return Batch.of(study, np.array([sum(steps[axis] * i for axis, i in at.items())]), np.array([seed]))
