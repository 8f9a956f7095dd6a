"""The report on the spectrum of J: its three leading groups, and their share of the trace."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.exponent import fit_exponent
from mdlsweep.report.figures.drawing import GREY, band, curve, estimate, figure, finish, style, with_slope
from mdlsweep.report.judging.verdicts import Claim, Judgement, always_at_most, mean_within
from mdlsweep.report.slices import NothingToShow, named, spaced, take, where
from mdlsweep.theory.spectrum import APPROX_SHARE, directions, limit_share

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARGIN = 1.15
#: The paper's results are for m ≫ d. They are judged from this many hidden units for each leading direction.
UNITS_PER_DIRECTION = 10
WIDE = f"m ≥ {UNITS_PER_DIRECTION}D"
MOST_RANKS = 2000
GROUP_NAMES = ("first", "second", "third")

GROUPS = Claim(
    "Eigenvalue groups",
    f"each group's mean is within a factor {MARGIN} of μ̃, eq. (12), for d > 4 and {WIDE}",
)
SHARE = Claim("97.7% share", "the D leading eigenvalues hold at least (3 + π)/2π of tr J")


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


def claims(cube: xr.Dataset) -> list[Judgement]:
    cube = _leading(cube)
    covered = (cube.d > 4) & is_wide(cube)
    measured = _group_means(cube.eigenvalue, cube.d).where(covered)
    error = cube.eigenvalue_error.sum("rank") / cube["trace"]
    return [
        *mean_within(GROUPS, measured, _group_means(cube.approx_eigenvalue, cube.d), MARGIN),
        *always_at_most(SHARE, APPROX_SHARE, cube.leading_share, tolerance=error),
    ]


def findings(cube: xr.Dataset) -> list[str]:
    try:
        point = _leading(take(cube, "leading_share", [], {}))
    except NothingToShow:
        return []
    share = float(point.leading_share.values.mean())
    if np.isnan(share):
        return []
    found = [
        f"At {where(point)} the top {directions(int(point.d))} eigenvalues hold {share:.2%} of the trace "
        f"(the paper: {APPROX_SHARE:.2%}; the limit in m: {limit_share(int(point.d)):.2%})."
    ]
    third = _group_means(point.eigenvalue, point.d).isel(group=-1).values.mean()
    if np.isfinite(third):
        paper, limit = (
            third / float(_group_means(level, point.d)[-1]) - 1
            for level in (point.approx_eigenvalue, point.limit_eigenvalue)
        )
        text = (
            f"There the third group is {paper:+.1%} from the paper's level and {limit:+.1%} from its limit."
        )
        found.append(text.replace("-", "−"))
    return found


@figure(along="rank")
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
        band(ax, part["rank"], *estimate(part.eigenvalue.sel(m=m)), named("m", m), **style(index))
    steps = {"drawstyle": "steps-mid", "linewidth": 1}
    band(ax, part["rank"], part.limit_eigenvalue, label="limit as m → ∞", color="black", **steps)
    band(ax, part["rank"], part.approx_eigenvalue, label="the paper's μ̃", color=GREY, linestyle="--", **steps)
    finish(ax, "Do the eigenvalues of J fall into the paper's groups?", part.eigenvalue, "rank", "eigenvalue")


@figure(along="m")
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
        distance = to_limit.sel(group=group)
        curve(ax, distance, "m", with_slope(f"{group} group", fit_exponent(distance, "m")), **style(index))
        if group != "second":  # whose level is its limit
            curve(ax, to_paper.sel(group=group), "m", "from the paper's level", linestyle=":", **style(index))
    finish(ax, "How fast do the eigenvalues converge?", part.eigenvalue, "m", "relative distance")


FIGURES = (spectrum_by_rank, eigenvalue_error_against_m)
