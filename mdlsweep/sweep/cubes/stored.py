"""A study's stored cells, gathered on its grid."""

import json
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.errors import SweepError
from mdlsweep.statuses import FAILED, MISSING, SKIPPED, STATUSES
from mdlsweep.sweep.config.axes import spell_point, spell_value
from mdlsweep.sweep.config.studies import naming
from mdlsweep.sweep.cubes.stopping import DRAWS, Stopping, stopping
from mdlsweep.sweep.keys.recipes import MAX_VALUES, layout
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.lookup import Match, matches, take_first
from mdlsweep.sweep.store.records import Layout
from mdlsweep.sweep.store.segments import segments


@dataclass
class Stored:
    """A study's stored values, each on the whole grid."""

    study: Study
    status: np.ndarray
    notes: np.ndarray
    vector_length: int
    values: dict[str, np.ndarray] = field(default_factory=dict)
    environments: list[dict[str, str]] = field(default_factory=list)
    adopted: Counter[str] = field(default_factory=Counter)
    checksum: int = 0

    def allow(self, columns: Layout) -> None:
        """Make room for these columns. A cell that was stored without one has NaN there."""
        shapes = dict.fromkeys(columns["scalars"], self.status.shape)
        shapes |= dict.fromkeys(columns["vectors"], (*self.status.shape, self.vector_length))
        self.values |= {
            name: np.full(shape, np.nan) for name, shape in shapes.items() if name not in self.values
        }

    def add(self, match: Match) -> None:
        header = match.segment.header
        self.allow(header["layout"])
        self.checksum += match.checksum()
        self.notes[match.index] = match.cells.note_column[match.rows]
        for name, column in zip(header["layout"]["scalars"], match.column("scalars").T, strict=True):
            self.values[name][match.index] = column
        if header["layout"]["vectors"]:
            lengths = match.cells.rows["length"].astype(np.int64)
            starts = (np.cumsum(lengths) - lengths)[match.rows]
            for length in np.unique(lengths[match.rows]):
                same = lengths[match.rows] == length
                block = match.cells.vectors[starts[same, None] + np.arange(length)]
                for column, name in enumerate(header["layout"]["vectors"]):
                    self.values[name][..., :length][match.where(same).index] = block[..., column]
        if header["environment"] and header["environment"] not in self.environments:
            self.environments.append(header["environment"])
        if "adopted" in header:
            self.adopted[json.dumps(header["adopted"], sort_keys=True)] += len(match.rows)

    def add_returned(self, found: list[Match]) -> None:
        """The cells of a user's function, which must all have the keys of the first."""

        def keys(match: Match) -> str:
            layout = match.segment.header["layout"]
            numbers = (name for name in layout["scalars"] if name.partition(".")[0] not in layout["vectors"])
            return ", ".join(sorted([*numbers, *(f"{name} (an array)" for name in layout["vectors"])]))

        def first_place(match: Match) -> int:
            return int(np.ravel_multi_index(match.index, self.status.shape).min())

        returned = [match for match in found if keys(match)]  # the others failed, or are undefined
        first = min(returned, key=first_place, default=None)
        self.vector_length = max((int(match.column("length").max()) for match in returned), default=0) or 1
        if self.status.size * self.vector_length > MAX_VALUES:
            raise SweepError(
                f"studies.{self.study.name}: arrays of {self.vector_length:,} values in {self.status.size:,} "
                f"cells are over the limit of {MAX_VALUES:,} values"
            )
        for match in found:
            if first is None or keys(match) in ("", keys(first)):
                self.add(match)
                continue
            place = [*map(int, np.unravel_index(first_place(first), self.status.shape))]
            there = spell_point(self.study.point(place))
            self.checksum += match.checksum()
            self.status[match.index], self.notes[match.index] = (
                FAILED,
                (
                    f"study_{self.study.config.kind_name} must return the same keys in every cell. "
                    f"It returned {keys(match)} here, and {keys(first)} at {there}"
                ),
            )

    def dataset(self) -> xr.Dataset:
        """What a kind's `derive` is given."""
        dims, vector_axis = self.study.config.dims, self.study.config.kind.vector_axis
        along = (*dims, vector_axis.name if vector_axis else "position in a vector")
        flags = {"flag_values": list(range(len(STATUSES))), "flag_meanings": " ".join(STATUSES)}
        status = xr.Variable(dims, self.status, {"long_name": "state of the cell", **flags})
        arrays = {name: (along[: array.ndim], array) for name, array in self.values.items()}
        return xr.Dataset({**arrays, "status": status}, _coordinates(self.study))

    def derive(self, dataset: xr.Dataset) -> xr.Dataset:
        config = self.study.config
        return import_module(config.module("assemble")).derive(dataset, config.settings)

    @cached_property
    def stopping(self) -> Stopping:
        """For a study with `until`."""
        assert self.study.config.until
        with naming(f"studies.{self.study.name}.seeds"):
            return stopping(self.study.config.until, self.dataset(), self.derive)

    def before(self, counts: np.ndarray) -> np.ndarray:
        """The cells whose seed is below the count of their grid point."""
        return np.broadcast_to(self.study.config.numbers("seed") < counts, self.status.shape)

    def skip_unwanted(self) -> None:
        """Leave out the seeds that `until` does not use, even where they are stored."""
        skipped = ~self.before(self.stopping.wanted)
        self.status[skipped], self.notes[skipped] = SKIPPED, ""
        for array in self.values.values():
            array[skipped] = np.nan

    def at_max(self) -> list[dict[str, Any]]:
        """The grid points that used all their seeds without reaching their precision."""
        config, reached = self.study.config, self.stopping.precision
        assert config.until
        short = np.any([reached[name] > goal for name, goal in config.until.until.items()], axis=0)
        return [
            {
                "point": {
                    axis: spell_value(value)
                    for axis, value in config.point(index).items()
                    if axis not in DRAWS
                },
                "precision": {name: min(float(array[tuple(index)]), 1e99) for name, array in reached.items()},
            }
            for index in np.argwhere(short & self.stopping.stopped).tolist()
        ]


def read_stored(study: Study, folder: Folder) -> Stored:
    shape = study.config.shape
    status, notes = np.full(shape, MISSING, dtype=np.int8), np.full(shape, "", dtype=object)
    stored = Stored(study, status, notes, study.keys.vector_length)
    stored.allow(layout(study.config))
    taken = (
        take_first(status, match) for match in matches(study, segments(folder.store, study.config.kind_name))
    )
    fresh = (match for match in taken if len(match.rows))
    if study.config.kind.variables:
        for match in fresh:
            stored.add(match)
    else:
        stored.add_returned(list(fresh))
    stored.status, stored.notes = study.fill_repeats(stored.status), study.fill_repeats(stored.notes)
    stored.values = {name: study.fill_repeats(array) for name, array in stored.values.items()}
    return stored


def _coordinates(study: Study) -> dict[str, xr.Variable]:
    config, kind = study.config, study.config.kind
    values = {**config.grid, **config.thresholds}
    axes = kind.axes + kind.thresholds
    if kind.vector_axis:
        axes += (kind.vector_axis,)
        values[kind.vector_axis.name] = range(1, study.keys.vector_length + 1)
    coordinates = {}
    for axis in axes:
        name, dim, attributes = axis.name, config.dim(axis.name), {"long_name": axis.long_name}
        if name in config.ratios:
            numbers = config.numbers(name)
            numbers = numbers.astype(np.int64) if np.isfinite(numbers).all() else numbers
            span = config.span([name])
            shape = [len(config.grid[other]) for other in span]
            coordinates[name] = xr.Variable([*map(config.dim, span)], numbers.reshape(shape), attributes)
            unit = config.ratios[name].unit
            attributes = {"long_name": f"{name} / {unit}", "ratio_of": name, "per": unit}
        along = np.array(values[name], dtype=object if name in study.keys.labels else None)
        coordinates[dim] = xr.Variable(dim, along, attributes)
    return coordinates
