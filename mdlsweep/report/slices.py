"""Choosing the slice of a cube that a figure or a finding shows, and saying which it is."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import select, show
from mdlsweep.errors import SweepError

SYMBOLS = {"alpha": "α", "sigma": "σ", "delta": "δ", "epsilon": "ε", "tau": "τ"}
DRAWS = ("seed", "replicate")

#: By default a slice is at the value nearest to these. Other axes take their first value.
_PREFERRED: Mapping[str, Any] = {
    "estimator": "mdl",
    "target": "principal",
    "alpha": 2,
    "sigma": 1,
    "tau": 1,
    "d": 5,
    "m": 1e18,
    "n": 1e18,
    "directions": 10,
    "delta": 0.1,
    "epsilon": 0.5,
}
#: A finding names these axes only where they depart from the values above.
USUAL = ("alpha", "sigma", "tau", "target", "estimator")


class NothingToShow(SweepError):
    """The slice has no values. The report leaves such a figure out."""


def _by_preference(dim: str, labels: Sequence[Any]) -> Any:
    if (wanted := _PREFERRED.get(dim)) is None:
        return labels[0]
    if isinstance(wanted, str):  # without mdl itself, another of the codes
        return min(labels, key=lambda label: (label != wanted, not label.startswith(wanted)))
    return min(labels, key=lambda label: abs(np.log(label / wanted)))


def take(cube: xr.Dataset, variable: str, keep: Sequence[str], selectors: Mapping[str, Any]) -> xr.Dataset:
    """The slice in which `variable` has only the axes `keep`, seeds and replicates.

    An axis that `selectors` leaves open is fixed at its preferred value among those that have data.
    The values of `keep` are narrowed only by `selectors`.
    """
    if variable not in cube:
        raise NothingToShow(f"this cube has no variable {variable!r}; is it of another kind?")
    kept = (*keep, *DRAWS)
    cube = select(cube, {dim: np.atleast_1d(at) if dim in kept else at for dim, at in selectors.items()})
    cube = cube.expand_dims([dim for dim in kept if dim in cube.coords and dim not in cube.dims])
    exists = cube[variable].notnull().compute()
    if not exists.any():
        raise NothingToShow(f"{variable} has no values in this slice")
    order = [*_PREFERRED, *map(str, exists.dims)]
    point = {}
    for dim in sorted({*map(str, exists.dims)} - {*kept}, key=order.index):
        filled = exists.any([other for other in exists.dims if other != dim]).values
        point[dim] = _by_preference(dim, exists[dim].values[filled].tolist())
        exists = exists.sel({dim: point[dim]})
    return cube.sel(point)


def spaced(values: Any, most: int) -> list[Any]:
    """At most `most` of an axis's values, evenly spaced, with the first and last among them."""
    labels = np.asarray(values).tolist()
    return [labels[round(place)] for place in np.linspace(0, len(labels) - 1, min(most, len(labels)))]


def named(dim: str, value: Any) -> str:
    """One coordinate, such as "α = 2"."""
    return f"{SYMBOLS.get(dim, dim)} = {show(value)}"


def where(data: xr.DataArray | xr.Dataset) -> str:
    """The fixed coordinates of a slice, such as "d = 5, α = 2, target = principal"."""
    fixed = {str(dim): value for dim, value in data.coords.items() if value.ndim == 0 and dim != "statistic"}
    order = ["design", "directions", "d", "m", "n", "alpha", "sigma", "target", "estimator", *DRAWS, *fixed]
    return ", ".join(named(dim, fixed[dim]) for dim in sorted(fixed, key=order.index))


def briefly(data: xr.DataArray | xr.Dataset) -> str:
    """`where` for a finding: without the coordinates that have their usual values."""
    usual = [dim for dim in USUAL if dim in data.coords and data[dim].values.tolist() == _PREFERRED[dim]]
    return where(data.drop_vars(usual))


def unless_stated(cubes: Iterable[xr.Dataset]) -> str:
    """The values that `briefly` may leave out for these cubes; empty if there are none."""
    axes = [cube[dim] for cube in cubes for dim in USUAL if dim in cube.coords]
    present = {axis.name for axis in axes if _PREFERRED[str(axis.name)] in axis.values.tolist()}
    usual = ", ".join(named(dim, _PREFERRED[dim]) for dim in USUAL if dim in present)
    return usual and f"Unless stated, {usual}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe(data: xr.DataArray | xr.Dataset) -> str:
    """`where`, and the numbers of seeds and replicates."""
    draws = [dim for dim in DRAWS if data.sizes.get(dim, 0) > (dim == "replicate")]
    return "; ".join(filter(None, [where(data), " × ".join(counted(data.sizes[dim], dim) for dim in draws)]))
