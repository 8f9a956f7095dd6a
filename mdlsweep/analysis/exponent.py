"""Power laws, with an interval that respects the correlation between the cells of one seed."""

import math
from dataclasses import dataclass

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import show
from mdlsweep.analysis.summary import seed_means, t_quantile
from mdlsweep.errors import SweepError


@dataclass(frozen=True)
class Exponent:
    """The b of mean ∝ x^b, its 95% interval (NaN with one seed), and the first and last x of the fit."""

    value: float
    low: float
    high: float
    dim: str
    window: tuple[float, float]

    def __str__(self) -> str:
        form = "z.3f" if self.high - self.low < 0.03 else "z.2f"
        interval = "one seed" if math.isnan(self.low) else f"95%: {self.low:{form}} to {self.high:{form}}"
        window = f"{self.dim} from {show(self.window[0])} to {show(self.window[1])}"
        return f"{self.value:{form}} ({interval}; {window})".replace("-", "−")


def fit_exponent(data: xr.DataArray, dim: str, window: tuple[float, float] | None = None) -> Exponent | None:
    """The least-squares slope of log(mean over seeds) against log(`dim`), or None without two points.

    Only points of the window where every seed has a positive value count. A seed's cells share a network
    and data along m and n, so the interval is the jackknife's, leaving out one whole seed at a time.
    """
    draws = seed_means(data)
    others = [str(other) for other in draws.dims if other not in (dim, "seed")]
    if dim not in draws.dims or "seed" not in draws.dims or any(draws.sizes[other] > 1 for other in others):
        raise SweepError(f"select a slice along {dim} and seed alone, not {', '.join(map(str, draws.dims))}")
    values = draws.squeeze(others).transpose("seed", dim).values
    x = draws[dim].values
    start, stop = window or (0, np.inf)
    usable = (values > 0).all(axis=0) & (x >= start) & (x <= stop)
    if usable.sum() < 2:
        return None
    values, x = values[:, usable], x[usable]
    centred = np.log(x) - np.log(x).mean()
    weights = centred / (centred @ centred)
    slope = float(np.log(values.mean(axis=0)) @ weights)
    seeds, half = len(values), math.nan
    if seeds > 1:
        left_out = np.log(values.sum(axis=0) - values) @ weights  # the weights sum to 0: no need to divide
        half = float(t_quantile(seeds, 0.025) * math.sqrt((seeds - 1) * left_out.var()))
    return Exponent(slope, slope - half, slope + half, dim, (x.min().item(), x.max().item()))
