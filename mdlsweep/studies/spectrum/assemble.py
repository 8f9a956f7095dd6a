"""The closed forms that stand beside the measured eigenvalues."""

import xarray as xr

from mdlsweep.sweep.protocol import Settings
from mdlsweep.theory.spectrum import approx_eigenvalue, degree_at_rank, limit_eigenvalue


def derive(stored: xr.Dataset, settings: Settings) -> xr.Dataset:
    d, rank = stored["d"], stored["rank"]
    degree = degree_at_rank(d, rank)
    return stored.assign(
        approx_eigenvalue=approx_eigenvalue(d, rank),
        limit_eigenvalue=limit_eigenvalue(d, degree),
        degree=degree,
    )
