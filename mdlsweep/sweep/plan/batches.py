"""Cells to do, grouped by the work that they share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdlsweep.sweep.config.axes import spell_point
from mdlsweep.sweep.config.studies import naming
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.protocol import Cost

SPLIT_SECONDS = 300


@dataclass(frozen=True)
class Work:
    """One set of cells that share work, to be computed for each of several seeds."""

    study: Study
    index: np.ndarray  # a row for each cell, with its position on each axis; that of the seed is ignored
    seeds: np.ndarray  # positions on the seed axis
    cost: Cost  # for one seed

    @property
    def cells(self) -> int:
        return len(self.index) * len(self.seeds)

    def grid_index(self) -> tuple[np.ndarray, ...]:
        """An index of these cells into an array of the study's shape."""
        axes = zip(self.study.config.grid, self.index.T, strict=True)
        return tuple(self.seeds[:, None] if axis == "seed" else column for axis, column in axes)

    def describe(self) -> str:
        point = self.study.point(self.index[-1])
        del point["seed"]
        return spell_point(point)


def _cost(study: Study, index: np.ndarray) -> Cost:
    config = study.config
    points = [study.point(row) for row in index.tolist()]
    grid = {axis: sorted({point[axis] for point in points}) for axis in config.grid if axis != "seed"}
    cost = config.kind.cost(grid, config.settings)
    return Cost(max(float(cost.seconds), 1e-6), float(cost.bytes), cost.reusable)


def _split(study: Study, index: np.ndarray, cost: Cost) -> list[tuple[np.ndarray, Cost]]:
    """Halve work of many minutes along whichever axis shortens it most, while little is done twice."""
    options = []
    for column in index.T if cost.seconds > SPLIT_SECONDS else ():
        values = np.unique(column)
        if len(values) > 1:
            lower = column < values[len(values) // 2]
            halves = [(half, _cost(study, half)) for half in (index[lower], index[~lower])]
            seconds = [half_cost.seconds for _, half_cost in halves]
            if max(seconds) < 0.9 * cost.seconds and sum(seconds) < 1.25 * cost.seconds:
                options.append((max(seconds), halves))
    if not options:
        return [(index, cost)]
    _, halves = min(options, key=lambda option: option[0])
    return [part for half in halves for part in _split(study, *half)]


def patterns(block: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each distinct row of a seeds × cells mask, with the seeds that have it."""
    if block.all():
        return [(block[0], np.arange(len(block)))]
    seeds = np.flatnonzero(block.any(axis=1))
    packed = np.ascontiguousarray(np.packbits(block[seeds], axis=1))
    _, label, counts = np.unique(packed.view(f"V{packed.shape[1]}"), return_inverse=True, return_counts=True)
    groups = np.split(seeds[np.argsort(label.ravel(), kind="stable")], np.cumsum(counts)[:-1])
    return [(block[group[0]], group) for group in groups]


def find_work(study: Study, todo: np.ndarray) -> list[Work]:
    """The work that computes the cells where `todo` is true."""
    names = list(study.config.grid)
    shared = [names.index(axis) for axis in study.config.kind.shared]
    seed = names.index("seed")
    apart = [i for i in range(len(names)) if i != seed and i not in shared]

    def positions(axes: list[int]) -> np.ndarray:
        shape = [todo.shape[i] for i in axes]
        index = np.zeros((math.prod(shape), todo.ndim), np.int32)
        index[:, axes] = np.indices(shape).reshape(len(axes), len(index)).T
        return index

    outer, inner = positions(apart), positions(shared)
    blocks = todo.transpose([*apart, seed, *shared]).reshape(len(outer), todo.shape[seed], len(inner))
    found = []
    with naming(f"studies.{study.name}"):
        for group in np.flatnonzero(blocks.any(axis=(1, 2))):
            for mask, seeds in patterns(blocks[group]):
                index = inner[mask] + outer[group]
                parts = _split(study, index, _cost(study, index))
                found += [Work(study, part, seeds, cost) for part, cost in parts]
    return found


def single_cell(study: Study, index: Sequence[int]) -> Work:
    row = np.array([index])
    seed = list(study.config.grid).index("seed")
    return Work(study, row, row[0, seed : seed + 1], _cost(study, row))
