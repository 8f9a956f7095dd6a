"""Measured times, which correct what counts of operations predict.

Built-in cells are measured as a ratio to their predicted time, so that one batch says something of others.
Cells that run a user's code have no useful prediction, and are measured in seconds.
"""

import json
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mdlsweep.files import write_atomically
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.batches import Batch
from mdlsweep.sweep.store.folder import Folder

MOST_POINTS = 1000  # in a table. Past it, the oldest measurements give way
SAMPLE = 32  # of a batch's cells that run a user's code, at most this many are looked up or learnt from
SECONDS_PER_SAMPLE = 0.2  # and fewer of quick cells, or that would take as long as computing them
_GOLDEN = (math.sqrt(5) - 1) / 2
OTHER_LABEL = 3.0  # the distance between two labels, where a factor of e between two numbers is 1
STEPS = "steps"

Point = tuple[Any, ...]


def _coordinates(points: Sequence[Point]) -> tuple[np.ndarray, np.ndarray]:
    """Numbers on a scale that is logarithmic above 10⁻¹², and codes of labels. Each is 0 for the other."""
    numbers = [[0 if isinstance(value, str) else min(value, 1e30) for value in point] for point in points]
    labels = [[hash(value) if isinstance(value, str) else 0 for value in point] for point in points]
    return np.arcsinh(1e12 * np.array(numbers, float)), np.array(labels, np.int64)


class _Table:
    """Seconds and weights at points. A weight is a predicted time, or a number of cells."""

    def __init__(self, sums: dict[Point, list[float]]) -> None:
        self._logs, self._labels = _coordinates(list(sums))
        self._seconds, self._weights = np.array(list(sums.values())).T

    def _distances(self, logs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """A row for each of these points, with a column for each of the table's."""
        distances = np.zeros((len(logs), len(self._logs)))
        for i in range(logs.shape[1]):
            distances += np.abs(logs[:, i, None] - self._logs[:, i])
            if labels[:, i].any():
                distances += OTHER_LABEL * (labels[:, i, None] != self._labels[:, i])
        return distances

    def ratio(self, point: Point) -> float:
        """Seconds over weights, mostly of the nearest points."""
        (distances,) = self._distances(*_coordinates([point]))
        nearness = np.exp(3 * (distances.min() - distances))
        return float(nearness @ self._seconds / (nearness @ self._weights))

    @cached_property
    def _powers(self) -> np.ndarray:
        """The exponents of a power law through the means. An axis with one value has 0."""
        centred, logs = self._logs - self._logs.mean(axis=0), np.log(self._seconds / self._weights + 1e-9)
        return np.linalg.solve(centred.T @ centred + 1e-3 * np.eye(centred.shape[1]), centred.T @ logs)

    def mean(self, points: Sequence[Point]) -> float:
        """Over these points, of the time at the nearest in the table, carried on by the power law."""
        logs, labels = _coordinates(points)
        nearest = self._distances(logs, labels).argmin(axis=1)
        growth = np.exp(np.clip((logs - self._logs[nearest]) @ self._powers, -9, 9))
        return float(np.mean(self._seconds[nearest] / self._weights[nearest] * growth))


def _axes(study: Study) -> list[str]:
    """Seeds and replicates repeat an experiment, and so do not change its time."""
    return [axis.name for axis in study.config.kind.axes if not axis.count_key]


def _name(study: Study, sort: str) -> str:
    return f"{study.config.kind_name} {sort} ({', '.join(_axes(study))})"


def _batch_point(item: Batch) -> Point:
    values = (item.grid[axis] for axis in _axes(item.study))
    return tuple("+".join(each) if isinstance(each[0], str) else each[-1] for each in values)


def _cell_points(item: Batch, which: np.ndarray) -> list[Point]:
    axes = _axes(item.study)
    return [tuple(map(cell.get, axes)) for cell in item.study.cells(item.index(which))]


def _sample(which: np.ndarray, seconds: float) -> np.ndarray:
    """Some of the cells that take so long in all. Not at even steps, which could keep time with an axis."""
    size = int(min(2 + seconds / SECONDS_PER_SAMPLE, SAMPLE))
    if len(which) <= SAMPLE:
        return which
    return which[np.unique((np.arange(1, size + 1) * _GOLDEN % 1 * len(which)).astype(int))]


@dataclass
class Timings:
    _sums: dict[str, dict[Point, list[float]]] = field(default_factory=dict)
    _own: dict[str, dict[Point, list[float]]] = field(default_factory=dict)  # what this process measured
    _tables: dict[str, _Table] = field(default_factory=dict)
    _unseen: Counter[str] = field(default_factory=Counter)  # measurements since each was made
    _totals: list[float] = field(default_factory=lambda: [0.1, 0.1])  # of all built-in batches, after a prior

    @staticmethod
    def _files(folder: Folder) -> list[Path]:
        return sorted((folder.store / "timings").glob("[!.]*.json"))

    @classmethod
    def read(cls, folder: Folder) -> "Timings":
        """Where jobs measured the same point, the latest counts."""
        timings = cls()
        for path in cls._files(folder):
            with suppress(OSError, ValueError, TypeError, AttributeError):  # only a prediction is lost
                for name, rows in json.loads(path.read_bytes()).items():
                    found = {tuple(point): [float(seconds), float(weight)] for point, seconds, weight in rows}
                    merged = timings._sums.get(name, {}) | found
                    timings._sums[name] = dict(list(merged.items())[-MOST_POINTS:])
        for name, sums in timings._sums.items():
            if " batches " in name:
                timings._totals = np.sum([timings._totals, *sums.values()], axis=0).tolist()
        return timings

    def write(self, folder: Folder, job: str) -> None:
        content = {name: [[at, *pair] for at, pair in sums.items()] for name, sums in self._own.items()}
        if content:
            write_atomically(folder.store / "timings" / f"{job}.json", [json.dumps(content).encode()])

    def _add(self, name: str, point: Point, seconds: float, weight: float) -> None:
        own, sums = self._own.setdefault(name, {}), self._sums.setdefault(name, {})
        before = own.get(point, (0.0, 0.0))
        own[point] = sums[point] = [before[0] + seconds, before[1] + weight]
        for table in (own, sums):
            if len(table) > MOST_POINTS:
                del table[next(iter(table))]
        self._unseen[name] += 1
        if 8 * self._unseen[name] > len(sums):  # a large table gains little from one more measurement
            self._tables.pop(name, None)
            self._unseen[name] = 0

    def _table(self, name: str) -> _Table | None:
        if name not in self._tables and self._sums.get(name):
            self._tables[name] = _Table(self._sums[name])
        return self._tables.get(name)

    def learn(self, item: Batch, predicted: float, seconds: np.ndarray) -> None:
        """`seconds` has a row for each seed, with NaN for cells not measured. `predicted` is of a row."""
        counts, sums = np.isfinite(seconds).sum(axis=0), np.nansum(seconds, axis=0)
        if share := counts[~item.users].sum() / len(counts):
            pair = float(sums[~item.users].sum()), float(share * predicted)
            self._add(_name(item.study, "batches"), _batch_point(item), *pair)
            self._totals = [self._totals[0] + pair[0], self._totals[1] + pair[1]]
        which = _sample(np.flatnonzero(item.users & (counts > 0)), sums.sum())
        for i, point in zip(which, _cell_points(item, which), strict=True):
            self._add(_name(item.study, "cells"), point, float(sums[i]), int(counts[i]))

    def knows(self, item: Batch) -> bool:
        """Whether there is any measurement of the users' code that this work runs, if it runs any."""
        return not item.users.any() or self._table(_name(item.study, "cells")) is not None

    def corrected(self, item: Batch) -> Batch:
        batches, cells = (self._table(_name(item.study, sort)) for sort in ("batches", "cells"))
        factor = batches.ratio(_batch_point(item)) if batches else self._totals[0] / self._totals[1]
        if not len(users := np.flatnonzero(item.users)):
            return replace(item, factor=max(factor, 1e-3))
        each = item.cost.seconds / len(item.places)
        if cells:
            each = cells.mean(_cell_points(item, _sample(users, item.users_seconds or math.inf)))
        built_in = 1 - len(users) / len(item.places)
        return replace(item, factor=factor * built_in, users_seconds=max(each, 1e-6) * len(users))

    def learn_step(self, step: str, seconds: float) -> None:
        """The wall time that a run spent on `cells`, or on `start-up`."""
        self._add(STEPS, (step,), seconds, 1)

    def start_up(self) -> float | None:
        """What the latest run took beyond its cells: to start, and to build the cubes and the report."""
        return self._sums.get(STEPS, {}).get(("start-up",), [None])[0]

    @classmethod
    def record_run(cls, folder: Folder, run: str, seconds: float) -> None:
        """The wall time of a finished run whose cells one job computed."""
        timings = cls.read(folder)
        if cells := timings._sums.get(STEPS, {}).get(("cells",)):
            timings.learn_step("start-up", max(0, seconds - cells[0]))
            timings.write(folder, run)
