"""The replay of a cell that is computed from the hidden layer alone."""

import math
from collections.abc import Mapping
from typing import Any

import psutil
import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.errors import SweepError
from mdlsweep.models.relu.hidden_layer import weights


def check_replayable(d: int, m: float, rows: int) -> None:
    """Refuse a network if this many rows of length m cannot be held."""
    if m == math.inf:
        raise SweepError("a network of m = inf has no weights to replay")
    needed, free = 8 * rows * m, psutil.virtual_memory().available
    if needed > free:
        raise SweepError(
            f"replaying d={d}, m={m} needs {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free"
        )


def replay_weights(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    d, m = cell["d"], cell["m"]
    check_replayable(d, m, 2 * d)  # drawn by rows, then turned
    W = weights(d, m, cell["seed"])
    return xr.Dataset({"weights": (("input", "unit"), W, {"long_name": "hidden layer W"})})
