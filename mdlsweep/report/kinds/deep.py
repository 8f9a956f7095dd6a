"""The report on over-fitted deep networks and their confidence bound."""

from typing import TYPE_CHECKING, Any

import xarray as xr

from mdlsweep.report.figures.drawing import GREY, curve, figure, finish, number, style
from mdlsweep.report.judging.verdicts import Claim, Judgement
from mdlsweep.report.kinds.penalty import coverage_claim, informative
from mdlsweep.report.slices import counted, named, spaced, take

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PATH_NORM = Claim("Path-norm bound", "loss ≤ bound with probability at least 1 − δ, for any fitted network")
OBSERVABLE = Claim("Observable path-norm bound", "loss ≤ bound_observable with probability at least 1 − δ")


def claims(cube: xr.Dataset) -> list[Judgement]:
    return [
        *coverage_claim(PATH_NORM, cube, "coverage", "bound"),
        *coverage_claim(OBSERVABLE, cube, "coverage_observable", "bound_observable"),
    ]


def findings(cube: xr.Dataset) -> list[str]:
    cube = cube.isel(delta=-1)
    if not (networks := int(cube.loss.count())):
        return []
    vacuous = int((informative(cube, "bound") == 0).sum())
    slack = cube.bound / cube.loss.where(cube.loss > 0)
    least, median = (number(value, digits=2) for value in slack.quantile([0, 0.5]).values)
    return [
        f"At {named('delta', cube.delta)} the bound is vacuous for {vacuous:,} of "
        f"{counted(networks, 'network')}, and never under {least} times the loss.",
        f"At the median it is {median} times the loss.",
        f"{int((cube.likelihood_ratio < 0).sum()):,} of the networks over-fit, with a likelihood above the "
        f"truth's. On new inputs {int((cube.test_loss < cube.null_loss).sum()):,} beat predicting 0.",
    ]


@figure()
def deep_bound(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The confidence bound by the path norm, and the loss on the training inputs that it covers, for each
    depth. Above the dashed line a bound is vacuous: it does not show that the network beats predicting 0.
    """
    part = take(cube, "bound", ["n", "depth"], selectors)
    for index, depth in enumerate(spaced(part["depth"], 3)):
        label, one = named("depth", depth), part.sel(depth=depth)
        curve(ax, one.bound, "n", f"bound, {label}", **style(index))
        curve(ax, one.loss, "n", f"loss, {label}", linestyle=":", **style(index))
    curve(ax, part.null_loss, "n", "loss of predicting 0", color=GREY, linestyle="--")
    finish(ax, "Does the path norm explain an over-fitted network?", part.bound, "n", "nats per example")


@figure(along="n")
def deep_path_norm(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The path norm that training reaches. The bound falls with n only while this grows more slowly
    than √n. The target itself has path norm 4.
    """
    part = take(cube, "path_norm", ["n", "depth"], selectors)
    for index, depth in enumerate(spaced(part["depth"], 5)):
        curve(ax, part.path_norm.sel(depth=depth), "n", named("depth", depth), **style(index))
    finish(ax, "How large a path norm does over-fitting take?", part.path_norm, "n", "path norm")


FIGURES = (deep_bound, deep_path_norm)
