"""What a cell of `features` was computed from."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.studies.features.compute import draws_of
from mdlsweep.studies.features.model import FeaturesModel
from mdlsweep.studies.regression.replay import replayed


def replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    draws, target = draws_of(cell, inputs), cell["target"]
    model, population = FeaturesModel(draws, cell["directions"], cell["n"]), draws.population
    arrays = {
        "biases": ("unit", population.biases, "each unit's bias"),
        "eigenvalues": ("rank", model.network.mu, "leading eigenvalues of J"),
        "eigenvectors": (("rank", "unit"), model.network.U, "leading eigenvectors of J"),
        "population_x": (("row", "input"), population.x, "the population's inputs"),
        "population_f_true": ("row", draws.signal(target), "true function on each row of the population"),
    }
    return replayed(model, cell, inputs, draws.target(target).v, arrays)
