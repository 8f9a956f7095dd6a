"""The part of a replay that `penalty` and `bayes` have in common."""

import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.models.relu.network import training_rows
from mdlsweep.models.relu.targets import Network, target


def network_data(network: Network, cell: Cell) -> xr.Dataset:
    """The network, its target and the training data, which are those of `risk` at replicate 0."""
    truth = target(cell["target"], network)
    x, noise = training_rows(network.d, network.seed, 0, 0, cell["n"])
    f = truth.values(network.W, x)
    return xr.Dataset(
        {
            "weights": (("input", "unit"), network.W),
            "x": (("example", "input"), x.copy()),
            "y": ("example", f + cell["sigma"] * noise),
            "f_true": ("example", f),
            "v_true": ("unit", truth.v),
        }
    )
