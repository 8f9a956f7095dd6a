"""What a cell of `greedy` was computed from. A function is Σ weights·relu(atoms·(x, 1))."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from mdlsweep.cells import Cell
from mdlsweep.models.barron.uniform import atom_target
from mdlsweep.studies.greedy.compute import design, follow


def replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset:
    data, f = design(cell), atom_target(cell["target"], cell["d"], cell["seed"])
    values = f(data.x)
    y = values + data.noise
    result = xr.Dataset(
        {
            "x": (("example", "input"), data.x),
            "x_test": (("test_point", "input"), data.held_out),
            "f_true": ("example", values),
            "y": ("example", y),
            "dictionary": (("atom", "parameter"), data.atoms),
        }
    )
    functions = {"target": f} | {
        name: follow(data, response, f, cell["method"], cell["terms"]).fit
        for name, response in (("fit", values), ("noisy_fit", y))
    }
    for name, function in functions.items():
        result[f"{name}_atoms"] = (f"{name}_term", "parameter"), function.atoms
        result[f"{name}_weights"] = f"{name}_term", function.weights
    return result
