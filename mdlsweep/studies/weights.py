"""The replay of a cell that is computed from the hidden layer alone."""

import math
from collections.abc import Mapping
from typing import Any

import psutil
import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.errors import SweepError
from mdlsweep.models.relu.network import weights


def replay_weights(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    d, m = cell["d"], cell["m"]
    if m == math.inf:
        raise SweepError("a cell at m = inf is a closed form, so it has no weights to replay")
    needed, free = 16 * d * m, psutil.virtual_memory().available  # drawn by rows, then turned
    if needed > free:
        raise SweepError(
            f"the weights of d={d}, m={m} need {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free; "
            "mdlsweep.models.relu.network.units gives them a range at a time"
        )
    W = weights(d, m, cell["seed"])
    return xr.Dataset({"weights": (("input", "unit"), W, {"long_name": "hidden layer W"})})
