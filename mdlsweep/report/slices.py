"""Choosing the slice of a cube that a figure or a finding shows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import DRAWS, absolute, axis_of, labels_of, select
from mdlsweep.errors import SweepError
from mdlsweep.report.wording import named, where

LARGEST = 1e18  # of the finite values
#: By default a slice is at the value nearest to these. Other axes take their first value.
_PREFERRED: Mapping[str, Any] = {
    "estimator": "mdl",
    "target": "principal",
    "activation": "relu",
    "inputs": "gaussian",
    "alpha": 2,
    "sigma": 1,
    "tau": 1,
    "d": 5,
    "m": LARGEST,
    "n": LARGEST,
    "directions": 10,
    "delta": 0.1,
    "epsilon": 0.5,
}
#: A finding names these axes only where they depart from the values above.
USUAL = ("alpha", "sigma", "tau", "target", "estimator")
#: The axes that a figure runs along, if it has the choice.
_ABSCISSAS = ("terms", "n", "m", "rank", "directions")


class NothingToShow(SweepError):
    """The slice has no values. The report leaves such a figure or finding out."""


def _by_preference(dim: str, labels: Sequence[Any]) -> Any:
    wanted = _PREFERRED.get(absolute(dim))
    if isinstance(wanted, str):  # without mdl itself, another of the codes
        return min(labels, key=lambda label: (label != wanted, not str(label).startswith(wanted)))
    positive = [label for label in labels if not isinstance(label, str) and label > 0]
    return min(positive, key=lambda label: abs(np.log(label / wanted))) if wanted and positive else labels[0]


def default_point(values: xr.DataArray, keep: Collection[str]) -> dict[str, Any]:
    """For each axis but `keep` and the draws, its preferred label among those at which there are values."""
    exists, dims = ~np.isnan(values.values), list(map(str, values.dims))
    if not exists.any():
        raise NothingToShow(f"{values.name} has no values in this slice")
    order = [*_PREFERRED, *map(absolute, dims)]
    point = {}
    for dim in sorted(
        (dim for dim in dims if dim not in {*keep, *DRAWS}), key=lambda dim: order.index(absolute(dim))
    ):
        axis, labels = dims.index(dim), labels_of(values, dim).values.tolist()
        filled = exists.any(axis=tuple({*range(exists.ndim)} - {axis}))
        point[dim] = _by_preference(dim, [labels[place] for place in np.flatnonzero(filled)])
        exists = exists.take([labels.index(point[dim])], axis)
    return point


def take(cube: xr.Dataset, variable: str, keep: Sequence[str], selectors: Mapping[str, Any]) -> xr.Dataset:
    """The slice in which `variable` has only the axes `keep`, seeds and replicates.

    An axis that `selectors` leaves open is fixed at its `default_point`. The values of `keep` are narrowed
    only by `selectors`. To keep m is to keep `m_per_D`, if the cube has that, with m in its place.
    """
    if variable not in cube:
        raise NothingToShow(f"this cube has no variable {variable!r}; is it of another kind?")
    axes = {axis_of(cube, name): name for name in keep}
    kept = {*axes, *DRAWS}
    narrowed = {name: np.atleast_1d(at) for name, at in selectors.items() if axis_of(cube, name) in kept}
    cube = select(cube, {**selectors, **narrowed}) if selectors else cube
    if fixed := [dim for dim in (*axes, *DRAWS) if dim in cube.coords and dim not in cube.dims]:
        cube = cube.expand_dims(fixed)
    part = select(cube, default_point(cube[variable], kept))
    for dim, name in axes.items():
        if dim != name and part[name].ndim <= 1:
            part = part.assign_coords({name: part[name].variable.set_dims(dim)}).swap_dims({dim: name})
    return part


def abscissas(data: xr.DataArray) -> list[str]:
    """The grid's axes that have several values, the most fit for a figure to run along first."""

    def fitness(dim: str) -> tuple[bool, int, int]:
        rank = [*_ABSCISSAS, absolute(dim)].index(absolute(dim))
        return labels_of(data, dim).dtype.kind not in "iuf", rank, -data.sizes[dim]

    return sorted((str(dim) for dim in data.dims if dim not in DRAWS and data.sizes[dim] > 1), key=fitness)


def spaced(values: Any, most: int) -> list[Any]:
    """At most `most` of an axis's values, evenly spaced, with the first and last among them."""
    labels = np.asarray(values).tolist()
    return [labels[round(place)] for place in np.linspace(0, len(labels) - 1, min(most, len(labels)))]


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
