"""Means over seeds, with their sampling error."""

from typing import Any, TypeVar

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from mdlsweep.analysis.cubes import as_dataset, select
from mdlsweep.errors import SweepError

Data = xr.DataArray | xr.Dataset | xr.DataTree
Array = TypeVar("Array", xr.DataArray, xr.Variable)

STATISTICS = ("mean", "se", "low", "high", "count")


def t_quantile(count: Any, tail: float) -> Any:
    """What Student's t for a mean of `count` draws exceeds with probability `tail`; NaN below 2 draws."""

    def quantile(counts: np.ndarray) -> np.ndarray:
        distinct, index = np.unique(counts, return_inverse=True)
        return -stdtrit(np.where(distinct > 1, distinct - 1, np.nan), tail)[index].reshape(np.shape(counts))

    return xr.apply_ufunc(quantile, count, dask="parallelized", output_dtypes=[float], keep_attrs=False)


def seed_means(data: Array, skipna: bool = False) -> Array:
    """One value for each seed. Replicates share a network, so they are not independent draws of it."""
    return data.mean("replicate", skipna=skipna) if "replicate" in data.dims else data


def moments(draws: Array, over: str) -> tuple[Array, Array, Array]:
    """The mean, its standard error and the count of the values that exist along `over`."""
    count = draws.count(over)
    mean = draws.sum(over) / count.where(count > 0)
    se = (((draws - mean) ** 2).sum(over) / (count * (count - 1)).where(count > 1)) ** 0.5
    return mean, se, count


def _summarise(data: xr.DataArray, over: str, confidence: float, skipna: bool) -> xr.DataArray:
    draws = seed_means(data.variable, skipna) if over == "seed" else data.variable
    mean, se, count = moments(draws, over)
    if not skipna:
        mean, se = (value.where(count == draws.sizes[over]) for value in (mean, se))
    half = se * t_quantile(count, (1 - confidence) / 2)
    values = xr.Variable.concat([mean, se, mean - half, mean + half, count.astype(float)], "statistic")
    coords = {name: axis for name, axis in data.coords.variables.items() if {*axis.dims} <= {*values.dims}}
    labels = {**coords, "statistic": np.array(STATISTICS, dtype=object)}
    return xr.DataArray(values.data, labels, values.dims, data.name, data.attrs)


def summarise(data: Data, *, over: str = "seed", confidence: float = 0.95, skipna: bool = False) -> Any:
    """Replace the seeds by a dimension `statistic`: `mean`, `se`, Student's `low` and `high`, and `count`.

    Replicates are averaged within each seed first; `over="replicate"` summarises each network instead.
    Where a value is NaN for some seeds, the others are a biased subset (such as those with ε₁ < 1), so
    only `count` is given. `skipna=True` averages them all the same. A cube's variables that have no such
    dimension are kept as they are. Lazy data stay lazy.
    """
    if not 0 < confidence < 1:
        raise SweepError(f"confidence must be between 0 and 1, such as 0.95, not {confidence}")
    if over not in ("seed", "replicate"):
        raise SweepError(f"over must be 'seed' or 'replicate', not {over!r}")
    options: dict[str, Any] = {"over": over, "confidence": confidence, "skipna": skipna}
    if isinstance(data, xr.DataTree) and data.children:
        studies = {name: summarise(node, **options) for name, node in data.children.items()}
        return xr.DataTree.from_dict({"/": xr.Dataset(attrs=data.attrs), **studies})
    if over not in data.dims:
        raise SweepError(
            f"there is no dimension {over!r} to summarise, only {', '.join(map(str, data.dims))}"
        )
    if isinstance(data, xr.DataArray):
        return _summarise(data, **options)
    cube = as_dataset(data).drop_vars(["status", "reason"], errors="ignore")
    summaries = {
        name: _summarise(variable, **options) if over in variable.dims else variable
        for name, variable in cube.data_vars.items()
    }
    return xr.Dataset(summaries, attrs=cube.attrs)


def paired_difference(data: Data, first: Any, second: Any, *, dim: str = "estimator", **options: Any) -> Any:
    """The summary of `first` minus `second` along `dim`, cell by cell.

    Both saw the same network and data, so the interval is narrower than that of two separate means.
    `options` are those of `summarise`. Of a cube, the variables that differ along `dim` are compared.
    """
    values: Any = data
    if not isinstance(data, xr.DataArray):
        cube = as_dataset(data).drop_vars(["status", "reason"], errors="ignore")
        values = cube.drop_vars([name for name in cube.data_vars if not {dim, "seed"} <= {*cube[name].dims}])
    difference = select(values, {dim: first}).drop_vars(dim) - select(values, {dim: second}).drop_vars(dim)
    return summarise(difference, **options)
