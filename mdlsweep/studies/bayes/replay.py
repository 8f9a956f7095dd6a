"""What a cell of `bayes` was computed from. `v_hat` is the posterior mean."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.estimators.barron.bayes import Posterior
from mdlsweep.models.barron.samples import network_data
from mdlsweep.models.relu.hidden_layer import features
from mdlsweep.models.relu.network import Network, target
from mdlsweep.studies.bayes.compute import BLOCK, held_out_inputs


def replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    network = Network(cell["d"], cell["m"], cell["seed"])
    data = xr.Dataset(network_data(network, cell["target"], cell["n"], cell["sigma"]))
    x_test = held_out_inputs(cell)
    posterior = Posterior(network.m, 1, cell["sigma"], cell["tau"])
    for start in range(0, cell["n"], BLOCK):
        rows = slice(start, start + BLOCK)
        posterior.update(features(network.W, data.x.values[rows]), data.y.values[rows, None])
    return data.assign(
        v_hat=("unit", posterior.mean[0]),
        x_test=(("test_point", "input"), x_test),
        f_test=("test_point", target(cell["target"], network).values(network.W, x_test)),
    )
