"""What a cell of `linear` was computed from."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.models.linear.designs import Tabulated
from mdlsweep.studies.linear.compute import model_of
from mdlsweep.studies.regression.replay import replayed


def replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    model, target = model_of(cell, inputs, cell["n"]), cell["target"]
    design = model.draws.design
    arrays: dict[str, Any] = {"eigenvalues": ("rank", design.eigenvalues, "positive eigenvalues of J")}
    if isinstance(design, Tabulated):
        truth = model.draws.signal(design.rows, design.residual, target)
        arrays |= {
            "eigenvectors": (("rank", "feature"), design.vectors, "eigenvectors of J"),
            "population": (("row", "feature"), design.embed(design.rows), "the table's features, as scaled"),
            "population_f_true": ("row", truth, "true function on each row of the table"),
        }
    return replayed(model, cell, inputs, model.draws.parameter(target), arrays)
