"""What a regression cell was computed from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.studies.regression.fits import Fits
from mdlsweep.studies.regression.model import Model

#: Arrays by name, each with its dimensions and its description.
Arrays = Mapping[str, tuple[Any, np.ndarray, str]]


def replayed(
    model: Model, cell: Cell, inputs: Mapping[str, Any], v_true: np.ndarray, more: Arrays
) -> xr.Dataset:
    """A cell's sample, its true parameter and its estimate, with `more` of its model."""
    fits, target = Fits(model, inputs), cell["target"]
    sample = fits.sample(cell["n"], cell["replicate"])
    column, parameter = ("feature", "feature") if sample.weights is None else ("input", "unit")
    arrays: dict[str, Any] = {
        "x": (("example", column), sample.x, "training inputs"),
        "y": ("example", sample.response(target, cell["sigma"]), "training responses"),
        "f_true": ("example", sample.response(target, 0.0), "responses without noise"),
        "v_true": (parameter, v_true, "true parameter, or the nearest if the target is outside the model"),
        "v_hat": (parameter, fits.estimate(cell), "estimated parameter"),
    }
    if sample.weights is not None:
        arrays["weights"] = ("input", "unit"), sample.weights, "hidden layer W"
    arrays |= more
    return xr.Dataset(
        {name: (dims, np.array(a), {"long_name": text}) for name, (dims, a, text) in arrays.items()}
    )
