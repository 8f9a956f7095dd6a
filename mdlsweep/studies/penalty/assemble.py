"""The penalised discrepancy, the confidence bounds and their coverage."""

import numpy as np
import xarray as xr

from mdlsweep.studies.barron import confidence
from mdlsweep.studies.frequency import coverage
from mdlsweep.sweep.protocol import Settings
from mdlsweep.theory import barron


def derive(stored: xr.Dataset, settings: Settings) -> xr.Dataset:
    s = stored
    redundancy = (s.likelihood_ratio + s.penalty_value) / s.n
    overfit = barron.confidence_bound(s.likelihood_ratio_overfit, s.penalty_value_overfit, s.n, s.delta)
    shortfall = s.duality_gap - s.least_discrepancy  # the most that any estimate's T can be below 0
    return s.assign(
        {"redundancy": redundancy, "discrepancy": s.n * (redundancy - s.loss), "bound_overfit": overfit}
        | confidence(s, lambda delta: s.penalty_value)
        | coverage("coverage_overfit", s.loss_overfit, overfit)
        | coverage("coverage_uniform", shortfall, -2 * np.log(s.delta))
        | coverage("coverage_printed", shortfall, -np.log(s.delta))
    )
