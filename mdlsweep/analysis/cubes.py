"""Getting at cubes and their slices, with errors that name the choices."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from mdlsweep.errors import SweepError

Labelled = TypeVar("Labelled", xr.DataArray, xr.Dataset)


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
    return f"{value:,.12g}" if isinstance(value, Real) else str(value)


def select(data: Labelled, point: Mapping[str, Any]) -> Labelled:
    """`data.sel(point)`, for one label or a list of them on each axis."""
    for dim, wanted in point.items():
        if dim not in data.coords:
            raise SweepError(f"there is no axis {dim!r}; choose from {', '.join(map(str, data.dims))}")
        known = np.atleast_1d(data[dim].values).tolist()
        labels = np.atleast_1d(wanted).tolist()
        for label in labels:
            if label not in known:
                choices = "; ".join(map(show, known[:12])) + ("; ..." if len(known) > 12 else "")
                raise SweepError(f"{dim} = {label!r} is not in the cube, which has {choices}")
        if dim in data.dims:
            places = sorted({known.index(label) for label in labels})
            data = data.isel({dim: places if np.ndim(wanted) else places[0]})
    return data
