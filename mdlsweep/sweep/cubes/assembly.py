"""A cube: a study's stored cells on labelled axes, with what is derived from them."""

import json
import warnings
from collections import Counter
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from zarr.codecs import ZstdCodec

from mdlsweep.notes import encode_reasons
from mdlsweep.statuses import FAILED, MISSING, STATUSES
from mdlsweep.sweep.cubes.integrity import seal, spell_checksum
from mdlsweep.sweep.keys.fingerprint import digest
from mdlsweep.sweep.keys.recipes import layout
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.protocol import Variable
from mdlsweep.sweep.store.folder import FORMAT_VERSION, Folder
from mdlsweep.sweep.store.lookup import Match, claim, copy_to_aliases, is_done, matches
from mdlsweep.sweep.store.segments import segments

SHOWN_FAILURES = 20
CHUNK_VALUES = 1 << 20


@dataclass
class Stored:
    """A study's stored values, each on the whole grid."""

    status: np.ndarray
    notes: np.ndarray
    values: dict[str, np.ndarray]
    environments: list[dict[str, str]] = field(default_factory=list)
    adopted: Counter[str] = field(default_factory=Counter)
    checksum: int = 0

    def add(self, match: Match) -> None:
        header = match.segment.header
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
    values: dict[str, np.ndarray] = {}
    # The columns of today's code and of the code that was planned: those that were never stored stay NaN.
    for columns in (layout(study.config), study.recipe([0] * len(shape))["layout"]):
        values |= {name: np.full(shape, np.nan) for name in columns["scalars"] if name not in values}
        along = (*shape, study.keys.vector_length)
        values |= {name: np.full(along, np.nan) for name in columns["vectors"] if name not in values}
    stored = Stored(np.full(shape, MISSING, dtype=np.int8), np.full(shape, "", dtype=object), values)
    for match in matches(study, segments(folder.store, study.config.kind_name)):
        fresh = claim(stored.status, match)
        if len(fresh.rows):
            stored.add(fresh)
    stored.status, stored.notes = copy_to_aliases(study, stored.status), copy_to_aliases(study, stored.notes)
    stored.values = {name: copy_to_aliases(study, array) for name, array in values.items()}
    return stored


def _coordinates(study: Study) -> dict[str, xr.Variable]:
    config, kind = study.config, study.config.kind
    values = {**config.grid, **config.thresholds}
    axes = kind.axes + kind.thresholds
    if kind.vector_axis:
        axes += (kind.vector_axis,)
        values[kind.vector_axis.name] = range(1, study.keys.vector_length + 1)
    return {
        axis.name: xr.Variable(
            axis.name,
            np.array(values[axis.name], dtype=object if axis.name in study.keys.labels else None),
            {"long_name": axis.long_name},
        )
        for axis in axes
    }


def _declared(array: xr.DataArray, variable: Variable, sizes: dict[str, int]) -> xr.Variable:
    """A derived array on exactly the dimensions that its variable declares."""
    values = array.variable
    if surplus := [axis for axis in values.dims if axis not in variable.dims]:
        values = values.reduce(np.fmax.reduce, surplus)  # the values that exist are equal
    values = values.set_dims({axis: sizes[axis] for axis in variable.dims})
    attributes = {"long_name": variable.long_name, "units": variable.units, "source": variable.source}
    return xr.Variable(values.dims, np.array(values.values, copy=None, order="C"), attributes)


def _attributes(study: Study, stored: Stored) -> dict[str, Any]:
    failed = np.argwhere(stored.status == FAILED)[:SHOWN_FAILURES]
    failures = [{"cell": study.point(index), "traceback": stored.notes[tuple(index)]} for index in failed]
    names = sorted({name for environment in stored.environments for name in environment})
    libraries = {name: ", ".join(sorted({e[name] for e in stored.environments})) for name in names}
    return {
        "format_version": FORMAT_VERSION,
        "kind": study.config.kind_name,
        "config": json.dumps({"studies": {study.name: study.config.resolved()}}),
        "code_fingerprint": digest([study.code, sorted(r["sources"] for r in study.keys.recipes.values())]),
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
    kind, dims = study.config.kind, tuple(study.config.grid)
    stored = read_stored(study, folder)
    coordinates = _coordinates(study)
    along = (*dims, kind.vector_axis.name) if kind.vector_axis else dims
    flags = {"flag_values": list(range(len(STATUSES))), "flag_meanings": " ".join(STATUSES)}
    status = xr.Variable(dims, stored.status, {"long_name": "state of the cell", **flags})
    arrays = {name: (along[: array.ndim], array) for name, array in stored.values.items()}
    derive = import_module(study.config.module("assemble")).derive
    derived = derive(xr.Dataset({**arrays, "status": status}, coordinates), study.config.settings)

    sizes = {name: len(axis) for name, axis in coordinates.items() if len(axis)}
    variables = {
        name: _declared(derived[name], variable, sizes)
        for name, variable in kind.variables.items()
        if sizes.keys() >= set(variable.dims)
    }
    attributes = _attributes(study, stored)
    failed = stored.status == FAILED
    stored.notes[failed] = [traceback.strip().split("\n")[-1] for traceback in stored.notes[failed]]
    reason = encode_reasons(xr.Variable(dims, stored.notes))
    used = {name: coordinates[name] for name in sizes}
    return xr.Dataset({**variables, "status": status, "reason": reason}, used, attributes)


def _chunks(shape: tuple[int, ...]) -> tuple[int, ...]:
    chunks, room = [], CHUNK_VALUES
    for size in reversed(shape):
        chunks.append(min(size, room))
        room //= chunks[-1]
    return tuple(reversed(chunks))


def write_cube(cube: xr.Dataset, path: Path) -> None:
    """Write a sealed cube to a path that is not yet a result."""
    encoding: dict[Any, dict[str, Any]] = {}
    for name, variable in cube.variables.items():
        encoding[name] = {
            "chunks": _chunks(variable.shape),
            "compressors": [ZstdCodec(level=1, checksum=True)],
        }
        # A lost chunk must never read as a result. That of `status` reads as 0, missing.
        if variable.dtype.kind in "if" and name not in ("status", "reason"):
            encoding[name]["fill_value"] = -1 if variable.dtype.kind == "i" else np.nan
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")  # readers warn unless it is there
        cube.to_zarr(path, mode="w", zarr_format=3, consolidated=True, encoding=encoding)
    seal(path)
