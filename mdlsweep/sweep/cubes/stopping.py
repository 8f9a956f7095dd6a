"""The stopping rule of `until`: how many seeds each grid point uses.

A point stops at the first count k of at least `min` such that its interval is narrow enough at k, and at
every count from k / `CONFIRM` on that is also at least `min`. That depends on the values of its own seeds
0, …, k − 1 and on nothing else. Without the confirmation a point would stop at the first dip in its sample
variance, where the interval is too narrow to cover.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import betaincinv, stdtrit

from mdlsweep.errors import SweepError
from mdlsweep.statuses import OK
from mdlsweep.sweep.config.axes import suggest
from mdlsweep.sweep.config.until import Until
from mdlsweep.sweep.store.lookup import is_done

CONFIRM = 1.1
TAIL = 0.025
DRAWS = ("seed", "replicate")


@dataclass(frozen=True)
class Stopping:
    """Arrays that broadcast against the study's grid, with a value for each grid point."""

    #: The seeds that a point uses or, if it has not stopped, that it should have next.
    wanted: np.ndarray
    stopped: np.ndarray
    #: The seeds that it is expected to use in the end.
    expected: np.ndarray
    #: For each variable, the half-width of the interval with the seeds that count so far.
    precision: dict[str, np.ndarray]


def mean_precision(values: np.ndarray, relative: bool = True) -> np.ndarray:
    """Student's half-width, over the mean if `relative`, of the first 1, 2, … values along the last axis.

    Values that are not finite are left out.
    """
    present = np.isfinite(values)
    count = present.cumsum(axis=-1)
    first = np.take_along_axis(values, present.argmax(axis=-1)[..., None], axis=-1)
    shifted = np.where(present, values - first, 0)  # or a small spread would be lost beside a large mean
    with np.errstate(all="ignore"):
        mean = shifted.cumsum(axis=-1) / count
        variance = np.maximum((shifted**2).cumsum(axis=-1) - count * mean**2, 0) / (count - 1)
        quantiles = stdtrit(np.arange(values.shape[-1] + 1) - 1, 1 - TAIL)
        precision = quantiles[count] * np.sqrt(variance / count) / (np.abs(first + mean) if relative else 1)
    return np.select([count == 0, count == 1, variance == 0], [0, np.inf, 0], precision)


def probability_precision(shares: np.ndarray, trials: int) -> np.ndarray:
    """The distance to the farther Clopper–Pearson limit, given each seed's share of successes."""
    count, hits = (
        trials * np.isfinite(shares).cumsum(axis=-1),
        np.rint(trials * np.nancumsum(shares, axis=-1)),
    )
    rarer = np.minimum(hits, count - hits)
    # The farther limit is the one towards 1/2. Many points have the same counts, and the quantile is slow.
    pairs, which = np.unique(rarer + 1j * count, return_inverse=True)
    with np.errstate(all="ignore"):
        distances = betaincinv(pairs.real + 1, pairs.imag - pairs.real, 1 - TAIL) - pairs.real / pairs.imag
    return np.where(count > 0, distances[which].reshape(count.shape), 0)


def stop_at(met: np.ndarray, least: int) -> np.ndarray:
    """The count at which each row stops, or 0, given whether the precision is met with 1, 2, … seeds."""
    counts = np.arange(1, met.shape[-1] + 1)
    last_miss = np.maximum.accumulate(np.where(met | (counts < least), 0, counts), axis=-1)
    stops = (counts >= least) & (last_miss < counts / CONFIRM)
    return np.where(stops.any(axis=-1), stops.argmax(axis=-1) + 1, 0)


def _precision(name: str, stored: xr.Dataset, derive: Callable[[xr.Dataset], xr.Dataset]) -> xr.DataArray:
    """A variable's precision with 1, 2, … seeds, along the dimension `seed`."""
    derived, replicates = derive(stored), stored.sizes.get("replicate", 1)
    if name not in derived:
        if (stored["status"] == OK).any():
            raise SweepError(f"until: unknown variable {name[:70]!r}; {suggest(name, map(str, derived))}")
        return xr.zeros_like(stored["seed"], float)
    values = derived[name]
    if "seed" not in values.dims:  # a share of the seeds: derive it again, as if each seed were the only one
        alone = derive(stored.rename(seed="each").expand_dims(seed=[0]))[name]
        values = alone.rename(each="seed")
    values = values.transpose(..., "seed")
    shares = values.mean("replicate") if "replicate" in values.dims else values
    if f"{name}_low" in derived and "seed" not in derived[name].dims:
        return shares.copy(data=probability_precision(shares.values, replicates))
    # A variable that has been 0 or 1 in every cell so far is an event, and its mean is a probability.
    events = values.isin((0, 1)) | values.isnull()
    binary = np.logical_and.accumulate(events.all(set(values.dims) - set(shares.dims)).values, axis=-1)
    found = mean_precision(shares.values)
    if binary.any():
        pooled = probability_precision(np.where(binary, shares.values, np.nan), values.size // shares.size)
        # A seed's replicates may agree more than independent trials do, which Student's interval sees.
        found = np.where(binary, np.maximum(pooled, mean_precision(shares.values, relative=False)), found)
    return shares.copy(data=found)


def stopping(until: Until, stored: xr.Dataset, derive: Callable[[xr.Dataset], xr.Dataset]) -> Stopping:
    status = stored["status"]
    point = {dim: size for dim, size in status.sizes.items() if dim not in DRAWS}

    def by_point(array: xr.DataArray, reduce: Any) -> np.ndarray:
        """On the point's dimensions and then `seed`. The worst value counts along any others."""
        reduced = array.variable.reduce(reduce, [dim for dim in array.dims if dim not in (*point, "seed")])
        return reduced.set_dims({**point, "seed": array.sizes["seed"]}).values

    # The seeds that a point has without a gap. What is stored after a gap does not count yet.
    have = np.logical_and.accumulate(by_point(status.copy(data=is_done(status.values)), np.all), -1).sum(-1)
    head = stored.isel(seed=slice(max(1, have.max())))
    widest = partial(np.max, initial=0)  # a vector may have no entries
    precision = {name: by_point(_precision(name, head, derive), widest) for name in until.until}
    excess = np.max([precision[name] / goal for name, goal in until.until.items()], axis=0)

    stop = stop_at((excess <= 1) & (np.arange(excess.shape[-1]) < have[..., None]), until.min)
    stopped = (stop > 0) | (have == until.max)
    used = np.where(stop > 0, stop, have)

    def latest(array: np.ndarray) -> np.ndarray:
        return np.take_along_axis(array, np.maximum(used - 1, 0)[..., None], axis=-1)[..., 0]

    # No point can stop before it has confirmed its last miss. Beyond that, go half way to the estimated need.
    counts = np.arange(1, excess.shape[-1] + 1)
    soonest = np.floor(CONFIRM * np.where((excess > 1) & (counts <= have[..., None]), counts, 0).max(-1)) + 1
    need = np.maximum(CONFIRM * have * np.minimum(latest(excess), 1e6) ** 2, soonest)
    ahead = np.maximum(np.minimum(np.sqrt(have * need), 2 * have), np.maximum(soonest, have + 1))
    wanted = np.select([stopped, have < until.min], [used, until.min], np.minimum(ahead, until.max))
    guess = np.sqrt(until.min * until.max)
    expected = np.select([stopped, have < min(until.min, 4)], [used, guess], need).clip(wanted, until.max)

    shape = [1 if dim in DRAWS else size for dim, size in status.sizes.items()]
    return Stopping(
        wanted.astype(int).reshape(shape),
        stopped.reshape(shape),
        expected.astype(int).reshape(shape),
        {name: latest(array).reshape(shape) for name, array in precision.items()},
    )
