"""What a stored cell was computed from."""

import os
from importlib import import_module
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.errors import SweepError
from mdlsweep.statuses import OK, STATUSES
from mdlsweep.sweep.config.axes import suggest
from mdlsweep.sweep.execute.evaluate import one_thread
from mdlsweep.sweep.execute.shard import compute_work
from mdlsweep.sweep.execute.tasks import Computed
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.maintain.comparison import (
    Result,
    computed_results,
    disagreements,
    stored_results,
    tolerances,
)
from mdlsweep.sweep.maintain.opening import Opened
from mdlsweep.sweep.plan.batches import single_cell
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.lookup import matches
from mdlsweep.sweep.store.segments import segments


def _stored(planned: Study, folder: Folder, index: list[int]) -> Result:
    """The result that the cube shows for a cell."""
    _, first = planned.locate(planned.coordinate_codes(np.array([index])))  # a cell may stand at two places
    state = "skipped, or not computed yet" if planned.config.until else "missing"
    for match in matches(planned, segments(folder.store, planned.config.kind_name)):
        match = match.where(match.current & (np.equal(match.index, first)).all(axis=0))
        for (_, result), row in zip(stored_results(match), match.rows, strict=True):
            if (status := match.cells.rows["status"][row]) == OK:
                return result
            reason = match.cells.note_column[row].strip().rpartition("\n")[2]
            state = f"{STATUSES[status]}. {reason}".strip()
    raise SweepError(f"this cell is {state}")


def replay(
    results: str | os.PathLike[str], study: str, /, *, trust: bool = False, **coordinates: Any
) -> xr.Dataset:
    """The weights, data and estimate behind one cell. Axes of length 1 may be left out.

    The cell is computed again first, and refused if today's code no longer gives the stored values.

    trust: whether a plugin that is stored in the folder may run.
    """
    opened = Opened.at(results, trust)
    if study not in opened.manifest.keys:
        raise SweepError(f"{results} has no study {study!r}; {suggest(study, opened.manifest.keys)}")
    planned = opened.manifest.study(study)
    place = planned.config.index(coordinates)
    stored, point = _stored(planned, opened.folder, place), planned.point(place)
    today, withheld = opened.study(study)
    for each in withheld:
        if each.covers(point):
            raise SweepError(str(each))
    assert today is not None
    config, index = today.config, today.config.index(point)

    computed: list[Computed] = []
    compute_work([single_cell(today, index)], computed.append, 0)
    if notes := computed[0].cells.notes:
        raise SweepError(f"today's code no longer gives this cell: {notes[0]}")
    ((_, now),) = computed_results(computed[0])
    allowed = tolerances(config.kind, today.recipe(index))
    for texts in disagreements(stored.columns, now.columns, allowed).values():
        if (
            texts.keys() <= set(config.kind.chaotic)
            and stored.header["environment"] != now.header["environment"]
        ):
            raise SweepError("this cell's training magnifies rounding, so only its own machine can replay it")
        raise SweepError(
            f"today's code no longer gives this cell: {next(iter(texts.values()))}. Run `mdlsweep verify`."
        )
    with one_thread():
        inputs = config.kind.inputs(config.settings)
        found: xr.Dataset = import_module(config.module("replay")).replay(
            today.cells(np.array([index]))[0], inputs
        )
    return found.assign_coords({axis: value for axis, value in point.items() if axis not in found.dims})
