"""The closed-form bounds of Corollary 1, from stored values."""

import xarray as xr

from mdlsweep.studies.linear.files import outline
from mdlsweep.studies.linear.spec import LinearSettings
from mdlsweep.studies.regression.assemble import with_bounds
from mdlsweep.theory.bounds import worst_null_risk, worst_null_risk_any_law


def derive(stored: xr.Dataset, settings: LinearSettings) -> xr.Dataset:
    alpha, sigma, top = stored["alpha"], stored["sigma"], stored["top_eigenvalue"]
    labels = stored["design"]
    is_table = labels.copy(data=[settings.design[label].table is not None for label in labels.values])
    any_law = worst_null_risk_any_law(alpha, sigma, top)
    worst = any_law.where(is_table, worst_null_risk(alpha, sigma, top))
    designs = [settings.design[label] for label in labels.values]
    dropped = labels.copy(data=[outline(each).dropped if each.missing == "drop" else 0 for each in designs])
    return with_bounds(stored).assign(worst_null_risk=worst, rows_dropped=dropped)
