"""The report on over-fitted deep networks and their confidence bound."""

from typing import TYPE_CHECKING, Any

import xarray as xr

from mdlsweep.report.figures.drawing import (
    GREY,
    curve,
    figure,
    finish,
    style,
)
from mdlsweep.report.judging.claims import Source, claim
from mdlsweep.report.judging.verdicts import (
    Judgement,
)
from mdlsweep.report.kinds import KindReport
from mdlsweep.report.kinds.penalty import COVERED, coverage_at_least, informative
from mdlsweep.report.slices import spaced, take
from mdlsweep.report.wording import counted, named, ratio

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@claim("Path-norm bound", "P(loss ≤ bound) ≥ 1 − δ", Source.PROJECT, sides=COVERED)
def path_norm_bound(cube: xr.Dataset) -> list[Judgement]:
    """For any fitted deep network, completing the talk's argument. The loss is Bhattacharyya's on the
    training inputs, and the bound grows with the path norm: the sum over paths of the product of absolute
    weights. It counts as vacuous where, for most seeds, it is above the loss of predicting 0.
    """
    return coverage_at_least(cube, "coverage", "bound")


@claim("Observable path-norm bound", "P(loss ≤ bound_observable) ≥ 1 − δ", Source.PROJECT, sides=COVERED)
def observable_bound(cube: xr.Dataset) -> list[Judgement]:
    """The path-norm bound in a form that needs only the data and σ."""
    return coverage_at_least(cube, "coverage_observable", "bound_observable")


def findings(cube: xr.Dataset) -> list[str]:
    cube = cube.isel(delta=-1)
    if not (networks := int(cube.loss.count())):
        return []
    vacuous = int((informative(cube, "bound") == 0).sum())
    slack = cube.bound / cube.loss.where(cube.loss > 0)
    least, median = (ratio(value) for value in slack.quantile([0, 0.5]).values)
    return [
        f"At {named('delta', cube.delta)} the bound is vacuous for {vacuous:,} of "
        f"{counted(networks, 'network')}, and never under {least} times the loss.",
        f"At the median it is {median} times the loss.",
        f"{int((cube.likelihood_ratio < 0).sum()):,} of the networks over-fit, with a likelihood above the "
        f"truth's. On new inputs {int((cube.test_loss < cube.null_loss).sum()):,} beat predicting 0.",
    ]


@figure("n", "depth")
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


@figure("n")
def deep_path_norm(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The path norm that training reaches. The bound falls with n only while this grows more slowly
    than √n. The target itself has path norm 4.
    """
    part = take(cube, "path_norm", ["n", "depth"], selectors)
    for index, depth in enumerate(spaced(part["depth"], 5)):
        curve(ax, part.path_norm.sel(depth=depth), "n", named("depth", depth), **style(index))
    finish(ax, "How large a path norm does over-fitting take?", part.path_norm, "n", "path norm")


REPORT = KindReport(
    claims=(path_norm_bound, observable_bound),
    findings=findings,
    figures=(deep_bound, deep_path_norm),
    shown=("loss", "bound", "null_loss"),
)
