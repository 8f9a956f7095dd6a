"""Comparing the estimators of a `risk` cube, paired by seed: all saw the same networks and data."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.summary import Estimate, difference, estimate
from mdlsweep.report.figures.drawing import (
    GREY,
    curve,
    estimate_band,
    figure,
    finish,
    style,
)
from mdlsweep.report.kinds.regression import mark
from mdlsweep.report.slices import NothingToShow, briefly, take
from mdlsweep.report.wording import number, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The codes, then the baselines. The first that a cube has is what the others are compared with.
ORDER = (
    "mdl",
    "mdl_exact",
    "mdl_odd",
    "mdl_degree4",
    "mdl_gaussian",
    "least_squares",
    "ridge",
    "gradient_descent",
    "min_norm",
)
#: The harmonic degree of each group of eigenvalues.
DEGREES = (0, 1, 2, 4)


def _compared(
    cube: xr.Dataset, keep: list[str], selectors: Mapping[str, Any]
) -> tuple[xr.Dataset, list[str]]:
    """A slice, and the estimators that have values in it."""
    if cube.estimator.size < 2:
        raise NothingToShow("there is only one estimator to compare")
    part = take(cube, "kl", ["estimator", *keep], selectors)
    names = [name for name in part.estimator.values if part.kl.sel(estimator=name).count()]
    if len(names) < 2:
        raise NothingToShow("there is only one estimator to compare")
    return part, sorted(names, key=[*ORDER, *names].index)


def _look(name: str, names: list[str]) -> dict[str, Any]:
    """A built-in estimator looks the same in every figure. Codes are solid lines."""
    index = [*ORDER, *(other for other in names if other not in ORDER)].index(name)
    line = {"linestyle": "-" if name in ORDER[:5] else "--" if index < len(ORDER) else ":"}
    return style(index) | line


def _ratio(kl: xr.DataArray, name: str, reference: str) -> Estimate:
    """The geometric mean over seeds of the ratio of two estimators' kl, and its 95% interval."""
    logarithm = xr.apply_ufunc(np.log, kl.where(kl > 0))
    return estimate(difference(logarithm, "estimator", name, reference)).exponential()


@figure("estimator")
def kl_by_estimator(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The mean KL divergence of each estimator: the codes are solid lines, and the others broken.
    Every estimator is given the same networks and the same data.
    """
    part, names = _compared(cube, ["n"], selectors)
    for name in names:
        curve(ax, part.kl.sel(estimator=name), "n", name, **_look(name, names))
    for name in names:
        mark(ax, part.sel(estimator=name), "kl", "n")
    finish(ax, "Which estimator is closest to the truth?", part.kl, "n", "KL divergence (nats)")


@figure("estimator")
def kl_ratio_by_estimator(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """Each estimator's KL divergence over that of the reference on the same network and data: the geometric
    mean over seeds, with its 95% interval. Below 1 is better than the reference.
    """
    part, (reference, *others) = _compared(cube, ["n"], selectors)
    ax.axhline(1, color=GREY, linewidth=1)
    for name in others:
        estimate_band(ax, part.n, _ratio(part.kl, name, reference), name, **_look(name, [reference, *others]))
    finish(ax, f"Does any estimator beat {reference}?", part.kl, "n", f"KL ÷ KL of {reference}")


def _degree4(cube: xr.Dataset, keep: list[str], selectors: Mapping[str, Any]) -> tuple[xr.Dataset, str]:
    """The slice in which a larger D has the most to gain, and the smaller code to compare with."""
    names = np.atleast_1d(cube.estimator.values).tolist()
    smaller = [name for name in ("mdl_exact", "mdl") if name in names]
    if "mdl_degree4" not in names or not smaller:
        raise NothingToShow("this needs the estimator mdl_degree4, and mdl_exact or mdl")
    favourable: dict[str, Any] = {"sigma": float(cube.sigma.min())}
    if "tail" in np.atleast_1d(cube.target.values).tolist():
        favourable["target"] = "tail"
    wanted = {**favourable, **selectors, "estimator": ["mdl_degree4", smaller[0]]}
    return _compared(cube, keep, wanted)[0], smaller[0]


@figure("estimator")
def degree4_gain(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """§IV-E asks what a larger D buys. Coding the fourth group of eigenvalues too lowers the floor that the
    dropped directions set (kl_dropped), and lengthens the code. The slice is the most favourable to it:
    the least noise, and the target of degree 4 if the study has it.
    """
    part, smaller = _degree4(cube, ["n"], selectors)
    for name in (smaller, "mdl_degree4"):
        one, look = part.sel(estimator=name), _look(name, [])
        plain = {"color": look["color"], "marker": ""}
        curve(ax, one.bound, "n", f"{name}: bound", **plain, linestyle="--")
        curve(ax, one.kl, "n", f"{name}: KL", **look)
        if (one.kl_dropped > 1e-12).any():
            curve(ax, one.kl_dropped.broadcast_like(one.n), "n", f"{name}: floor", **plain, linestyle=":")
    for name in (smaller, "mdl_degree4"):
        mark(ax, part.sel(estimator=name), "kl", "n")
    finish(ax, "What does coding degree 4 buy?", part.kl, "n", "nats per example")


@figure("checkpoint")
def gradient_descent_progress(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """§IV-E's remark. Gradient descent learns the groups of eigenvalues in turn, from the largest. Stopped
    early, it resembles MDL if it has learnt degrees 0, 1 and 2, which the code keeps, and little of degree 4,
    which the code drops.
    """
    part = take(cube, "training_time", ["checkpoint"], selectors)
    time = estimate(part.training_time).mean.values
    for index, degree in enumerate(DEGREES):
        label = f"degree {degree} ({'coded' if degree < 4 else 'dropped'})"
        estimate_band(ax, time, estimate(part[f"progress_degree{degree}"]), label, **style(index))
    ax.axvline(1, color=GREY, linestyle="--", linewidth=1, label="early stop")
    title = "Does gradient descent learn the coded directions first?"
    finish(ax, title, part.training_time, "training time ÷ stopping time", "share learnt", log="x")


FIGURES = (kl_by_estimator, kl_ratio_by_estimator, degree4_gain, gradient_descent_progress)


def _ranking(cube: xr.Dataset) -> str:
    """The other estimators' ratios to the reference, from best to worst."""
    part, (reference, *others) = _compared(cube, [], {})
    ratios = {name: found for name in others if (found := _ratio(part.kl, name, reference)).mean.notnull()}
    if not ratios:
        raise NothingToShow("no two estimators have values for every seed")
    order = sorted(ratios, key=lambda name: float(ratios[name].mean))
    listed = ", ".join(f"{name} {with_interval(ratios[name], times=True)}" for name in order)
    return f"KL relative to {reference} at {briefly(part.kl)}, paired by seed: {listed}."


def _gain(cube: xr.Dataset) -> str:
    part, smaller = _degree4(cube, [], {})
    if (gain := _ratio(part.kl, "mdl_degree4", smaller)).mean.isnull():
        raise NothingToShow("some seeds lack a value")
    times = with_interval(gain, times=True)
    text = f"With most to gain ({briefly(part.kl)}), mdl_degree4 has {times} the KL of {smaller}"
    bounds = [float(estimate(part.bound.sel(estimator=name)).mean) for name in ("mdl_degree4", smaller)]
    if np.isfinite(bounds).all():
        text += f", and a bound of {number(bounds[0])} against {number(bounds[1])}"
    return text + "."


def _early_stop(cube: xr.Dataset) -> str:
    part = take(cube, "training_time", ["checkpoint"], {})
    stop = part.isel(
        checkpoint=int(np.argmin(abs(part.training_time.mean(["seed", "replicate"]).values - 1)))
    )
    shares = {degree: float(estimate(stop[f"progress_degree{degree}"]).mean) for degree in DEGREES}
    if np.isnan(list(shares.values())).any():
        raise NothingToShow("some seeds lack a value")
    return (
        f"At its early stop with {briefly(part.training_time)}, gradient descent has learnt "
        f"{shares[2]:.0%} of degree 2, the last that MDL codes, and {shares[4]:.0%} of degree 4, "
        "which MDL drops."
    )


FINDINGS = (_ranking, _gain, _early_stop)
