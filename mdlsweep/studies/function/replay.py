"""A cell of a user's function is computed from its coordinates alone, so its replay is what it returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.studies.function.assemble import derive
from mdlsweep.studies.function.compute import prepare
from mdlsweep.sweep.protocol import Settings


def replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    values = prepare([cell], inputs)(cell)
    return derive(
        xr.Dataset({name: (["position"] * np.ndim(v), v) for name, v in values.items()}), Settings()
    )
