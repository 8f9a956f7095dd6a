"""The report on the spectrum of J: its three leading groups, and their share of the trace."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.exponent import fit_exponent
from mdlsweep.analysis.summary import estimate
from mdlsweep.report.figures.drawing import (
    GREY,
    band,
    curve,
    figure,
    finish,
    style,
    with_slope,
)
from mdlsweep.report.judging.claims import Source, claim
from mdlsweep.report.judging.verdicts import (
    Judgement,
    always_at_most,
    explained,
    mean_within,
)
from mdlsweep.report.kinds import KindReport, each_of
from mdlsweep.report.slices import NothingToShow, spaced, take
from mdlsweep.report.wording import named, where, with_interval
from mdlsweep.theory.spectrum import APPROX_SHARE, directions, limit_share

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARGIN = 1.15
#: The paper's results are for m ≫ d. They are judged from this many hidden units for each leading direction.
UNITS_PER_DIRECTION = 10
WIDE, NARROW = f"m ≥ {UNITS_PER_DIRECTION}D", f"m < {UNITS_PER_DIRECTION}D"
MOST_RANKS = 2000
GROUP_NAMES = ("first", "second", "third")


def is_wide(cube: xr.Dataset) -> xr.DataArray:
    return cube.m >= UNITS_PER_DIRECTION * directions(cube.d)


def _group_means(values: xr.DataArray, d: xr.DataArray) -> xr.DataArray:
    """The mean over the ranks of each of the paper's groups; NaN where only part of the group is there."""
    rank, means = values["rank"], []
    for first, last in ((1, 1), (2, d + 1), (d + 2, directions(d))):
        members = values.where((rank >= first) & (rank <= last))
        size = last - first + 1
        means.append((members.sum("rank") / size).where(members.count("rank") == size))
    return xr.concat(means, "group").assign_coords(group=list(GROUP_NAMES))


def _leading(cube: xr.Dataset) -> xr.Dataset:
    return cube.sel(rank=slice(directions(int(cube.d.max()))))


def _statistical(cube: xr.Dataset) -> dict[str, xr.DataArray]:
    """Above `exact_width` the eigenvalues come from moments. A cube without `error_proven` has none such."""
    words = "the eigenvalues' error is a statistical estimate, and is not proved"
    return {words: cube.error_proven == 0} if "error_proven" in cube else {}


@claim(
    "Eigenvalue groups",
    f"1/{MARGIN} ≤ E (a group's mean eigenvalue) ÷ μ̃ ≤ {MARGIN}",
    Source.PAPER,
    sides=("the group's mean eigenvalue", f"the paper's μ̃, ×/÷ {MARGIN}"),
)
def groups(cube: xr.Dataset) -> list[Judgement]:
    """Eq. (12): the D = d(d + 3)/2 leading eigenvalues of J, the second moment of the hidden layer, fall into
    groups of 1, d and D − d − 1, near μ̃ = (2d + 1)/4π, 1/4 and 1/(2π(d + 2)). The factor, and the least
    width of 10D, are mdlsweep's reading of "approximately".
    """
    cube = _leading(cube)
    outside = {"d ≤ 4, which the paper excludes": cube.d <= 4, NARROW: ~is_wide(cube)}
    measured = _group_means(cube.eigenvalue, cube.d).where((cube.d > 4) & is_wide(cube))
    judgements = mean_within(measured, _group_means(cube.approx_eigenvalue, cube.d), MARGIN)
    return explained(judgements, outside, _statistical(cube))


@claim(
    "97.7% share",
    "(3 + π)/2π ≤ (μ₁ + … + μ_D)/tr J",
    Source.PAPER,
    sides=("the paper's share", "the measured share"),
)
def share(cube: xr.Dataset) -> list[Judgement]:
    """In every network, the D leading eigenvalues μᵢ of J hold at least 97.7% of its trace. The comparison
    allows for the error of the computed eigenvalues.
    """
    error = _leading(cube).eigenvalue_error.sum("rank") / cube["trace"]
    judgements = always_at_most(APPROX_SHARE, cube.leading_share, tolerance=error)
    return explained(judgements, remarks=_statistical(cube))


def _measured_share(cube: xr.Dataset) -> str:
    point = take(cube, "leading_share", [], {})
    if (found := estimate(100 * point.leading_share)).mean.isnull():
        raise NothingToShow("some seeds lack a value")
    return (
        f"At {where(point)} the percentage of the trace in the top {directions(int(point.d))} eigenvalues is "
        f"{with_interval(found, digits=4)}. The paper has {100 * APPROX_SHARE:.2f}, and the limit in m is "
        f"{100 * limit_share(int(point.d)):.2f}."
    )


def _third_group(cube: xr.Dataset) -> str:
    point = _leading(take(cube, "leading_share", [], {}))
    third = _group_means(point.eigenvalue, point.d).isel(group=-1)
    paper, limit = (
        estimate(third / float(_group_means(level, point.d)[-1]))
        for level in (point.approx_eigenvalue, point.limit_eigenvalue)
    )
    if paper.mean.isnull():
        raise NothingToShow("the third group is not whole")
    return (
        f"There the third group is {with_interval(paper, times=True)} the paper's level, "
        f"and {with_interval(limit, times=True)} its limit."
    )


@figure("rank")
def spectrum_by_rank(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The eigenvalues of J fall into groups of 1, d and D − d − 1. As m grows they approach the limits, which
    lie above the paper's levels μ̃ in the first and third groups.
    """
    part = take(cube, "eigenvalue", ["m", "rank"], selectors)
    present = np.flatnonzero(part.eigenvalue.notnull().any(["m", "seed"]).values)
    if len(present) > MOST_RANKS:
        present = present[np.unique(np.geomspace(1, len(present), MOST_RANKS).round().astype(int)) - 1]
    part = part.isel(rank=present)
    for index, m in enumerate(spaced(part.m[::-1], 3)):
        band(ax, part["rank"], *estimate(part.eigenvalue.sel(m=m))[:3], named("m", m), **style(index))
    steps = {"drawstyle": "steps-mid", "linewidth": 1}
    band(ax, part["rank"], part.limit_eigenvalue, label="limit as m → ∞", color="black", **steps)
    band(ax, part["rank"], part.approx_eigenvalue, label="the paper's μ̃", color=GREY, linestyle="--", **steps)
    finish(ax, "Do the eigenvalues of J fall into the paper's groups?", part.eigenvalue, "rank", "eigenvalue")


@figure("m")
def eigenvalue_error_against_m(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The mean relative distance of each group's eigenvalues from their limit (solid) and from the paper's
    level (dotted). Where a dotted line flattens, the paper's level is not the limit.
    """
    part = _leading(take(cube, "eigenvalue", ["m", "rank"], selectors))
    to_limit, to_paper = (
        _group_means(abs(part.eigenvalue / level.where(level > 0) - 1), part.d)
        for level in (part.limit_eigenvalue, part.approx_eigenvalue)
    )
    for index, group in enumerate(GROUP_NAMES):
        distance = to_limit.sel(group=group).where(part.m < np.inf)
        curve(ax, distance, "m", with_slope(f"{group} group", fit_exponent(distance, "m")), **style(index))
        if group != "second":  # whose level is its limit
            curve(ax, to_paper.sel(group=group), "m", "from the paper's level", linestyle=":", **style(index))
    finish(ax, "How fast do the eigenvalues converge?", part.eigenvalue, "m", "relative distance")


REPORT = KindReport(
    claims=(groups, share),
    findings=each_of(_measured_share, _third_group),
    figures=(spectrum_by_rank, eigenvalue_error_against_m),
    shown=("leading_share",),
)
