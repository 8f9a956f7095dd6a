"""The marks that every curve of a code's risk carries."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.report.drawing import estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def mark(ax: "Axes", part: xr.Dataset, name: str, along: str) -> None:
    """On the curve of `name`, ring the points with unproved cells and cross each change of parity."""
    x, (y, _, _) = part[along].values.astype(float), estimate(part[name])

    def add(label: str, xs: np.ndarray, ys: np.ndarray, **look: Any) -> None:
        if np.isfinite(ys).any():
            label = "" if label in ax.get_legend_handles_labels()[1] else label
            ax.plot(xs, ys, linestyle="", color="black", label=label, **look)

    gap = part.optimality_gap.broadcast_like(part[name]).transpose(along, ...).values
    unproved = (gap > 0).reshape(len(x), -1).any(axis=1)
    add("search not proved optimal", x[unproved], y[unproved], marker="o", markersize=10, fillstyle="none")
    if along != "d":  # a change of d changes the axes themselves
        even = part.even_axes.broadcast_like(part[name]).transpose(along, ...).values.reshape(len(x), -1)
        step = np.flatnonzero((np.abs(np.diff(even, axis=0)) > 0).mean(axis=1) >= 0.5)
        middle = np.sqrt(x[step] * x[step + 1]), np.sqrt(np.abs(y[step] * y[step + 1]))
        add("grid changes parity", *middle, marker="x", markersize=5 if len(x) < 12 else 3)
