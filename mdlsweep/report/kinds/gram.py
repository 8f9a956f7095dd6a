"""The report on the concentration of the Gram matrix G: Lemmas 1 to 3 and Assumption 1."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import show
from mdlsweep.analysis.exponent import fit_exponent
from mdlsweep.report.figures.drawing import GREY, band, curve, figure, finish, number, style, with_slope
from mdlsweep.report.judging.verdicts import Claim, Judgement, probability_at_least
from mdlsweep.report.slices import NothingToShow, named, spaced, take
from mdlsweep.theory import concentration

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Each claim, with its event and the lower bound on that event's probability.
CLAIMS = (
    (Claim("Lemma 1", "P(unrefined vectors are δ-orthonormal) ≥ 1 − CD/(δ²m)"), "lemma1", "lemma1_bound"),
    (Claim("Lemma 2", "P(max |G − I| ≤ δ) ≥ 1 − C̄D̄/(δ²m)"), "lemma2", "lemma2_bound"),
    (Claim("Lemma 3", "P(ε₁ ≤ ε, and tr J and β are small) ≥ 1 − C̄D̄³/(ε²m)"), "lemma3", "lemma3_bound"),
    (
        Claim("Assumption 1", "P(ε₁ ≤ ε) ≥ 1 − E‖G − I‖²/ε², by the Frobenius norm"),
        "assumption1",
        "assumption1_bound_sharp",
    ),
)


def claims(cube: xr.Dataset) -> list[Judgement]:
    trials = cube.spectral_deviation.count("seed")
    return [
        judgement
        for claim, event, bound in CLAIMS
        for judgement in probability_at_least(claim, cube[f"{event}_probability"], trials, cube[bound])
    ]


def findings(cube: xr.Dataset) -> list[str]:
    try:
        part = take(cube, "assumption1_probability", ["m"], {})
    except NothingToShow:
        return []
    d, epsilon, widest = int(part.d), float(part.epsilon), part.spectral_deviation.isel(m=-1)
    found = []
    enough = part.m[part.assumption1_probability >= 0.5]
    if enough.size and d > 4:
        paper = number(concentration.lemma3_width(d, epsilon, 0.5), digits=2)
        sharp = number(concentration.assumption1_width_sharp(d, epsilon, 0.5), digits=2)
        found.append(
            f"At d = {d}, m = {show(enough[0])}, {float(part.assumption1_probability.sel(m=enough[0])):.1%} "
            f"of networks have ε₁ ≤ {show(epsilon)}. To promise 50%, Lemma 3 needs m = {paper}, "
            f"the sharp bound {sharp}."
        )
    if exponent := fit_exponent(part.spectral_deviation, "m"):
        found.append(f"At d = {d}, ε₁ goes as m to the power {exponent}.")
    elif widest.notnull().all():
        found.append(
            f"At d = {d}, m = {show(widest.m)}, ε₁ averages {number(float(widest.mean()), digits=2)}."
        )
    return found


@figure(along="m")
def probability_against_m(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The share of seeds in which each event occurs, with 95% Clopper–Pearson intervals, and the lower bound
    on its probability (dashed), continued past the grid. The horizontal distance is the slack in width.
    """
    shown = take(cube, "lemma2_probability", ["m"], selectors)
    part = take(shown, "assumption1_probability", ["m"], {})
    d, smallest = int(part.d), float(part.m[0])
    last = concentration.lemma3_width(d, float(part.epsilon), 0.98)
    widths = np.geomspace(smallest, np.nanmax([last, 10.0 * float(part.m[-1])]), 200).round()
    for index, (claim, event, bound) in enumerate(CLAIMS):
        seen, low, high = (part[f"{event}_probability{end}"] for end in ("", "_low", "_high"))
        band(ax, part.m, seen, low, high, claim.name, **style(index))
        threshold = float(part.delta if "delta" in cube[bound].coords else part.epsilon)
        label = "its sharp bound" if bound.endswith("sharp") else "its bound"
        least = getattr(concentration, bound)(d, widths, threshold)
        band(ax, widths, least, label=label, linestyle="--", **style(index))
    ax.set_ylim(-0.03, 1.03)
    finish(ax, "How wide must the network be for G to concentrate?", part, "m", "probability", log="x")


@figure(along="m")
def epsilon1_against_m(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The mean of ε₁ = ‖G − I‖₂ should fall like 1/√m. Theorem 4 applies to a network only if ε₁ < 1."""
    deviation = take(cube, "spectral_deviation", ["d", "m"], selectors).spectral_deviation
    for index, d in enumerate(spaced(deviation.d, 4)):
        label = with_slope(named("d", d), fit_exponent(deviation.sel(d=d), "m"))
        curve(ax, deviation.sel(d=d), "m", label, **style(index))
    ax.axhline(1, color=GREY, linestyle="--", linewidth=1, label="ε₁ = 1")
    finish(ax, "How fast does G approach the identity?", deviation, "m", "ε₁ = ‖G − I‖₂")


FIGURES = (probability_against_m, epsilon1_against_m)
