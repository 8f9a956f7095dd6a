"""The closed forms that stand beside the measured eigenvalues, and which errors are proven."""

import xarray as xr

from mdlsweep.studies.spectrum.spec import SpectrumSettings
from mdlsweep.theory.spectrum import approx_eigenvalue, degree_at_rank, limit_eigenvalue


def derive(stored: xr.Dataset, settings: SpectrumSettings) -> xr.Dataset:
    d, rank = stored["d"], stored["rank"]
    degree = degree_at_rank(d, rank)
    wide = xr.apply_ufunc(settings.wide, d, stored["m"], vectorize=True)
    return stored.assign(
        error_proven=(~wide).where(stored["trace"].notnull()),
        approx_eigenvalue=approx_eigenvalue(d, rank),
        limit_eigenvalue=limit_eigenvalue(d, degree),
        degree=degree,
    )
