"""A cube: a study's stored cells on labelled axes, with what is derived from them."""

import json
from collections import Counter
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.errors import SweepError
from mdlsweep.statuses import FAILED, MISSING, STATUSES, encode_reasons
from mdlsweep.sweep.config.axes import spell_value
from mdlsweep.sweep.config.studies import StudyConfig
from mdlsweep.sweep.cubes.integrity import spell_checksum
from mdlsweep.sweep.keys.fingerprint import digest
from mdlsweep.sweep.keys.recipes import layout
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.protocol import Variable
from mdlsweep.sweep.store.folder import FORMAT_VERSION, Folder
from mdlsweep.sweep.store.lookup import Match, claim, is_done, matches
from mdlsweep.sweep.store.records import Layout
from mdlsweep.sweep.store.segments import segments

SHOWN_FAILURES = 20
#: Values that are equal in principle may differ by this share, if their kind states no wider tolerance.
ROUNDING = 1e-8


@dataclass
class Stored:
    """A study's stored values, each on the whole grid."""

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


def read_stored(study: Study, folder: Folder) -> Stored:
    shape = study.config.shape
    status, notes = np.full(shape, MISSING, dtype=np.int8), np.full(shape, "", dtype=object)
    stored = Stored(status, notes, study.keys.vector_length)
    stored.allow(layout(study.config))
    for match in matches(study, segments(folder.store, study.config.kind_name)):
        fresh = claim(stored.status, match)
        if len(fresh.rows):
            stored.add(fresh)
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


def _constant_along(name: str, values: xr.Variable, dims: list[Any], config: StudyConfig) -> xr.Variable:
    """A variable without dimensions that it does not declare. The values that exist along them must agree."""
    high, low = values.reduce(np.fmax.reduce, dims), values.reduce(np.fmin.reduce, dims)
    if high.equals(low):
        return high
    # The cells may come from several machines. What is derived inherits the errors of all that is stored.
    kind = config.kind
    stored = [name] if name in (*kind.scalars, *kind.vectors) else list(kind.tolerances)
    stated = [kind.tolerances[column] for column in stored if column in kind.tolerances]
    relative, absolute = np.max([(ROUNDING, 1e-12), *stated], axis=0)
    agree = np.isclose(low.values, high.values, relative, absolute, equal_nan=True)
    if not agree.all():
        gaps = {dim: (values.reduce(np.fmax.reduce, dim) - values).fillna(0).max().item() for dim in dims}
        raise SweepError(
            f"studies.{config.name}: {name} is declared not to depend on {max(gaps, key=gaps.__getitem__)}, "
            f"but goes from {low.values[~agree][0]:.9g} to {high.values[~agree][0]:.9g} along it"
        )
    return high


def _declared(
    name: str, values: xr.Variable, variable: Variable, config: StudyConfig, axes: dict[str, xr.Variable]
) -> xr.Variable:
    """A derived array on the dimensions that its variable declares, and those that they are relative to."""
    declared = list(variable.dims)
    if not set(span := config.span(declared)) <= set(declared):
        declared = [*span, *(axis for axis in declared if axis not in span)]
    sizes = {dim: len(axes[dim]) for dim in map(config.dim, declared)}
    if surplus := [dim for dim in values.dims if dim not in sizes]:
        values = _constant_along(name, values, surplus, config)
    values = values.set_dims(sizes)
    attributes = {"long_name": variable.long_name, "units": variable.units, "source": variable.source}
    return xr.Variable(values.dims, np.array(values.values, copy=None, order="C"), attributes)


def _attributes(study: Study, stored: Stored) -> dict[str, Any]:
    failed = np.argwhere(stored.status == FAILED)[:SHOWN_FAILURES]
    failures = [
        {
            "cell": {axis: spell_value(value) for axis, value in study.point(index).items()},
            "traceback": stored.notes[tuple(index)],
        }
        for index in failed
    ]
    names = sorted({name for environment in stored.environments for name in environment})
    recipes = study.keys.recipes.values()
    libraries = {
        name: ", ".join(sorted({e[name] for e in stored.environments if name in e})) for name in names
    }
    return {
        "format_version": FORMAT_VERSION,
        "kind": study.config.kind_name,
        "config": json.dumps({"studies": {study.name: study.config.resolved()}}),
        "code_fingerprint": digest(sorted({digest([r.get("methods"), r["sources"]]) for r in recipes})),
        "libraries": json.dumps(libraries),
        "digest": study.keys.digest,
        "store_checksum": spell_checksum(stored.checksum),
        "unfinished_cells": int((~is_done(stored.status)).sum()),
        "adopted": json.dumps(
            [json.loads(text) | {"cells": n} for text, n in sorted(stored.adopted.items())]
        ),
        "failures": json.dumps(failures),
    }


def assemble(study: Study, folder: Folder) -> xr.Dataset:
    """The cube of whatever the store holds of a study."""
    kind, dims = study.config.kind, study.config.dims
    stored = read_stored(study, folder)
    coordinates = _coordinates(study)
    along = (*dims, kind.vector_axis.name) if kind.vector_axis else dims
    flags = {"flag_values": list(range(len(STATUSES))), "flag_meanings": " ".join(STATUSES)}
    status = xr.Variable(dims, stored.status, {"long_name": "state of the cell", **flags})
    arrays = {name: (along[: array.ndim], array) for name, array in stored.values.items()}
    derive = import_module(study.config.module("assemble")).derive
    derived = derive(xr.Dataset({**arrays, "status": status}, coordinates), study.config.settings)

    used = {name: axis for name, axis in coordinates.items() if axis.size}
    variables = {
        name: _declared(name, derived[name].variable, variable, study.config, used)
        for name, variable in kind.variables.items()
        if used.keys() >= set(variable.dims)
    }
    attributes = _attributes(study, stored)
    failed = stored.status == FAILED
    stored.notes[failed] = [traceback.strip().split("\n")[-1] for traceback in stored.notes[failed]]
    reason = encode_reasons(xr.Variable(dims, stored.notes))
    return xr.Dataset({**variables, "status": status, "reason": reason}, used, attributes)
