"""The confidence bounds of `penalty` and `deep`, and how often they hold."""

from collections.abc import Callable

import xarray as xr

from mdlsweep.studies.frequency import frequency
from mdlsweep.theory import barron


def coverage(name: str, small: xr.DataArray, large: xr.DataArray | float) -> dict[str, xr.DataArray]:
    """The share of seeds with small ≤ large, and its interval."""
    return frequency(name, (small <= large).sum("seed"), (large - small).count("seed"))


def confidence(
    stored: xr.Dataset, penalty: Callable[[xr.DataArray], xr.DataArray]
) -> dict[str, xr.DataArray]:
    """An estimate's two bounds at confidence 1 − δ, given its penalty at each δ, and their coverage.

    The observable one spends half of δ on the bound and half on the size of the noise.
    """
    s = stored
    bound = barron.confidence_bound(s.likelihood_ratio, penalty(s.delta), s.n, s.delta)
    ratio = barron.observable_ratio(s.rss, s.sigma, s.n, s.delta / 2)
    observable = barron.confidence_bound(ratio, penalty(s.delta / 2), s.n, s.delta / 2)
    return {
        "bound": bound,
        "bound_observable": observable,
        "seeds_used": s.loss.count("seed"),
        **coverage("coverage", s.loss, bound),
        **coverage("coverage_observable", s.loss, observable),
    }
