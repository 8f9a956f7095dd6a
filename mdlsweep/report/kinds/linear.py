"""The report on general linear regression (§III): how many directions are worth coding."""

import contextlib
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.summary import estimate
from mdlsweep.errors import SweepError
from mdlsweep.report.figures.drawing import (
    COLOURS,
    band,
    curve,
    figure,
    finish,
    style,
)
from mdlsweep.report.kinds import KindReport, each_of, regression
from mdlsweep.report.kinds.regression import LINES, mark
from mdlsweep.report.slices import NothingToShow, briefly, take
from mdlsweep.report.wording import counted, ratio, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: How many designs the findings describe.
MOST = 3


def _least(data: xr.DataArray) -> tuple[int, float] | None:
    """The D at which the mean is least, and that mean."""
    mean = estimate(data).mean.values
    if np.isnan(mean).all():
        return None
    return int(data.directions[np.nanargmin(mean)]), float(np.nanmin(mean))


def _curve_with_least(ax: "Axes", data: xr.DataArray, label: str, **line: Any) -> None:
    if least := _least(data):
        label += f": least at D = {least[0]:,}"
        ax.plot(*least, marker="*", markersize=13, color=line["color"], markeredgecolor="white", zorder=3)
    curve(ax, data, "directions", label, **line)


def _finish(ax: "Axes", title: str, shown: xr.DataArray, y: str) -> None:
    finish(ax, title, shown, "directions", y)
    # The bound's term 1/(c_i √n) explodes along a steep spectrum, and would flatten every other curve.
    starts = [np.asarray(line.get_ydata())[:1] for line in ax.lines]
    ceiling = 30 * np.nanmax(np.concatenate([[0], *starts]))
    if ax.get_yscale() == "log" and 0 < ceiling < ax.get_ylim()[1]:
        ax.set_ylim(ax.dataLim.minposy / 2, ceiling)


@figure("directions")
def beta_against_directions(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """β_D is the share of tr J that lies outside the D coded directions. Corollary 1 pays 2β_D tr J/σ² for
    it at every n, so the bound is small only if the spectrum falls quickly. At a design's rank β_D is 0,
    which a logarithmic axis cannot show.
    """
    part = take(cube, "beta", ["design", "directions"], selectors)
    if not (part.beta > 0).any():
        raise NothingToShow("every direction is coded, so β_D is 0")
    for index, design in enumerate(part.design.values[: len(COLOURS)]):
        beta = part.beta.sel(design=design)
        whole = part.directions[beta == 0].values
        label = f"{design} (0 at D = {whole[0]:,})" if whole.size else design
        band(ax, part.directions, beta.where(beta > 0), label=label, **style(index))
    _finish(ax, "How much of the spectrum do D directions leave out?", part.beta, "β_D")
    ax.set_ylim(max(ax.get_ylim()[0], 1e-6 * float(part.beta.max())), 2 * float(part.beta.max()))


@figure("directions")
def risk_against_directions(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """Each further direction lengthens the code and leaves less out. A star marks the least value of each
    curve. The bounds must cover every target of norm at most 1, and the risk is that of one target.
    """
    part = take(cube, "risk", ["directions"], selectors)
    for name in ("bound", "bound_sharp"):
        _curve_with_least(ax, part[name], **LINES[name])
    _curve_with_least(ax, part.risk, "risk", **style(0))
    regression.bound_lines(ax, part, "directions", "null_risk", "worst_null_risk")
    mark(ax, part, "risk", "directions")
    _finish(ax, "How many directions are worth coding?", part.risk, "nats per example")


def _of_design(cube: xr.Dataset, design: str) -> xr.Dataset:
    """A design's slice along D. A table's own response says more than a target that was made up for it."""
    with contextlib.suppress(SweepError):
        return take(cube, "risk", ["directions"], {"design": design, "target": "response"})
    return take(cube, "risk", ["directions"], {"design": design})


@figure("design")
def directions_by_design(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The risk (solid) and the paper's bound (dashed) of each design, for its response if it has one.
    A star marks the D that minimises each.
    """
    shared = take(cube, "risk", ["design", "directions", "target"], selectors)
    for index, design in enumerate(shared.design.values[: len(COLOURS)]):
        with contextlib.suppress(NothingToShow):
            part, line = _of_design(shared, design), style(index)
            _curve_with_least(ax, part.risk, f"{design}, {part.target.item()}", **line)
            _curve_with_least(ax, part.bound, "its bound", color=line["color"], linestyle="--")
            mark(ax, part, "risk", "directions")
    title = "Does the bound choose the same D as the risk?"
    _finish(ax, title, shared.risk, "nats per example")


def _void_bounds(cube: xr.Dataset) -> list[str]:
    if "response" not in cube.target.values:
        return []
    norm = cube.target_norm.sel(target="response")
    void = [f"{each.design.item()} ({ratio(float(each), 3)})" for each in norm if each >= 1]
    reason = "the best linear fit is outside the unit ball, so Theorem 5 does not apply"
    return [f"‖ṽ‖ ≥ 1 voids the bound for the response of {', '.join(void)}: {reason}."] if void else []


def _best_directions(cube: xr.Dataset, design: str) -> list[str]:
    try:
        part = _of_design(cube, design)
    except NothingToShow:
        return []
    swept = part.directions[part.risk.notnull().any(["seed", "replicate"])].values

    least = {name: best for name in ("risk", "bound") if (best := _least(part[name]))}
    clauses = []
    for name, (D, _) in least.items():
        value = with_interval(estimate(part[name].sel(directions=D)))
        edge = ", the largest swept" if swept[-1] == D and part.beta.sel(directions=D) > 0 else ""
        if len(swept) == 1:
            clauses.append(f"the {name} is {value} at D = {D:,}")
        else:
            clauses.append(f"the {name} is least at D = {D:,}{edge}: {value}")
    return [f"With {briefly(part.risk)}, {'; '.join(clauses)}."] if clauses else []


def _dropped_rows(cube: xr.Dataset) -> list[str]:
    counts = [
        f"{counted(int(each), 'row')} of {each.design.item()}"
        for each in cube.get("rows_dropped", ())
        if each
    ]
    return [f"Left out for missing values: {', '.join(counts)}."] if counts else []


def findings(cube: xr.Dataset) -> list[str]:
    """Dropped rows and void bounds, then for each design the D that minimises the risk and the bound."""
    best = [line for design in cube.design.values[:MOST] for line in _best_directions(cube, design)]
    lines = _dropped_rows(cube) + _void_bounds(cube) + best
    return [*lines[:1], *each_of(regression.against_zero, regression.gaussian_gain)(cube), *lines[1:]]


REPORT = KindReport(
    claims=regression.CLAIMS,
    findings=findings,
    figures=(
        beta_against_directions,
        risk_against_directions,
        directions_by_design,
        regression.risk_chain,
        regression.bound_terms,
    ),
    shown=("risk", "bound", "bound_sharp", "null_risk"),
)
