"""Means over seeds, with their sampling error."""

from typing import Any, NamedTuple, TypeVar

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from mdlsweep.analysis.cubes import DRAWS, as_dataset, first_draw, select, skip_marks, skipped, variable_of
from mdlsweep.errors import SweepError
from mdlsweep.statuses import OK

Data = xr.DataArray | xr.Dataset | xr.DataTree
Array = TypeVar("Array", xr.DataArray, xr.Variable)

STATISTICS = ("mean", "se", "low", "high", "count")
#: The variables that say what became of a cell, and measure nothing.
BOOKKEEPING = ("status", "reason")


def t_quantile(count: Any, tail: float) -> np.ndarray:
    """What Student's t for a mean of `count` draws exceeds with probability `tail`; NaN below 2 draws."""
    distinct, index = np.unique(count, return_inverse=True)
    return -stdtrit(np.where(distinct > 1, distinct - 1, np.nan), tail)[index].reshape(np.shape(count))


def seed_means(data: Array, skipna: bool = False) -> Array:
    """One value for each seed. Replicates share a network, so they are not independent draws of it."""
    return data.mean("replicate", skipna=skipna) if "replicate" in data.dims else data


def moments(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, its standard error and the count of the values that exist along the last axis."""
    exists = ~np.isnan(draws)
    count = exists.sum(axis=-1)
    with np.errstate(all="ignore"):  # too few draws give NaN
        mean = draws.sum(axis=-1, where=exists) / count
        squares = np.square(draws - mean[..., None]).sum(axis=-1, where=exists)
        return mean, np.sqrt(squares / (count * (count - 1))), count


def too_skewed(draws: np.ndarray) -> np.ndarray:
    """Where the draws along the last axis are too skewed for Student's interval.

    By Edgeworth's expansion, the 95% interval of k draws with skewness g loses about g²/4k of its coverage.
    This is true where that passes 3%, unless |g| ≤ 1, which a few normal draws often show.
    """
    mean, _, count = moments(draws)
    with np.errstate(all="ignore"):
        centred = np.nan_to_num(draws - mean[..., None])
        variance, third = (np.sum(centred**power, axis=-1) / count for power in (2, 3))
        varies = variance > np.square(1e-9 * mean)
        return varies & (third**2 > np.maximum(1, count / 8) * variance**3)


def needed_draws(data: xr.DataArray, over: str, skipna: bool = False) -> tuple[xr.Variable, xr.Variable]:
    """The draws along `over`, NaN where they were skipped, and where they were not."""
    needed = ~skipped(data)
    draws = data.variable.where(needed) if needed.ndim else data.variable
    if over == "seed":
        draws = seed_means(draws, skipna)
    return draws, needed.set_dims(draws.sizes)


def _statistics(draws: np.ndarray, needed: np.ndarray, confidence: float, skipna: bool) -> np.ndarray:
    """`STATISTICS` in place of the last axis."""
    mean, se, count = moments(draws.astype(float, copy=False))
    if not skipna:
        mean, se = (np.where(count == needed.sum(axis=-1), value, np.nan) for value in (mean, se))
    half = se * t_quantile(count, (1 - confidence) / 2)
    return np.stack([mean, se, mean - half, mean + half, count], axis=-1)


def _summarise(data: xr.DataArray, over: str, confidence: float, skipna: bool) -> xr.DataArray:
    values = xr.apply_ufunc(
        _statistics,
        *needed_draws(data, over, skipna),
        kwargs={"confidence": confidence, "skipna": skipna},
        input_core_dims=[[over], [over]],
        output_core_dims=[["statistic"]],
        dask="parallelized",
        output_dtypes=[float],
        dask_gufunc_kwargs={"output_sizes": {"statistic": len(STATISTICS)}, "allow_rechunk": True},
    ).transpose("statistic", ...)
    coords = {name: axis for name, axis in data.coords.variables.items() if {*axis.dims} <= {*values.dims}}
    labels = {**coords, "statistic": np.array(STATISTICS, dtype=object)}
    return xr.DataArray(values.data, labels, values.dims, data.name, data.attrs)


def summarise(data: Data, *, over: str = "seed", confidence: float = 0.95, skipna: bool = False) -> Any:
    """Replace the seeds by a dimension `statistic`: `mean`, `se`, Student's `low` and `high`, and `count`.

    Replicates are averaged within each seed first; `over="replicate"` summarises each network instead.
    Seeds that `until` skipped are left out. Where a value is NaN for any other seed, the rest are a biased
    subset (such as those with ε₁ < 1), so only `count` is given; `skipna=True` averages them all the same.
    Variables and studies that have no such dimension are kept as they are. Lazy data stay lazy.

    Student's interval cannot be trusted for a very skewed value. If rare seeds carry the mean, a sample
    that has none of them looks precise and is far too low: k seeds can miss what one seed in k/3 does.
    """
    if not 0 < confidence < 1:
        raise SweepError(f"confidence must be between 0 and 1, such as 0.95, not {confidence}")
    if over not in DRAWS:
        raise SweepError(f"over must be 'seed' or 'replicate', not {over!r}")
    options: dict[str, Any] = {"over": over, "confidence": confidence, "skipna": skipna}
    if isinstance(data, xr.DataTree) and data.children:
        studies = {
            name: summarise(node, **options) if over in node.dims else node.to_dataset()
            for name, node in data.children.items()
        }
        return xr.DataTree.from_dict({"/": xr.Dataset(attrs=data.attrs), **studies})
    if over not in data.dims:
        raise SweepError(
            f"there is no dimension {over!r} to summarise, only {', '.join(map(str, data.dims))}"
        )
    if isinstance(data, xr.DataArray):
        return _summarise(data, **options)
    cube = as_dataset(data).drop_vars(BOOKKEEPING, errors="ignore")
    summaries = {
        name: _summarise(variable, **options) if over in variable.dims else variable
        for name, variable in cube.data_vars.items()
    }
    return xr.Dataset(summaries, attrs=cube.attrs)


def difference(data: xr.DataArray, dim: str, first: Any, second: Any) -> xr.DataArray:
    """`first` minus `second` along `dim`, cell by cell. A seed is skipped if either side skipped it."""
    sides = [select(data, {dim: label}).drop_vars(dim) for label in (first, second)]
    minuend, subtrahend = (side.drop_vars(skip_marks(side)) for side in sides)
    marks = skipped(*sides)
    return (minuend - subtrahend).assign_coords({"skipped": marks} if marks.ndim else {})


def paired_difference(data: Data, first: Any, second: Any, *, dim: str = "estimator", **options: Any) -> Any:
    """The summary of `first` minus `second` along `dim`, over the seeds that both have.

    Both saw the same network and data, so the interval is narrower than that of two separate means.
    `options` are those of `summarise`. Of a cube, the variables that differ along `dim` are compared.
    """
    if isinstance(data, xr.DataArray):
        return summarise(difference(data, dim, first, second), **options)
    cube = as_dataset(data).drop_vars(BOOKKEEPING, errors="ignore")
    varying = {*cube.dims} - {*select(cube, {dim: first}).dims}
    names = [name for name, values in cube.data_vars.items() if varying | {"seed"} <= {*values.dims}]
    if not names:
        raise SweepError(f"no variable of this cube has both {dim} and seed")
    return xr.Dataset(
        {name: paired_difference(cube[name], first, second, dim=dim, **options) for name in names}
    )


class Estimate(NamedTuple):
    """What tables and figures show of a variable at each grid point. What does not apply is NaN."""

    mean: xr.Variable
    low: xr.Variable
    high: xr.Variable
    seeds: xr.Variable  # or other draws
    doubtful: xr.Variable  # whether the draws show that the interval cannot be trusted

    def exponential(self) -> "Estimate":
        """The geometric mean, from an estimate of logarithms."""
        mean, low, high = (xr.apply_ufunc(np.exp, each.clip(-700, 700)) for each in self[:3])
        return self._replace(mean=mean, low=low, high=high)

    def doubting(self, points: xr.DataArray) -> "Estimate":
        """With further points marked as doubtful."""
        return self._replace(doubtful=self.doubtful | (self.low.notnull() & points.variable))


def estimate(data: xr.DataArray) -> Estimate:
    """The mean and its 95% interval, over the seeds or else over the replicates of a single seed."""
    if not first_draw(data):
        value = data.variable.to_base_variable().astype(float)
        absent = xr.full_like(value, np.nan)
        return Estimate(value, absent, absent, absent, absent.notnull())
    if data.sizes.get("seed") == 1 and "replicate" in data.dims:
        data = data.squeeze("seed")
    over = first_draw(data)
    draws, needed = (each.transpose(..., over) for each in needed_draws(data, over))
    values = draws.values.astype(float, copy=False)
    mean, se, low, high, count = np.moveaxis(_statistics(values, needed.values, 0.95, False), -1, 0)
    is_event = (
        np.isin(values[~np.isnan(values)], (0, 1)).all() and (values == 0).any() and (values == 1).any()
    )
    doubtful = (too_skewed(values) & ~np.isnan(se)) | (is_event & (se == 0))
    return Estimate(*(xr.Variable(draws.dims[:-1], each) for each in (mean, low, high, count, doubtful)))


def measures(cube: xr.Dataset) -> list[str]:
    """The variables that have an `estimate_of` their own: all but the limits of a measured probability."""
    limits = {
        f"{name}_{end}" for name in cube.data_vars if _has_limits(cube, name) for end in ("low", "high")
    }
    return [name for name in map(str, cube.data_vars) if name not in {*limits, *BOOKKEEPING}]


def _has_limits(cube: xr.Dataset, name: object) -> bool:
    return f"{name}_low" in cube and f"{name}_high" in cube and "seed" not in cube.variables[name].dims


def estimate_of(cube: xr.Dataset, name: str) -> Estimate:
    """`estimate` of a cube's variable. A measured probability has its own limits, and counts its trials."""
    found = estimate(variable_of(cube, name))
    if not _has_limits(cube, name):
        return found
    found = found._replace(low=cube.variables[f"{name}_low"], high=cube.variables[f"{name}_high"])
    if "status" in cube and "seed" in cube.dims:
        trials = (cube.variables["status"] == OK).sum([dim for dim in DRAWS if dim in cube.dims])
        trials = trials.max([dim for dim in trials.dims if dim not in found.mean.dims])
        found = found._replace(seeds=trials.set_dims(found.mean.sizes).where(found.mean.notnull(), 0))
    return found
