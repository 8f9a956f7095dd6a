import xarray as xr


def replay(cell, inputs):
    return xr.Dataset({"offset": cell["offset"]})
