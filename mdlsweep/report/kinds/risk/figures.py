"""Figures of the risk and its bounds. The first two also serve `linear` cubes."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.exponent import fit_exponent
from mdlsweep.report.drawing import COLOURS, GREY, band, curve, figure, finish, style, with_slope
from mdlsweep.report.marks import mark
from mdlsweep.report.slices import named, spaced, take

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LINES: dict[str, dict[str, Any]] = {
    "bound": {"label": "the paper's bound", **style(1)},
    "bound_sharp": {"label": "sharp bound", **style(4)},
    "resolvability": {"label": "resolvability", **style(3)},
    "redundancy": {"label": "redundancy", **style(2)},
    "null_risk": {"label": "risk of predicting 0", "color": GREY, "linestyle": "--"},
}


def _lines(ax: "Axes", part: xr.Dataset, along: str, *names: str) -> None:
    for name in names:
        curve(ax, part[name].broadcast_like(part[along]), along, **LINES[name])


def _risk(ax: "Axes", part: xr.Dataset, along: str, window: tuple[float, float] | None = None) -> None:
    curve(ax, part.risk, along, with_slope("risk", fit_exponent(part.risk, along, window)), **style(0))
    _lines(ax, part, along, "null_risk")
    mark(ax, part, "risk", along)


def late_window(n: xr.DataArray) -> tuple[float, float]:
    """The upper half of an axis, where a rate in n has had time to set in."""
    return n.values[(n.size - 1) // 2], n.values[-1]


@figure()
def risk_chain(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """In expectation, risk ≤ redundancy ≤ resolvability ≤ either bound; the gaps show where the slack is.
    An axis with an even number of grid points lacks 0, so the risk can rise where the parity changes.
    """
    part = take(cube, "risk", ["n"], selectors)
    _lines(ax, part, "n", "bound", "bound_sharp", "resolvability", "redundancy")
    _risk(ax, part, "n", late_window(part.n))
    finish(ax, "Where is the slack between the risk and its bound?", part.risk, "n", "nats per example")


@figure(along="n")
def bound_terms(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The terms of the paper's bound (solid), each beside the measured cost that it covers (dotted).
    The tail term pays for the directions that the code leaves out, and does not fall with n.
    """
    part = take(cube, "bound", ["n"], selectors)
    terms: list[tuple[xr.DataArray, str, dict[str, Any]]] = [
        (part.bound, "the paper's bound", {**style(1), "linewidth": 3, "markersize": 6}),
        (part.bound_code, "code term", style(0)),
        (part.alpha * part.code_length / part.n, "measured: αL/n", {**style(0), "linestyle": ":"}),
        (part.bound_tail, "tail term", style(2)),
        (part.kl_dropped, "measured: least KL in the coded directions", {**style(2), "linestyle": ":"}),
        (part.bound_misspecification, "misspecification term", style(3)),
    ]
    for term, label, line in terms:
        if (term > 1e-12).any():  # a term that is 0 up to rounding has no place on a logarithmic axis
            curve(ax, term.broadcast_like(part.n), "n", label, **line)
    finish(ax, "Which term makes the bound large?", part.bound, "n", "nats per example")


@figure(along="m")
def risk_against_m(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The paper's headline. Coding all m weights would cost about αm log n/2n; coding the leading
    d(d+3)/2 directions costs the same at every width. The paper's bound exists only where ε₁ < 1,
    and the sharp bound is computed only up to `exact_width`.
    """
    part = take(cube, "risk", ["m"], selectors)
    naive = part.alpha * part.m * np.log(part.n) / (2 * part.n)
    band(ax, part.m, naive, label="coding every weight:\nαm log n/2n", color=COLOURS[6], linestyle=":")
    _lines(ax, part, "m", "bound", "bound_sharp")
    _risk(ax, part, "m")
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
    _lines(ax, part, "d", "bound", "bound_sharp")
    _risk(ax, part, "d")
    finish(ax, "How does the risk grow with the input dimension?", part.risk, "d", "nats per example")
