"""Getting at cubes, their axes and their slices, with errors that name the choices."""

import re
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from mdlsweep.errors import SweepError

Labelled = TypeVar("Labelled", xr.DataArray, xr.Dataset)

#: The axes whose values are random draws. The others make up the grid.
DRAWS = ("seed", "replicate")


def as_dataset(cube: xr.Dataset | xr.DataTree) -> xr.Dataset:
    """One study's cube, from a Dataset or a node of a tree."""
    if isinstance(cube, xr.Dataset):
        return cube
    if not isinstance(cube, xr.DataTree):
        raise SweepError(f"expected a study's cube, such as tree['risk'], not a {type(cube).__name__}")
    if cube.children:
        raise SweepError(
            f"this tree holds several cubes; choose one, such as tree[{next(iter(cube.children))!r}]"
        )
    return cube.to_dataset()


def cubes_of(data: xr.Dataset | xr.DataTree) -> dict[str, xr.Dataset]:
    """The cubes of a tree, or a single cube, by the name of the study."""
    if isinstance(data, xr.DataTree) and (data.children or not data.data_vars):
        return {name: node.to_dataset() for name, node in data.children.items()}
    cube = as_dataset(data)
    name = data.name if isinstance(data, xr.DataTree) else None
    return {str(name or cube.attrs.get("kind", "cube")): cube}


def show(value: Any) -> str:
    """A coordinate as a person would write it."""
    if isinstance(value, np.ndarray | np.generic | xr.DataArray):
        value = value.item()
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{value:,.12g}".replace("inf", "∞")
    return str(value)


def first_draw(data: xr.DataArray | xr.Dataset) -> str:
    """The axis to average over: the seeds, or without them the replicates. Empty if there is neither."""
    return next((dim for dim in DRAWS if dim in data.dims), "")


def absolute(axis: str) -> str:
    """The coordinate that an axis sets: m for `m_per_D`, and else the axis itself."""
    return re.sub("_per_[Ddm]$", "", axis)


def axis_of(data: xr.DataArray | xr.Dataset, name: str) -> str:
    """The axis that sets the coordinate `name`: `m_per_D` for m if the config gave m so, else `name`."""
    if name not in data.dims and name in data.coords:
        for axis in map(str, data.coords):
            if axis != name == absolute(axis):
                return axis
    return name


def derived_coordinates(data: xr.DataArray | xr.Dataset) -> list[str]:
    """The coordinates that follow from a relative axis, as m does from `m_per_D`."""
    return [name for name in map(str, data.coords) if axis_of(data, name) != name]


def is_skip_mark(name: object, coordinate: xr.Variable) -> bool:
    """Whether a coordinate marks the seeds that `until` did not need. Each shape of variable has one."""
    return str(name).startswith("skipped") and coordinate.dtype == bool


def skip_marks(data: xr.DataArray | xr.Dataset) -> list[str]:
    return [str(name) for name, at in data.coords.variables.items() if is_skip_mark(name, at)]


def skipped(*arrays: xr.DataArray) -> xr.Variable:
    """Where the grid point of any of the arrays did not need the seed. It broadcasts against them."""
    marks = xr.Variable((), False)
    for array in arrays:
        for name in skip_marks(array):
            marks = marks | array.coords.variables[name]
    return marks


def spread(values: xr.Variable, sizes: Mapping[Any, int]) -> np.ndarray:
    """A variable's values on all of the axes `sizes`, in their order, as a view."""
    order = [values.dims.index(dim) for dim in sizes if dim in values.dims]
    shape = [size if dim in values.dims else 1 for dim, size in sizes.items()]
    return np.broadcast_to(values.values.transpose(order).reshape(shape), tuple(sizes.values()))


def with_all_axes(data: Labelled) -> Labelled:
    """A slice with each axis that was fixed put back, of length 1."""
    others = {*derived_coordinates(data), *skip_marks(data)}
    fixed = [name for name, at in data.coords.variables.items() if at.ndim == 0 and name not in others]
    return data.expand_dims(fixed) if fixed else data


def labels_of(data: xr.DataArray | xr.Dataset, dim: Hashable) -> xr.Variable:
    """An axis's labels, or its positions if it has none."""
    coordinates = data.coords.variables
    return coordinates[dim] if dim in coordinates else xr.Variable([dim], np.arange(data.sizes[dim]))


def _places(name: str, axis: xr.Variable, wanted: Any) -> int | list[int]:
    known = np.atleast_1d(axis.values).tolist()
    labels = np.atleast_1d(wanted).tolist()
    for label in labels:
        if label not in known:
            choices = "; ".join(map(show, known[:12])) + ("; ..." if len(known) > 12 else "")
            raise SweepError(f"{name} = {label!r} is not in the cube, which has {choices}")
    places = sorted({known.index(label) for label in labels})
    return places if np.ndim(wanted) else places[0]


def select(data: Labelled, point: Mapping[str, Any]) -> Labelled:
    """`data.sel(point)`, for one label or a list of them on each axis or derived coordinate."""
    places = {}
    for name, wanted in point.items():
        if name not in data.coords and name not in data.dims:
            raise SweepError(f"there is no axis {name!r}; choose from {', '.join(map(str, data.dims))}")
        if name in data.dims:
            places[name] = _places(name, labels_of(data, name), wanted)
    data = data.isel(places)
    for name in (name for name in point if name not in places):
        axis = data.coords.variables[name]
        axis = axis.squeeze() if axis.ndim > 1 else axis
        if axis.ndim > 1:
            raise SweepError(f"{name} varies with {' and '.join(map(str, axis.dims))}; select by those")
        data = data.isel(dict.fromkeys(axis.dims, _places(name, axis, point[name])))
    return data


def variable_of(cube: xr.Dataset, name: str) -> xr.DataArray:
    if name not in cube.data_vars:
        choices = ", ".join(map(str, cube.data_vars))
        raise SweepError(f"the cube has no variable {name!r}; choose from {choices}")
    return cube[name]
