"""The report on other features: does independence of the width survive?"""

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import DRAWS
from mdlsweep.analysis.summary import estimate, seed_means
from mdlsweep.report.figures.drawing import COLOURS, curve, figure, finish, style
from mdlsweep.report.judging.claims import Source, claim
from mdlsweep.report.judging.verdicts import Judgement, explained, mean_within
from mdlsweep.report.kinds import KindReport, each_of, regression
from mdlsweep.report.kinds.regression import against_widest, part_of
from mdlsweep.report.kinds.risk.scaling import FADING_TARGETS, MARGIN, judge_growth, outside_widths, without
from mdlsweep.report.kinds.spectrum import WIDE
from mdlsweep.report.slices import NothingToShow, briefly, take
from mdlsweep.report.wording import counted, named, ratio, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEATURES = ("activation", "bias", "inputs")


@claim(
    "Independence of m (other features, bound)",
    f"E bound at the largest m ≤ {MARGIN} × E bound at any {WIDE}",
    Source.PROJECT,
    sides=("bound at the largest m", f"{MARGIN} × the bound at this m"),
    title="With other features, the bound does not grow with m",
    along="m",
)
def bound_does_not_grow(cube: xr.Dataset) -> list[Judgement]:
    """The paper says this of ReLU units with normal inputs and no bias. Here it is asked of Corollary 1's
    bound for the study's own features, with a fixed number of coded directions. D = d(d + 3)/2.
    """
    return judge_growth(part_of(cube, estimator=["mdl"]), {})


@claim(
    "Independence of m (other features, risk)",
    f"1/{MARGIN} ≤ E risk at any {WIDE} ÷ E risk at the largest m ≤ {MARGIN}",
    Source.PROJECT,
    sides=("risk", f"risk at the largest m, ×/÷ {MARGIN}"),
    title="With other features, the risk barely depends on m",
    along="m",
)
def risk_stays(cube: xr.Dataset) -> list[Judgement]:
    """For the built-in codes, and targets whose own size does not change with m. Every width of a seed has
    the same population and training rows, so the comparison is paired.
    """
    codes = part_of(cube, estimator=["mdl", "mdl_odd", "mdl_gaussian"])
    narrower, widest = against_widest(codes, "risk")
    outside = outside_widths(codes) | {"the target's size changes with m": codes.target.isin(FADING_TARGETS)}
    return explained(mean_within(without(narrower, outside), widest, MARGIN), outside)


def _lines(part: xr.Dataset, ax: "Axes", name: str, along: str, *axes: str) -> None:
    """A curve for each combination of the labels on these axes."""
    points = itertools.product(*(part[axis].values.tolist() for axis in axes))
    for index, labels in enumerate(itertools.islice(points, len(COLOURS))):
        point = dict(zip(axes, labels, strict=True))
        curve(
            ax,
            part[name].sel(point),
            along,
            ", ".join(itertools.starmap(named, point.items())),
            **style(index),
        )


@figure("m")
def risk_by_activation(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """A level curve is a risk that does not depend on the width. The curves differ in height because the same
    output layer v* makes a different true function with each activation.
    """
    part = take(cube, "risk", ["activation", "m"], selectors)
    _lines(part, ax, "risk", "m", "activation")
    finish(ax, "Does the risk depend on m with other activations?", part.risk, "m", "risk, nats per example")


@figure("m")
def risk_by_inputs_and_bias(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """One activation, with each law of the inputs and each standard deviation of the biases."""
    part = take(cube, "risk", ["inputs", "bias", "m"], selectors)
    if part.inputs.size == part.bias.size == 1:
        raise NothingToShow("there is one law of inputs and one bias")
    _lines(part, ax, "risk", "m", "inputs", "bias")
    finish(
        ax, "Does the risk depend on m with other inputs or a bias?", part.risk, "m", "risk, nats per example"
    )


@figure("m")
def beta_by_activation(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """β_D is the share of tr J outside the D coded directions, for which Corollary 1 pays 2β_D tr J/σ² at
    every n. The bound is independent of the width only if β_D levels off.
    """
    part = take(cube, "beta", ["activation", "m"], selectors)
    _lines(part, ax, "beta", "m", "activation")
    finish(ax, "How much of the spectrum does the code leave out?", part.beta, "m", "β_D")


def _largest_move(cube: xr.Dataset) -> str:
    """The features and width, on the default slice, whose risk is furthest from that at the largest m."""
    part = take(cube, "risk", [*FEATURES, "m"], {})
    narrower, widest = map(seed_means, against_widest(part, "risk"))
    logs = xr.apply_ufunc(np.log, (narrower / widest).where(narrower * widest > 0)).rename("risk")
    moves = abs(estimate(logs).mean)
    if moves.isnull().all():
        raise NothingToShow("no two widths have a risk")
    worst = logs.isel(moves.argmax(...))
    found = estimate(worst).exponential()
    kinds = counted(int(np.prod([part.sizes[axis] for axis in FEATURES])), "combination")
    return (
        f"Over {kinds} of activation, bias and inputs, the risk is furthest from that at the largest m with "
        f"{briefly(worst)}: {with_interval(found, times=True)}, as a geometric mean over seeds."
    )


def _slack(cube: xr.Dataset) -> str:
    """How far the paper's bound is from the risk, at the widest network."""
    part = take(cube, "bound", FEATURES, {})
    means = estimate(part.bound).mean / estimate(part.risk).mean
    slack = xr.DataArray(means, part.risk.isel(dict.fromkeys(DRAWS, 0), drop=True).coords)
    if slack.count() < 2:
        raise NothingToShow("the headline has the only slack")
    least, most = (slack.isel(place(...)) for place in (slack.argmin, slack.argmax))
    ends = [
        f"{ratio(float(end))}× ({', '.join(named(axis, end[axis].item()) for axis in FEATURES)})"
        for end in (least, most)
    ]
    return f"At {briefly(slack)}, the paper's bound is from {ends[0]} to {ends[1]} the mean risk."


REPORT = KindReport(
    claims=(*regression.CLAIMS, bound_does_not_grow, risk_stays),
    findings=each_of(_largest_move, regression.headline, _slack, regression.against_zero),
    figures=(
        risk_by_activation,
        risk_by_inputs_and_bias,
        beta_by_activation,
        regression.risk_chain,
        regression.bound_terms,
    ),
    shown=("risk", "bound", "bound_sharp", "null_risk"),
)
