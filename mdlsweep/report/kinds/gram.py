"""The report on the concentration of the Gram matrix G: Lemmas 1 to 3 and Assumption 1."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import show
from mdlsweep.analysis.exponent import fit_exponent
from mdlsweep.analysis.summary import estimate, estimate_of
from mdlsweep.report.figures.drawing import (
    GREY,
    band,
    curve,
    estimate_band,
    figure,
    finish,
    style,
    with_slope,
)
from mdlsweep.report.judging.claims import Source, claim
from mdlsweep.report.judging.verdicts import (
    Judgement,
    explained,
    probability_at_least,
)
from mdlsweep.report.kinds import KindReport, each_of
from mdlsweep.report.slices import NothingToShow, spaced, take
from mdlsweep.report.wording import counted, named, number, where, with_interval
from mdlsweep.theory import concentration

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _judge(cube: xr.Dataset, event: str, bound: str) -> list[Judgement]:
    judgements = probability_at_least(
        cube[f"{event}_probability"], cube.seeds_used, cube[bound].where(cube.m < np.inf)
    )
    excluded = {"d ≤ 4, which the paper excludes": cube.d <= 4} if "lemma" in event else {}
    return explained(judgements, {**excluded, "m = ∞, so that G = I": cube.m == np.inf})


SIDES = ("share of networks", "lower bound on the probability")


@claim("Lemma 1", "P(each inner product is within δ of its limit) ≥ 1 − CD′/(δ²m)", Source.PAPER, sides=SIDES)
def lemma_1(cube: xr.Dataset) -> list[Judgement]:
    """For the approximate eigenvectors of Theorem 3, before the paper refines them. D′ counts their pairs.
    The paper leaves C unnamed, and mdlsweep takes the least that its proof allows.
    """
    return _judge(cube, "lemma1", "lemma1_bound")


@claim("Lemma 2", "P(max |G − I| ≤ δ) ≥ 1 − C̄D̄/(δ²m)", Source.PAPER, sides=SIDES)
def lemma_2(cube: xr.Dataset) -> list[Judgement]:
    """G holds the inner products of the D = d(d + 3)/2 vectors that the code uses, and has D̄ = D(D + 1)/2
    distinct entries. C̄ is the least constant that the proof allows.
    """
    return _judge(cube, "lemma2", "lemma2_bound")


@claim(
    "Lemma 3", "P(ε₁ ≤ ε, tr J ≤ (1 + ε/D̄)d/2 and β ≤ 0.023 + ε/D̄) ≥ 1 − C̄D̄³/(ε²m)", Source.PAPER, sides=SIDES
)
def lemma_3(cube: xr.Dataset) -> list[Judgement]:
    """ε₁ = ‖G − I‖₂ is how far the code's vectors are from orthonormal, J is the second moment of the hidden
    layer, and β the share of tr J that the code leaves out. This is what makes Theorem 4 free of m.
    """
    return _judge(cube, "lemma3", "lemma3_bound")


@claim(
    "Assumption 1",
    "P(ε₁ ≤ ε) ≥ 1 − E‖G − I‖²/ε²",
    Source.PROJECT,
    sides=SIDES,
    title="A sharper bound for Assumption 1",
)
def assumption_1(cube: xr.Dataset) -> list[Judgement]:
    """Theorem 4 assumes that ε₁ = ‖G − I‖₂ is small. This bound is Markov's, on the Frobenius norm. The
    paper's own is Lemma 3.
    """
    return _judge(cube, "assumption1", "assumption1_bound_sharp")


#: Each event, with the lower bound on its probability.
EVENTS = {
    "Lemma 1": ("lemma1", "lemma1_bound"),
    "Lemma 2": ("lemma2", "lemma2_bound"),
    "Lemma 3": ("lemma3", "lemma3_bound"),
    "Assumption 1": ("assumption1", "assumption1_bound_sharp"),
}


def _enough_width(cube: xr.Dataset) -> str:
    part = take(cube, "assumption1_probability", ["m"], {})
    enough = np.flatnonzero((part.assumption1_probability >= 0.5).values & (part.m.values < np.inf))
    if not enough.size or part.d <= 4:
        raise NothingToShow("no width here is enough")
    point, d, epsilon = part.isel(m=enough[0]), int(part.d), float(part.epsilon)
    networks = int(point.seeds_used)
    return (
        f"At d = {d}, m = {show(point.m)}, {round(float(point.assumption1_probability) * networks):,} of "
        f"{counted(networks, 'network')} have ε₁ ≤ {show(epsilon)}. To promise half, Lemma 3 needs "
        f"m = {number(concentration.lemma3_width(d, epsilon, 0.5))}, "
        f"mdlsweep's sharper bound {number(concentration.assumption1_width_sharp(d, epsilon, 0.5))}."
    )


def _rate(cube: xr.Dataset) -> str:
    deviation = take(cube, "spectral_deviation", ["m"], {}).spectral_deviation
    if exponent := fit_exponent(deviation, "m"):
        return f"At {where(deviation)}, ε₁ goes as m to the power {exponent}."
    if (found := estimate(first := deviation.isel(m=0))).mean.isnull():
        raise NothingToShow("some seeds lack a value")
    return f"At {where(first)}, ε₁ averages {with_interval(found)}."


@figure("m")
def probability_against_m(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The share of seeds in which each event occurs, with 95% Clopper–Pearson intervals, and the lower bound
    on its probability (dashed), continued past the grid. The horizontal distance is the slack in width.
    """
    shown = take(cube, "lemma2_probability", ["m"], selectors)
    part = take(shown, "assumption1_probability", ["m"], {})
    part = part.isel(m=part.m.values < np.inf)  # at ∞ each event is certain
    d, finite = int(part.d), part.m.values
    if not finite.size:
        raise NothingToShow("there is no finite width")
    last = concentration.lemma3_width(d, float(part.epsilon), 0.98)
    widths = np.geomspace(finite[0], np.nanmax([last, 10.0 * finite[-1]]), 200).round()
    for index, (name, (event, bound)) in enumerate(EVENTS.items()):
        estimate_band(ax, part.m, estimate_of(part, f"{event}_probability"), name, **style(index))
        threshold = float(part.delta if "delta" in cube[bound].coords else part.epsilon)
        label = "its sharp bound" if bound.endswith("sharp") else "its bound"
        least = getattr(concentration, bound)(d, widths, threshold)
        band(ax, widths, least, label=label, linestyle="--", **style(index))
    ax.set_ylim(-0.03, 1.03)
    shown = part.spectral_deviation
    finish(ax, "How wide must the network be for G to concentrate?", shown, "m", "probability", log="x")


@figure("m")
def epsilon1_against_m(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The mean of ε₁ = ‖G − I‖₂ should fall like 1/√m. Theorem 4 applies to a network only if ε₁ < 1."""
    deviation = take(cube, "spectral_deviation", ["d", "m"], selectors).spectral_deviation
    for index, d in enumerate(spaced(deviation.d, 4)):
        one = take(deviation.to_dataset(), "spectral_deviation", ["m"], {"d": d}).spectral_deviation
        curve(
            ax,
            one.where(one.m < np.inf),
            "m",
            with_slope(named("d", d), fit_exponent(one, "m")),
            **style(index),
        )
    ax.axhline(1, color=GREY, linestyle="--", linewidth=1, label="ε₁ = 1")
    finish(ax, "How fast does G approach the identity?", deviation, "m", "ε₁ = ‖G − I‖₂")


REPORT = KindReport(
    claims=(lemma_1, lemma_2, lemma_3, assumption_1),
    findings=each_of(_enough_width, _rate),
    figures=(probability_against_m, epsilon1_against_m),
    shown=("spectral_deviation",),
)
