"""The confidence bound by the path norm, its coverage, and how often it says anything."""

import xarray as xr

from mdlsweep.studies.barron import confidence
from mdlsweep.studies.frequency import coverage
from mdlsweep.sweep.protocol import Settings
from mdlsweep.theory import barron


def derive(stored: xr.Dataset, settings: Settings) -> xr.Dataset:
    s = stored
    bounds = confidence(s, lambda delta: barron.path_penalty(s.path_norm, s.d, s.depth, s.n, s.sigma, delta))
    return s.assign(bounds | coverage("informative", bounds["bound"], s.null_loss))
