"""What a cell of `linear` was computed from."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.models.linear.designs import Tabulated
from mdlsweep.studies.linear.compute import Batch


def replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    batch, target = Batch([cell], inputs), cell["target"]
    model, design = batch.model, batch.model.design
    X, signal, noise = model.data(target, cell["replicate"], cell["n"])
    v_true = model.sphere if target == "sphere" else design.embed(model.theta(target))
    arrays = {
        "x": (("example", "feature"), X, "training features, as scaled"),
        "y": ("example", signal + cell["sigma"] * noise, "training responses"),
        "f_true": ("example", signal, "responses without noise"),
        "v_true": ("feature", v_true, "true parameter, or the least-squares fit of the response"),
        "v_hat": ("feature", batch.estimate(cell), "estimated parameter"),
        "eigenvalues": ("rank", design.eigenvalues.copy(), "positive eigenvalues of J"),
    }
    if isinstance(design, Tabulated):
        truth = model.signal(target, design.rows, design.residual)
        arrays |= {
            "eigenvectors": (("rank", "feature"), design.vectors.copy(), "eigenvectors of J"),
            "population": (("row", "feature"), design.embed(design.rows), "the table's features, as scaled"),
            "population_f_true": ("row", truth, "true function on each row of the table"),
        }
    dataset = {name: (dims, data, {"long_name": text}) for name, (dims, data, text) in arrays.items()}
    return xr.Dataset(dataset)
