"""What a stored cell was computed from."""

import json
import os
from importlib import import_module
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.errors import SweepError
from mdlsweep.statuses import OK, STATUSES, reasons
from mdlsweep.sweep.config.axes import suggest
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.cubes.load import load
from mdlsweep.sweep.execute.evaluate import one_thread
from mdlsweep.sweep.execute.shard import compute_work
from mdlsweep.sweep.execute.tasks import Computed
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.maintain.verify import cell_values, disagreements
from mdlsweep.sweep.plan.batches import single_cell


def replay(results: str | os.PathLike[str], study: str, /, **coordinates: Any) -> xr.Dataset:
    """The weights, data and estimate behind one cell. Axes of length 1 may be left out.

    The cell is computed again first, and refused if today's code no longer gives the stored values.
    """
    tree = load(results, partial=True, lazy=True)
    if study not in tree.children:
        raise SweepError(f"{results} has no study {study!r}; {suggest(study, tree.children)}")
    cube = tree.children[study].to_dataset()
    (config,) = parse_config(json.loads(cube.attrs["config"])).studies
    index = config.index(coordinates)
    stored = cube.isel(dict(zip(config.dims, index, strict=True))).load()
    if stored["status"] != OK:
        raise SweepError(
            f"this cell is {STATUSES[stored['status'].item()]}. {reasons(stored).item()}".strip()
        )

    keyed, inputs = key_study(config), config.kind.inputs(config.settings)
    with one_thread():
        computed: list[Computed] = []
        compute_work([single_cell(keyed, index)], computed.append, 0)
        cells = computed[0].cells
        if cells.notes:
            raise SweepError(f"today's code no longer gives this cell: {cells.notes[0]}")
        (now,) = cell_values(cells, config)
        # What the cube shares with the store. Vectors are padded there.
        then = {name: np.atleast_1d(stored[name])[: len(now[name])] for name in now if name in stored}
        if differing := disagreements(then, now, config.kind.tolerances):
            raise SweepError(f"today's code no longer gives this cell: {differing[0]}. Run the sweep again.")
        found: xr.Dataset = import_module(config.module("replay")).replay(keyed.cell(index), inputs)
    return found.assign_coords(
        {axis: value for axis, value in keyed.point(index).items() if axis not in found.dims}
    )
