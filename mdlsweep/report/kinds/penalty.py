"""The report on penalised likelihood. Only risk-valid penalties get verdicts; the others are measured."""

from typing import TYPE_CHECKING, Any

import xarray as xr

from mdlsweep.analysis.summary import estimate
from mdlsweep.report.figures.drawing import (
    GREY,
    band,
    curve,
    estimate_band,
    figure,
    finish,
    style,
)
from mdlsweep.report.judging.claims import Source, claim
from mdlsweep.report.judging.verdicts import (
    Judgement,
    explained,
    mean_at_most,
    probability_at_least,
)
from mdlsweep.report.kinds import KindReport, each_of
from mdlsweep.report.slices import NothingToShow, briefly, take
from mdlsweep.report.wording import counted, named, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RISK_VALID = ["l1", "ridge"]
NAMES = {"l1": "ℓ₁", "ridge": "ridge", "ridge_code": "ridge as a code", "bic": "BIC", "fisher": "Fisher"}

FEW = 10
RARE = (
    "nearly every seed's estimate is 0, so rare seeds carry the mean loss and its interval cannot be trusted"
)
COVERED = ("share of seeds covered", "1 − δ")


def informative(cube: xr.Dataset, bound: str) -> xr.DataArray:
    """1 where a bound shows that its estimate is no worse than predicting 0, 0 where not, and else NaN."""
    return (cube[bound] <= cube.null_loss).where(cube[bound].notnull())


def coverage_at_least(cube: xr.Dataset, coverage: str, bound: str) -> list[Judgement]:
    """The bound holds with probability 1 − δ. Unless violated, it is vacuous if it is so for most seeds."""
    share = informative(cube, bound)
    vacuous = 2 * share.sum("seed") < share.count("seed")
    return probability_at_least(cube[coverage], cube.seeds_used, 1 - cube.delta, vacuous=vacuous)


def _valid(cube: xr.Dataset) -> xr.Dataset:
    return cube.isel(penalty=cube.penalty.isin(RISK_VALID).values)


def _mostly_zero(cube: xr.Dataset) -> xr.DataArray:
    """Where nearly every seed's estimate is exactly 0. The few others can carry most of the mean loss."""
    seeds, others = cube["size"].count("seed"), (cube["size"] > 0).sum("seed")
    return (others < FEW) & (2 * others < seeds)


@claim("Risk validity", "E min T ≥ 0", Source.TALK, sides=("0", "least discrepancy"))
def validity(cube: xr.Dataset) -> list[Judgement]:
    """For the ℓ₁ and ridge penalties. T is an estimate's discrepancy: its log likelihood ratio plus its
    penalty, minus n times its loss. The minimum is over all estimates.
    """
    return mean_at_most(0.0, _valid(cube).least_discrepancy, ratio=False)


@claim(
    "Risk by resolvability",
    "E loss ≤ E resolvability",
    Source.TALK,
    sides=("loss", "resolvability", "loss of predicting 0"),
)
def by_resolvability(cube: xr.Dataset) -> list[Judgement]:
    """For the ℓ₁ and ridge penalties. The loss is Bhattacharyya's on the training inputs. The index of
    resolvability is the least, over all weights, of their divergence from the truth plus their penalty over
    n.
    """
    valid = _valid(cube)
    bound = valid.resolvability + valid.duality_gap / valid.n
    judgements = mean_at_most(valid.loss, bound, vacuous_above=valid.null_loss)
    return explained(judgements, remarks={RARE: _mostly_zero(valid)})


@claim("Confidence, every estimate", "P(min T ≥ −2 log(1/δ)) ≥ 1 − δ", Source.TALK, sides=COVERED)
def every_estimate(cube: xr.Dataset) -> list[Judgement]:
    """For the ℓ₁ and ridge penalties, the confidence bound holds for all estimates at once. The talk prints
    log(1/δ), which is false; the factor 2 is what its proof gives.
    """
    valid = _valid(cube)
    return probability_at_least(valid.coverage_uniform, valid.seeds_used, 1 - valid.delta)


@claim(
    "Confidence, minimiser",
    "P(loss ≤ (log likelihood ratio + penalty + 2 log(1/δ))/n) ≥ 1 − δ",
    Source.TALK,
    sides=COVERED,
)
def minimiser(cube: xr.Dataset) -> list[Judgement]:
    """For the estimate that minimises the ℓ₁ or ridge criterion. A confidence bound counts as vacuous where,
    for most seeds, it is above the loss of predicting 0.
    """
    return coverage_at_least(_valid(cube), "coverage", "bound")


@claim("Confidence, over-fit", "P(loss_overfit ≤ bound_overfit) ≥ 1 − δ", Source.TALK, sides=COVERED)
def over_fit(cube: xr.Dataset) -> list[Judgement]:
    """The same bound for least squares, which ignores the penalty."""
    return coverage_at_least(_valid(cube), "coverage_overfit", "bound_overfit")


@claim("Confidence, observable", "P(loss ≤ bound_observable) ≥ 1 − δ", Source.TALK, sides=COVERED)
def observable(cube: xr.Dataset) -> list[Judgement]:
    """The bound for the minimiser, in a form that needs only the data and σ."""
    return coverage_at_least(_valid(cube), "coverage_observable", "bound_observable")


def _kl(cube: xr.Dataset) -> str:
    part = take(cube, "kl", ["penalty"], {})
    listed = []
    for one, name, _ in _each(part):
        if (found := estimate(one.kl)).mean.notnull():
            listed.append(f"{with_interval(found.doubting(_mostly_zero(one)))} for {name}")
    if not listed:
        raise NothingToShow("some seeds lack a value")
    return f"At {briefly(part.kl)}, mean KL is {', '.join(listed)}."


def _rare_seeds(cube: xr.Dataset) -> str:
    if not (points := int(_mostly_zero(cube).sum())):
        raise NothingToShow("no estimate is mostly 0")
    return f"At {points:,} of {counted(int(cube.loss.notnull().any('seed').sum()), 'grid point')} {RARE}."


def _informative(cube: xr.Dataset) -> str:
    loosest = _valid(cube.isel(delta=-1))
    if not (cells := int(loosest.loss.count())):
        raise NothingToShow("no penalty here is risk valid")
    best, observed, overfit = (
        int(informative(loosest, bound).sum()) for bound in ("bound", "bound_observable", "bound_overfit")
    )
    return (
        f"For the risk-valid penalties at {named('delta', loosest.delta)}, the confidence bound is below "
        f"the loss of predicting 0 in {best:,} of {counted(cells, 'cell')}, its observable form in "
        f"{observed:,}, and the bound on least squares in {overfit:,}; elsewhere they are vacuous."
    )


def _uncovered(cube: xr.Dataset) -> str:
    loosest = cube.isel(delta=-1, penalty=~cube.penalty.isin(RISK_VALID).values)
    listed = []
    for one, name, _ in _each(loosest):
        if one.coverage_uniform.count():
            least = one.isel(one.coverage_uniform.argmin(...))
            seeds = int(least.seeds_used)
            listed.append(
                f"{round(float(least.coverage_uniform) * seeds):,} of {counted(seeds, 'seed')} for {name}"
            )
    if not listed:
        raise NothingToShow("every penalty here is risk valid")
    return (
        f"No theorem covers the other penalties, so they have no verdict. "
        f"At {named('delta', loosest.delta)}, "
        f"their lowest measured coverage of every estimate at once is {', '.join(listed)}."
    )


def _each(part: xr.Dataset) -> list[tuple[xr.Dataset, str, dict[str, Any]]]:
    """Each penalty's slice, label and style."""
    present = part.penalty.values.tolist()
    return [
        (part.sel(penalty=name), NAMES[name], style(i)) for i, name in enumerate(NAMES) if name in present
    ]


def _null(ax: "Axes", part: xr.Dataset) -> None:
    curve(ax, part.null_loss, "n", "predicting 0", color=GREY, linestyle="--")


@figure("n", "penalty")
def penalty_risk(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """Each penalty's loss (solid) and its index of resolvability (dotted, where it is positive). The index
    is a proven bound on the mean loss for ℓ₁ and ridge only.
    """
    part = take(cube, "loss", ["n", "penalty"], selectors)
    for one, label, line in _each(part):
        estimate_band(ax, one.n, estimate(one.loss).doubting(_mostly_zero(one)), label, **line)
        index = one.resolvability.where(one.resolvability.mean("seed") > 0)
        curve(ax, index, "n", None, color=line["color"], linestyle=":")
    ax.plot([], [], color="black", linestyle=":", label="index of resolvability")
    _null(ax, part)
    finish(ax, "Does the index of resolvability control the loss?", part.loss, "n", "nats per example")


@figure("n", "penalty")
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


@figure("n", "penalty")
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


REPORT = KindReport(
    claims=(validity, by_resolvability, every_estimate, minimiser, over_fit, observable),
    findings=each_of(_kl, _rare_seeds, _informative, _uncovered),
    figures=(penalty_risk, penalty_bounds, penalty_coverage),
    shown=("loss", "resolvability", "null_loss"),
    rare=lambda cube: dict.fromkeys(("loss", "risk", "kl"), _mostly_zero(cube)),
)
