"""Power laws, with an interval that respects the correlation between the cells of one seed."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import axis_of, show
from mdlsweep.analysis.summary import needed_draws, t_quantile
from mdlsweep.errors import SweepError

FIELDS = ("value", "low", "high", "first", "last")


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


def _fit(values: np.ndarray, needed: np.ndarray, x: np.ndarray, window: tuple[float, float]) -> np.ndarray:
    """`FIELDS` of each curve. `values` and `needed` end in the axes of x and of the seeds."""
    seeds = needed.sum(axis=-1)
    usable = ((values > 0) & (values < np.inf) | ~needed).all(axis=-1) & (seeds > 0)
    usable = usable & (x > 0) & (x < np.inf) & (x >= window[0]) & (x <= window[1])
    used = needed & usable[..., None]
    with np.errstate(all="ignore"):  # a curve with too few points or seeds gives NaN
        log_x = np.log(np.where(usable, x, 1))
        centred = usable * (log_x - log_x.sum(axis=-1, keepdims=True) / usable.sum(axis=-1, keepdims=True))
        weights = centred / np.square(centred).sum(axis=-1, keepdims=True)
        total = values.sum(axis=-1, where=used)
        slope = (weights * np.log(total / seeds)).sum(axis=-1, where=usable)
        # The jackknife. Leaving out a seed moves the mean only at the points that have that seed.
        left_out = np.log(total[..., None] - values)
        left_out -= (left_out.sum(axis=-1, where=used) / seeds)[..., None]
        moves = ((weights * np.sqrt(1 - 1 / seeds))[..., None] * left_out).sum(axis=-2, where=used)
        fewest = np.where(usable, seeds, values.shape[-1]).min(axis=-1)
        half = t_quantile(fewest, 0.025) * np.sqrt(np.square(moves).sum(axis=-1))
    first, last = np.where(usable, x, np.inf).min(axis=-1), np.where(usable, x, 0).max(axis=-1)
    return np.where(first < last, [slope, slope - half, slope + half, first, last], np.nan)


def fit_exponent(data: xr.DataArray, dim: str, window: tuple[float, float] | None = None) -> Any:
    """The least-squares slope of log(mean over seeds) against log(`dim`).

    One curve gives an `Exponent`, or None without two points. If other axes have several values, the result
    is a Dataset along them: `value`, `low`, `high`, and the `first` and `last` x of each fit.

    Only finite points of the window count, where every seed of the point has a positive value. A seed's
    cells share a network and data along m and n, so the interval is the jackknife's over whole seeds.
    """
    if not isinstance(data, xr.DataArray):
        raise SweepError(f"expected one variable, such as cube['risk'], not a {type(data).__name__}")
    along = axis_of(data, dim)
    if along not in data.dims or along == "seed" or data[dim].dtype.kind not in "iuf":
        raise SweepError(f"{dim!r} is not a numerical axis among {', '.join(map(str, data.dims))}")
    draws, needed = needed_draws(data if "seed" in data.dims else data.expand_dims("seed"), "seed")
    others = {str(other): size for other, size in draws.sizes.items() if other not in (along, "seed")}
    x = data[dim].variable.set_dims({**others, along: draws.sizes[along]}).values
    curves = (each.transpose(*others, along, "seed").values for each in (draws.astype(float), needed))
    fields = _fit(next(curves), next(curves), x, window or (0, np.inf))
    if math.prod(others.values()) > 1:
        coords = {name: axis for name, axis in data.coords.variables.items() if {*axis.dims} <= {*others}}
        return xr.Dataset(
            {name: ([*others], each) for name, each in zip(FIELDS, fields, strict=True)}, coords
        )
    value, low, high, *ends = fields.ravel().tolist()
    if math.isnan(value):
        return None
    first, last = np.array(ends, x.dtype).tolist()
    return Exponent(value, low, high, dim, (first, last))
