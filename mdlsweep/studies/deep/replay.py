"""What a cell of `deep` was computed from. Layer i maps h to `h @ weights_i + biases_i`, from i = 1."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.models.barron.uniform import deep_target
from mdlsweep.studies.deep.compute import train, training_data


def replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    x, y = training_data(cell)
    network, _ = train(cell, x, y)
    result = xr.Dataset(
        {"x": (("example", "input"), x), "y": ("example", y), "f_true": ("example", deep_target(x))}
    )
    units = ["input", *(f"unit_{i + 1}" for i in range(cell["depth"])), "output"]
    for i, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True), 1):
        result[f"weights_{i}"] = (units[i - 1], units[i]), weights
        result[f"biases_{i}"] = units[i], biases
    return result
