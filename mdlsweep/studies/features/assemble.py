"""The closed-form bounds of Corollary 1, from stored values."""

import xarray as xr

from mdlsweep.studies.regression.assemble import with_bounds
from mdlsweep.sweep.protocol import Settings
from mdlsweep.theory.bounds import worst_null_risk_any_law


def derive(stored: xr.Dataset, settings: Settings) -> xr.Dataset:
    worst = worst_null_risk_any_law(stored["alpha"], stored["sigma"], stored["top_eigenvalue"])
    return with_bounds(stored).assign(worst_null_risk=worst)
