"""What a user's function returned, with each vector on a dimension of its own."""

import numpy as np
import xarray as xr

from mdlsweep.studies.function.compute import LENGTH, index_of
from mdlsweep.sweep.protocol import Settings


def derive(stored: xr.Dataset, settings: Settings) -> xr.Dataset:
    variables = {}
    for name in (str(name) for name in stored if name != "status" and not str(name).endswith(LENGTH)):
        variables[name] = values = stored[name].assign_attrs(long_name=name, units="", source="your function")
        if name + LENGTH in stored:
            length, dim = max(1, int(stored[name + LENGTH].fillna(0).max())), index_of(name)
            along = xr.Variable(dim, np.arange(length), {"long_name": f"position in {name}"})
            variables[name] = values[..., :length].rename({values.dims[-1]: dim}).assign_coords({dim: along})
    return xr.Dataset(variables)
