"""What a cell of `risk` was computed from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.studies.regression.replay import replayed
from mdlsweep.studies.risk.compute import model_of
from mdlsweep.studies.weights import check_replayable
from mdlsweep.theory.spectrum import directions


def replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    check_replayable(cell["d"], cell["m"], 4 * cell["d"] + 2 * directions(cell["d"]))  # W, U and K
    model = model_of(cell, inputs, cell["n"])
    truth = model.target(cell["target"])
    v_true = np.full_like(truth.v, np.nan) if np.isnan(truth.misspecification) else truth.v
    return replayed(model, cell, inputs, v_true, {})
