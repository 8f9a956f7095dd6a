"""The report on penalised likelihood. Only risk-valid penalties get verdicts; the others are measured."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.report.figures.drawing import GREY, band, curve, figure, finish, number, style
from mdlsweep.report.judging.verdicts import Claim, Judgement, Verdict, mean_at_most, probability_at_least
from mdlsweep.report.slices import NothingToShow, briefly, named, take

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RISK_VALID = ["l1", "ridge"]
NAMES = {"l1": "ℓ₁", "ridge": "ridge", "ridge_code": "ridge as a code", "bic": "BIC", "fisher": "Fisher"}

_LEVEL = "with probability at least 1 − δ, for ℓ₁ and ridge"
VALIDITY = Claim("Risk validity", "E least_discrepancy ≥ 0, for ℓ₁ and ridge")
RISK = Claim("Risk by resolvability", "E loss ≤ E resolvability, for ℓ₁ and ridge")
UNIFORM = Claim("Confidence, every estimate", f"least_discrepancy ≥ −2 log(1/δ) {_LEVEL}")
CONFIDENCE = {
    "": Claim("Confidence, minimiser", f"loss ≤ bound {_LEVEL}"),
    "_overfit": Claim("Confidence, over-fit", f"loss_overfit ≤ bound_overfit {_LEVEL}"),
    "_observable": Claim("Confidence, observable", f"loss ≤ bound_observable {_LEVEL}"),
}


def informative(cube: xr.Dataset, bound: str) -> xr.DataArray:
    """1 where a bound shows that its estimate is no worse than predicting 0, 0 where not, and else NaN."""
    return (cube[bound] <= cube.null_loss).where(cube[bound].notnull())


def coverage_claim(claim: Claim, cube: xr.Dataset, coverage: str, bound: str) -> list[Judgement]:
    """The bound holds with probability 1 − δ. Unless violated, it is vacuous if it is so for most seeds."""
    (judgement,) = probability_at_least(claim, cube[coverage], cube.seeds_used, 1 - cube.delta)
    share = informative(cube, bound)
    vacuous = (2 * share.sum("seed") < share.count("seed")) & (judgement.verdict != Verdict.VIOLATED)
    return [replace(judgement, verdict=judgement.verdict.where(~vacuous, Verdict.VACUOUS.value))]


def claims(cube: xr.Dataset) -> list[Judgement]:
    cube = cube.isel(penalty=cube.penalty.isin(RISK_VALID).values)
    resolvability = cube.resolvability + cube.duality_gap / cube.n
    found = [
        *mean_at_most(VALIDITY, 0.0, cube.least_discrepancy, ratio=False),
        *mean_at_most(RISK, cube.loss, resolvability, vacuous_above=cube.null_loss),
        *probability_at_least(UNIFORM, cube.coverage_uniform, cube.seeds_used, 1 - cube.delta),
    ]
    for suffix, claim in CONFIDENCE.items():
        found += coverage_claim(claim, cube, f"coverage{suffix}", f"bound{suffix}")
    return found


def _listed(values: xr.DataArray, text: Any) -> str:
    pairs = zip(values.penalty.values, values.values, strict=True)
    return ", ".join(f"{text(value)} ({NAMES[name]})" for name, value in pairs if np.isfinite(value))


def findings(cube: xr.Dataset) -> list[str]:
    try:
        kl = take(cube, "kl", ["penalty"], {}).kl.mean("seed")
    except NothingToShow:
        return []
    found = [f"At {briefly(kl)}, mean KL is {_listed(kl, lambda value: number(value, digits=2))}."]
    loosest, valid = cube.isel(delta=-1), cube.penalty.isin(RISK_VALID).values
    at = named("delta", loosest.delta)
    if loosest.loss.isel(penalty=valid).count():
        best, observable, overfit = (
            informative(loosest.isel(penalty=valid), bound).mean().item()
            for bound in ("bound", "bound_observable", "bound_overfit")
        )
        found.append(
            f"For the risk-valid penalties at {at}, the confidence bound is below the loss of predicting 0 "
            f"in {best:.0%} of cells, its observable form in {observable:.0%}, and the bound on least "
            f"squares in {overfit:.0%}; elsewhere they are vacuous."
        )
    others = loosest.coverage_uniform.isel(penalty=~valid)
    if others.count():
        least = others.min([dim for dim in others.dims if dim != "penalty"])
        found.append(
            f"No theorem covers the other penalties, so they have no verdict. At {at}, their lowest measured "
            f"coverage of every estimate at once is {_listed(least, '{:.0%}'.format)}."
        )
    return found


def _each(part: xr.Dataset) -> list[tuple[xr.Dataset, str, dict[str, Any]]]:
    """Each penalty's slice, label and style."""
    present = part.penalty.values.tolist()
    return [
        (part.sel(penalty=name), NAMES[name], style(i)) for i, name in enumerate(NAMES) if name in present
    ]


def _null(ax: "Axes", part: xr.Dataset) -> None:
    curve(ax, part.null_loss, "n", "predicting 0", color=GREY, linestyle="--")


@figure()
def penalty_risk(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """Each penalty's loss (solid) and its index of resolvability (dotted, where it is positive). The index
    is a proven bound on the mean loss for ℓ₁ and ridge only.
    """
    part = take(cube, "loss", ["n", "penalty"], selectors)
    for one, label, line in _each(part):
        curve(ax, one.loss, "n", label, **line)
        index = one.resolvability.where(one.resolvability.mean("seed") > 0)
        curve(ax, index, "n", None, color=line["color"], linestyle=":")
    ax.plot([], [], color="black", linestyle=":", label="index of resolvability")
    _null(ax, part)
    finish(ax, "Does the index of resolvability control the loss?", part.loss, "n", "nats per example")


@figure()
def penalty_bounds(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The confidence bounds of one penalty, and the losses that they cover. The observable bound pays about
    1/√n for not knowing the size of the noise. Above the dashed line a bound is vacuous.
    """
    valid = [name for name in cube.penalty.values.reshape(-1).tolist() if name in RISK_VALID]
    if not valid and "penalty" not in selectors:
        raise NothingToShow("no penalty here is risk valid; name one with penalty=")
    part = take(cube, "bound", ["n"], {"penalty": valid[0] if valid else None} | selectors)
    for name, label, line in [
        ("bound_overfit", "bound on least squares", style(1)),
        ("loss_overfit", "loss of least squares", style(1) | {"linestyle": ":"}),
        ("bound_observable", "observable bound on the minimiser", style(2)),
        ("bound", "bound on the minimiser", style(0)),
        ("loss", "loss of the minimiser", style(0) | {"linestyle": ":"}),
    ]:
        curve(ax, part[name], "n", label, **line)
    _null(ax, part)
    finish(ax, "How tight are the confidence bounds?", part.bound, "n", "nats per example")


@figure()
def penalty_coverage(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The share of seeds in which the confidence bound holds for every estimate at once, with 95%
    Clopper–Pearson intervals. Only ℓ₁ and ridge are proved to stay above the dashed line.
    """
    part = take(cube, "coverage_uniform", ["n", "penalty"], selectors)
    for place, (one, label, line) in enumerate(_each(part)):
        share, low, high = (one[f"coverage_uniform{suffix}"] for suffix in ("", "_low", "_high"))
        band(ax, one.n * 1.06 ** (place - (part.sizes["penalty"] - 1) / 2), share, low, high, label, **line)
    ax.axhline(1 - part.delta.item(), color=GREY, linestyle="--", label="1 − δ")
    shown = part.coverage_uniform.expand_dims(seed=part.seed)
    finish(ax, "How often does the confidence bound hold?", shown, "n", "coverage", log="x")


FIGURES = (penalty_risk, penalty_bounds, penalty_coverage)
