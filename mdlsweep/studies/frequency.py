"""Measured probabilities with their 95% Clopper–Pearson intervals, for assembly."""

import numpy as np
import xarray as xr
from scipy.special import betaincinv


def frequency(name: str, successes: xr.DataArray, trials: xr.DataArray) -> dict[str, xr.DataArray]:
    """The variables `name`, `name_low` and `name_high`. They are NaN where there are no trials."""
    trials = trials.where(trials > 0)
    failures = trials - successes
    low = betaincinv(np.maximum(successes, 1), failures + 1, 0.025) * (successes > 0)
    high = 1 - betaincinv(np.maximum(failures, 1), successes + 1, 0.025) * (failures > 0)
    return {name: successes / trials, f"{name}_low": low, f"{name}_high": high}
