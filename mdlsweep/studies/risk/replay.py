"""What a cell of `risk` was computed from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.estimators.codes.code import search_problem, two_stage_code
from mdlsweep.models.relu.targets import Network
from mdlsweep.studies.regression.fits import statistics
from mdlsweep.studies.risk.compute import projected, share
from mdlsweep.studies.risk.shared import Shared, built_in
from mdlsweep.studies.risk.whole import Draw, fits_whole_layer


def replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    shared = share([cell], inputs)
    truth, draw = shared.target(cell["target"]), Draw(shared, cell["n"], cell["replicate"])
    if fits_whole_layer(cell, inputs):
        v_hat = draw.estimate(cell)
    else:
        frame = shared.frame(cell["target"], built_in(cell["estimator"]))
        v_hat = projected(shared, cell)[0] @ frame.directions.K
    v_true = np.full_like(truth.v, np.nan) if np.isnan(truth.misspecification) else truth.v
    arrays = {
        "weights": (("input", "unit"), draw.sample.W, "hidden layer W"),
        "x": (("example", "input"), draw.sample.x.copy(), "training inputs"),
        "y": ("example", draw.response(cell["target"], cell["sigma"]), "training responses"),
        "f_true": ("example", draw.response(cell["target"], 0.0), "responses without noise"),
        "v_true": ("unit", v_true, "true output layer, or the nearest if misspecified"),
        "v_hat": ("unit", v_hat, "estimated output layer"),
    }
    return xr.Dataset(
        {name: (dims, data, {"long_name": text}) for name, (dims, data, text) in arrays.items()}
    )


def cell_search_problem(
    d: int, m: int, n: int, alpha: float, sigma: float, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (H, b, counts) that the search is given in a cell of `mdl` and `principal`, at replicate 0."""
    frame = Shared(Network(d, m, seed), False, n, {}).frame("principal")
    code = two_stage_code(frame.directions.mu, frame.directions.radius, n, alpha, sigma)
    gram, cross = statistics(frame.gram("principal", n, 0), sigma)
    return search_problem(code, gram, cross, frame.views["principal"].theta, sigma)
