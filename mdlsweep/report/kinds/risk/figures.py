"""Figures of the risk and its bounds."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.report.figures.drawing import COLOURS, band, curve, figure, finish, style
from mdlsweep.report.kinds.regression import bound_lines, mark, risk_lines
from mdlsweep.report.slices import named, spaced, take

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@figure(along="m")
def risk_against_m(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The paper's headline. Coding all m weights would cost about αm log n/2n; coding the leading
    d(d+3)/2 directions costs the same at every width. The paper's bound exists only where ε₁ < 1,
    and the sharp bound is computed only up to `exact_width`.
    """
    part = take(cube, "risk", ["m"], selectors)
    naive = part.alpha * part.m * np.log(part.n) / (2 * part.n)
    band(ax, part.m, naive, label="coding every weight:\nαm log n/2n", color=COLOURS[6], linestyle=":")
    bound_lines(ax, part, "m", "bound", "bound_sharp")
    risk_lines(ax, part, "m")
    finish(ax, "Does the risk grow with the width?", part.risk, "m", "nats per example")


@figure(along="alpha")
def kl_against_alpha(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """A larger α makes the grid coarser. It also changes the Rényi loss itself, so the values of α are
    compared by the Kullback–Leibler divergence.
    """
    part = take(cube, "kl", ["alpha", "n"], selectors)
    sizes = spaced(part.n, 5)
    for index, n in enumerate(sizes):
        curve(ax, part.kl.sel(n=n), "alpha", named("n", n), **style(index))
    for n in sizes:
        mark(ax, part.sel(n=n), "kl", "alpha")
    finish(ax, "What does a larger α cost?", part.kl, "alpha", "KL divergence (nats)")


@figure(along="d")
def risk_against_d(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The code has d(d+3)/2 directions, so the leading term of the bound grows like d²."""
    part = take(cube, "risk", ["d"], selectors)
    bound_lines(ax, part, "d", "bound", "bound_sharp")
    risk_lines(ax, part, "d")
    finish(ax, "How does the risk grow with the input dimension?", part.risk, "d", "nats per example")
