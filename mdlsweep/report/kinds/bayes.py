"""The report on Bayes prediction: its resolvability bounds, and how it compares with MDL."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import as_dataset, with_all_axes
from mdlsweep.analysis.summary import estimate
from mdlsweep.report.figures.drawing import (
    curve,
    figure,
    finish,
    style,
)
from mdlsweep.report.judging.claims import Source, claim
from mdlsweep.report.judging.verdicts import (
    Judgement,
    always_at_most,
    mean_at_most,
)
from mdlsweep.report.kinds import KindReport, each_of
from mdlsweep.report.slices import NothingToShow, briefly, take
from mdlsweep.report.wording import named, number, ratio, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PRIOR = "risk of the prior's predictive"


@claim(
    "Time-averaged estimator",
    "averaged_kl ≤ time_average_kl",
    Source.TALK,
    sides=("risk of the averaged density", "average of the risks"),
)
def convexity(cube: xr.Dataset) -> list[Judgement]:
    """In every run, the average of the Bayes predictive densities after 0 to n examples has no more
    Kullback–Leibler risk than they have on average.
    """
    return always_at_most(cube.averaged_kl, cube.time_average_kl, tolerance=1e-14)


@claim(
    "Bayes resolvability",
    "E time_average_risk ≤ bound_gaussian",
    Source.PROJECT,
    sides=("time-average risk", "bound by the best Gaussian", PRIOR),
)
def by_gaussian(cube: xr.Dataset) -> list[Judgement]:
    """The mean risk of the predictives after 0 to n examples is at most the mean divergence of any
    distribution of weights from the truth, plus its divergence from the prior over n + 1. This takes the
    best.
    """
    return mean_at_most(cube.time_average_risk, cube.bound_gaussian, vacuous_above=cube.prior_kl)


@claim(
    "Bayes resolvability, by a box",
    "E time_average_risk ≤ bound_box",
    Source.TALK,
    sides=("time-average risk", "bound by the best box", PRIOR),
)
def by_box(cube: xr.Dataset) -> list[Judgement]:
    """The mean risk of the predictives after 0 to n examples is bounded through a box of weights around the
    truth: by their divergence from it, plus the log of one over the box's prior mass, over n + 1.
    """
    return mean_at_most(cube.time_average_risk, cube.bound_box, vacuous_above=cube.prior_kl)


@claim(
    "Order of the Bayes bounds",
    "bound_gaussian ≤ bound_box",
    Source.PROJECT,
    sides=("bound by the best Gaussian", "bound by the best box"),
)
def order(cube: xr.Dataset) -> list[Judgement]:
    """The best distribution of weights does at least as well as the prior on the best box."""
    return always_at_most(cube.bound_gaussian, cube.bound_box)


def beside(cube: xr.Dataset, cubes: Iterable[xr.Dataset]) -> xr.Dataset:
    """`cube` with `mdl_kl`: the paper's estimator on the same data, at the α nearest 2.

    It comes from the `risk` cube that shares most cells with this one, if any does.
    """
    found = []
    for other in cubes:
        if other.attrs.get("kind") != "risk":
            continue
        kl = with_all_axes(other.kl)
        kl = kl.isel(estimator=(kl.estimator == "mdl").values, replicate=(kl.replicate == 0).values)
        if kl.size and {*kl.dims} - {"estimator", "replicate", "alpha"} <= {*with_all_axes(cube.kl).dims}:
            kl = kl.squeeze(["estimator", "replicate"], drop=True).sel(alpha=2, method="nearest")
            shared = {dim: cube[dim].values.reshape(-1) for dim in kl.dims}
            matched = kl.reset_coords(drop=True).reindex(shared).sel({dim: cube[dim] for dim in kl.dims})
            found.append(matched.where(cube.kl.notnull()).assign_attrs(alpha=kl.alpha.item()).compute())
    best = max(found, key=lambda kl: int(kl.count()), default=None)
    return cube if best is None else cube.assign(mdl_kl=best)


def _risks(cube: xr.Dataset) -> str:
    point = take(cube, "kl", [], {})
    if (kl := estimate(point.kl)).mean.isnull():
        raise NothingToShow("some seeds lack a value")
    average = with_interval(estimate(point.time_average_risk))
    text = f"At {briefly(point)}, the predictive's KL risk is {with_interval(kl)}"
    return f"{text}, and its average over time {average}."


def _bounds(cube: xr.Dataset) -> str:
    point = take(cube, "kl", [], {})
    box, gaussian = (float(estimate(point[name]).mean) for name in ("bound_box", "bound_gaussian"))
    if np.isnan(box + gaussian):
        raise NothingToShow("some seeds lack a value")
    return f"The talk bounds that average by {number(box)}, and the best Gaussian by {number(gaussian)}."


def _beside_mdl(cube: xr.Dataset) -> str:
    pair = take(cube, "mdl_kl", [], {})
    times = pair.mdl_kl.mean() / pair.kl.where(pair.mdl_kl.notnull()).mean()
    return (
        f"On the same data, MDL with {named('alpha', cube.mdl_kl.alpha)} has {ratio(times.item(), 3)} times "
        f"the predictive's KL at {briefly(pair)}; over the grid it has the lower KL in "
        f"{int((cube.mdl_kl < cube.kl).sum()):,} of {int(cube.mdl_kl.count()):,} cells."
    )


@figure("n")
def bayes_chain(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """In expectation, the time-averaged estimator's risk ≤ the time-average risk ≤ both bounds. The last
    predictive is not covered by the theorem; the average pays for the early steps.
    """
    part = take(cube, "kl", ["n"], selectors)
    for name, label, index in [
        ("bound_box", "the talk's bound, by a box", 1),
        ("bound_gaussian", "bound by the best Gaussian", 4),
        ("time_average_risk", "time-average risk", 2),
        ("averaged_kl", "time-averaged estimator", 3),
        ("kl", "last predictive", 0),
    ]:
        curve(ax, part[name], "n", label, **style(index))
    finish(ax, "How close is Bayes to its resolvability bounds?", part.kl, "n", "KL risk (nats)")


@figure()
def bayes_beside_mdl(cube: xr.Dataset, ax: "Axes", risk: Any = None, **selectors: Any) -> None:
    """Bayes and the paper's MDL estimator on the same networks, targets and training data. MDL and the
    posterior mean each give one function; the predictive also widens its variance where it is unsure.
    """
    if risk is not None:
        cube = beside(cube, [as_dataset(risk)])
    if "mdl_kl" not in cube:
        raise NothingToShow("pass risk=, a `risk` cube with the estimator mdl and replicate 0")
    part = take(cube, "mdl_kl", ["n"], selectors)
    part = part.isel(seed=part.mdl_kl.notnull().any("n").values, n=part.mdl_kl.notnull().any("seed").values)
    curve(ax, part.mdl_kl, "n", f"MDL, {named('alpha', cube.mdl_kl.alpha)}", **style(1))
    curve(ax, part.kl, "n", "Bayes predictive", **style(0))
    curve(ax, part.kl_of_mean, "n", "posterior mean", linestyle=":", **style(5))
    curve(ax, part.averaged_kl, "n", "time-averaged estimator", **style(3))
    finish(ax, "Is MDL as accurate as Bayes?", part.kl, "n", "KL risk (nats)")


REPORT = KindReport(
    claims=(convexity, by_gaussian, by_box, order),
    findings=each_of(_risks, _bounds, _beside_mdl),
    figures=(bayes_chain, bayes_beside_mdl),
    shown=("kl", "time_average_risk", "bound_box"),
    beside=beside,
)
