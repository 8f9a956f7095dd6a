"""What the page's explorer knows of a study: each variable's means and intervals, and never its cells."""

import base64
import math
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import DRAWS, axis_of, derived_coordinates, labels_of, show
from mdlsweep.analysis.summary import estimate_of, measures
from mdlsweep.report.figures.drawing import axis_label
from mdlsweep.report.kinds import KindReport
from mdlsweep.report.slices import abscissas, default_point
from mdlsweep.report.wording import symbol

#: The points of all variables of all studies in a page. Each takes up to 40 bytes.
MOST_POINTS = 200_000
MOST_LABELS = 2000


def _packed(values: Any, dtype: str = "<f8") -> str:
    return base64.b64encode(np.asarray(values, dtype).tobytes()).decode()


def _thinned(cube: xr.Dataset, most: int) -> dict[str, np.ndarray]:
    """The places to keep on each axis that must shrink for the variables to have `most` points in all."""
    whole = {str(dim): size for dim, size in cube.sizes.items() if dim not in DRAWS}
    sizes = {dim: min(size, MOST_LABELS) for dim, size in whole.items()}
    grids = [[dim for dim in map(str, cube.variables[name].dims) if dim in whole] for name in measures(cube)]
    while sum(points := [math.prod(sizes[dim] for dim in grid) for grid in grids]) > most and max(points) > 1:
        longest = max(grids[np.argmax(points)], key=sizes.__getitem__)
        sizes[longest] = 3 * sizes[longest] // 4
    return {
        dim: np.linspace(0, whole[dim] - 1, size).round().astype(int)
        for dim, size in sizes.items()
        if size < whole[dim]
    }


def _literal(label: Any) -> str:
    """A label as Python source."""
    return f'float("{label}")' if isinstance(label, float) and not math.isfinite(label) else repr(label)


def _axis(axis: xr.DataArray, chosen: Any) -> dict[str, Any]:
    labels = axis.values.tolist()
    return {
        "name": axis.name,
        "symbol": symbol(str(axis.name)),
        "label": axis_label(axis),
        "texts": list(map(show, labels)),
        "literals": list(map(_literal, labels)),
        "numbers": _packed(labels) if axis.dtype.kind in "iuf" else None,
        "chosen": labels.index(chosen) if chosen in labels else 0,
    }


def shown_variables(cube: xr.Dataset, report: KindReport) -> list[str]:
    """The kind's own choice, or else all that there are. Those without any value come last."""
    names = [name for name in report.shown if name in cube] or measures(cube)
    return sorted(names, key=lambda name: not cube.variables[name].notnull().any())


def explorable(cube: xr.Dataset, report: KindReport, most: int) -> dict[str, Any]:
    """JSON for `explorer.js`. Arrays are base64 of their bytes, in the order of their `dims`."""
    places = _thinned(cube, most)
    thinned = [f"{len(kept):,} of the {cube.sizes[dim]:,} values of {dim}" for dim, kept in places.items()]
    cube = cube.assign_coords({dim: labels_of(cube, dim) for dim in places}).isel(places)
    rare, variables = report.rare(cube), []
    shown = shown_variables(cube, report)[: len(report.shown) or 1]
    for name in dict.fromkeys([*shown, *measures(cube)]):
        found = estimate_of(cube, name)
        found = found.doubting(rare[name]) if name in rare else found
        attributes = cube.variables[name].attrs
        variable: dict[str, Any] = {"name": name, "dims": found.mean.dims, "mean": _packed(found.mean.values)}
        variable |= {"meaning": attributes.get("long_name", ""), "units": attributes.get("units", "")}
        if found.seeds.notnull().any():
            variable |= {"low": _packed(found.low.values), "high": _packed(found.high.values)}
            variable |= {
                "count": _packed(found.seeds.values, "<u4"),
                "doubtful": _packed(found.doubtful.values, "u1"),
            }
        variables.append(variable)
    order = abscissas(cube[shown[0]]) if shown else []
    point = default_point(cube[shown[0]], order[:1]) if shown and cube[shown[0]].count() else {}
    dims = dict.fromkeys(dim for variable in variables for dim in variable["dims"])
    return {
        "axes": [_axis(cube[dim], point.get(dim)) for dim in dims],
        "derived": [
            {"name": name, "along": axis_of(cube, name), "label": axis_label(cube[name])}
            | {"dims": cube[name].dims, "numbers": _packed(cube[name].values)}
            for name in derived_coordinates(cube)
        ],
        "variables": variables,
        "shown": shown,
        "order": order,
        "thinned": ", ".join(thinned),
    }
