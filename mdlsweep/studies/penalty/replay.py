"""What a cell of `penalty` was computed from."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.models.barron.samples import compressed_samples, network_data
from mdlsweep.models.relu.network import Network
from mdlsweep.studies.penalty.compute import PENALTIES, directions, estimates, output_layer


def replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    network = Network(cell["d"], cell["m"], cell["seed"])
    sample = compressed_samples(network, directions(network, cell))(cell["n"])
    best, overfit = estimates(sample, PENALTIES[cell["penalty"]](sample, cell), cell)
    return xr.Dataset(network_data(network, cell["target"], cell["n"], cell["sigma"])).assign(
        v_hat=("unit", output_layer(network, cell, best)),
        v_overfit=("unit", output_layer(network, cell, overfit)),
    )
