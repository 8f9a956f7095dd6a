"""What the reports on regression share: the chain risk ≤ redundancy ≤ resolvability ≤ bound, link by link.

The theorems are about the exact minimiser. The point found costs at most `optimality_gap` nats more, so
each bound past Theorem 1 gains gap/n, which is 0 wherever the search is proved optimal.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import DRAWS, axis_of, skip_marks, skipped
from mdlsweep.analysis.exponent import fit_exponent
from mdlsweep.analysis.summary import estimate
from mdlsweep.report.figures.drawing import (
    GREY,
    curve,
    estimate_band,
    figure,
    finish,
    key,
    style,
    with_slope,
)
from mdlsweep.report.judging.claims import Source, claim
from mdlsweep.report.judging.verdicts import (
    Judgement,
    always_at_most,
    event_at_least,
    explained,
    mean_at_most,
)
from mdlsweep.report.slices import NothingToShow, briefly, take
from mdlsweep.report.wording import counted, ratio, with_interval
from mdlsweep.theory.bounds import discrepancy_floor

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MISSPECIFIED = ["misspecified", "response"]

WORST_NULL = "worst risk of predicting 0"
CODE_TERMS = "αD(log n + 1)/2n + (α/n) Σ (log cᵢ + 1/(cᵢ√n))"


def _with_gap(cube: xr.Dataset, name: str) -> xr.DataArray:
    gap = cube.optimality_gap
    return cube[name] + gap.fillna(0) / cube.n if (gap.values > 0).any() else cube[name]


def _is_network(cube: xr.Dataset) -> bool:
    return bool(cube.attrs["kind"] == "risk")


def _on_eigenvectors(cube: xr.Dataset) -> list[str]:
    return ["mdl_exact" if _is_network(cube) else "mdl"]


def _papers_codes(cube: xr.Dataset) -> list[str]:
    return ["mdl", *_on_eigenvectors(cube)]


def part_of(cube: xr.Dataset, **wanted: Collection[str]) -> xr.Dataset:
    """The labels of each axis that are among the wanted ones. A claim about none of them does not apply."""
    kept = {dim: np.isin(cube[dim].values, list(labels)) for dim, labels in wanted.items()}
    if not all(each.any() for each in kept.values()):
        raise NothingToShow("the study has no such cells")
    return cube.isel({dim: each for dim, each in kept.items() if not each.all()})


def _having(values: xr.DataArray) -> set[str]:
    """The estimators that have any of the values."""
    found = values.variable.notnull().any([dim for dim in values.dims if dim != "estimator"])
    return set(values.to_dataset(name="values")["estimator"].values[found.values])


def _inside(cube: xr.Dataset) -> set[str]:
    return {*cube["target"].values} - {*MISSPECIFIED}


def _codes(cube: xr.Dataset) -> xr.Dataset:
    """The estimators that minimise a description length, which are those with a redundancy."""
    return part_of(cube, estimator=_having(cube.redundancy) | {*_papers_codes(cube)})


def _risk_below(cube: xr.Dataset, bound: xr.DataArray) -> list[Judgement]:
    return mean_at_most(cube.risk, bound, error=cube.risk_mc_error, vacuous_above=cube.worst_null_risk)


def _conditions(cube: xr.Dataset) -> dict[str, xr.DataArray]:
    """Why the paper's bound may not exist for a network."""
    found = {}
    if "epsilon1" in cube:
        found["ε₁ ≥ 1"] = (cube.epsilon1 >= 1) & cube.estimator.isin(["mdl", "mdl_odd"])
    if "target_norm" in cube:
        found["the target is outside the unit ball"] = (cube.target_norm >= 1) & cube.bound.isnull()
    return found


def _theorem(cube: xr.Dataset) -> list[Judgement]:
    return explained(_risk_below(cube, _with_gap(cube, "bound")), _conditions(cube))


@claim("Theorem 1", "E risk ≤ E redundancy", Source.PAPER, sides=("risk", "redundancy", WORST_NULL))
def theorem_1(cube: xr.Dataset) -> list[Judgement]:
    """The risk is the Rényi divergence of order 1 − 1/α between the truth and the estimate. The redundancy is
    how much longer, per example, the two-stage description of the data is than the truth's, with the
    estimate's code length L counted α times. The theorem is Barron and Cover's, and covers any code.
    """
    codes = _codes(cube)
    return _risk_below(codes, codes.redundancy)


@claim("Resolvability", "E redundancy ≤ KL + αL/n", Source.PAPER, sides=("redundancy", "resolvability"))
def resolvability(cube: xr.Dataset) -> list[Judgement]:
    """Eq. (7). The right side is the resolvability: the Kullback–Leibler divergence and the code length L
    of one grid point close to the truth.
    """
    codes = _codes(cube)
    return mean_at_most(codes.redundancy, _with_gap(codes, "resolvability"), error=codes.kl_mc_error)


def _exact(cube: xr.Dataset) -> xr.Dataset:
    return part_of(cube, estimator=_on_eigenvectors(cube), target=_inside(cube))


@claim(
    "Theorem 2",
    f"E redundancy ≤ {CODE_TERMS} + 2β tr J/σ²",
    Source.PAPER,
    sides=("redundancy", "the paper's bound"),
)
def theorem_2(cube: xr.Dataset) -> list[Judgement]:
    """For the code on the D leading eigenvectors of J, the second moment of the features. With J's
    eigenvalues μᵢ, cᵢ = √(μᵢ/ασ²), and β is the share of tr J that the code leaves out.
    """
    cells = _exact(cube)
    return explained(mean_at_most(cells.redundancy, _with_gap(cells, "bound")), _conditions(cells))


BOUNDED_RISK = ("risk", "the paper's bound", WORST_NULL)


@claim("Corollary 1", f"E risk ≤ {CODE_TERMS} + 2β tr J/σ²", Source.PAPER, sides=BOUNDED_RISK)
def corollary_1(cube: xr.Dataset) -> list[Judgement]:
    """Theorems 1 and 2 together: the risk of the code on exact eigenvectors, for any target with ‖v*‖ ≤ 1."""
    return _theorem(_exact(cube))


@claim(
    "Theorem 4",
    f"E risk ≤ {CODE_TERMS} + 2(1 + ε₁)(β + ε₁/(1 − ε₁)) tr J/σ²",
    Source.PAPER,
    sides=BOUNDED_RISK,
)
def theorem_4(cube: xr.Dataset) -> list[Judgement]:
    """Eq. (13), the main result, for the code on D = d(d + 3)/2 approximate eigenvectors of the network. ε₁
    is how far those are from orthonormal, and must be below 1. With the approximate eigenvalues μ̃ᵢ,
    cᵢ = (1 + ε₁)√(μ̃ᵢ/ασ²) and β = 1 − Σμ̃ᵢ/tr J. The bound covers every target with ‖v*‖ ≤ 1, so it is
    vacuous only above the worst risk that predicting 0 has over all of them. It can hold and still be far
    above the risk of predicting 0 for the target at hand.
    """
    return _theorem(part_of(cube, estimator=["mdl"] if _is_network(cube) else [], target=_inside(cube)))


@claim("Theorem 5", "E risk ≤ bound + KL(p* ‖ p̃)", Source.PAPER, sides=BOUNDED_RISK)
def theorem_5(cube: xr.Dataset) -> list[Judgement]:
    """For a truth p* outside the model, the bound of Theorem 4 or Corollary 1 gains the Kullback–Leibler
    divergence to the model's closest member p̃, whose weights must have a norm below 1.
    """
    return _theorem(part_of(cube, estimator=_papers_codes(cube), target=MISSPECIFIED))


@claim("Other codes", "E risk ≤ bound", Source.PROJECT, sides=("risk", "bound", WORST_NULL))
def other_codes(cube: xr.Dataset) -> list[Judgement]:
    """The paper's argument carried over to variants of its code, such as mdl_odd and mdl_degree4."""
    return _theorem(part_of(cube, estimator=_having(cube.bound) - {*_papers_codes(cube)}))


@claim(
    "Sharp bound",
    "resolvability ≤ bound_sharp",
    Source.PROJECT,
    sides=("resolvability", "sharp bound", WORST_NULL),
)
def sharp_bound(cube: xr.Dataset) -> list[Judgement]:
    """In every network, and for every target with ‖v*‖ ≤ 1. It charges the directions that the code leaves
    out one eigenvalue where the paper charges a trace, and needs no assumption on ε₁.
    """
    codes = _codes(cube)
    judgements = always_at_most(codes.resolvability, codes.bound_sharp, vacuous_above=codes.worst_null_risk)
    return explained(
        judgements, {"the code has no sharp bound": ~codes.estimator.isin([*_having(codes.bound_sharp)])}
    )


@claim(
    "Confidence bound",
    "P(risk ≤ redundancy + α log(1/δ)/n) ≥ 1 − δ",
    Source.TALK,
    sides=("share of samples covered", "1 − δ"),
)
def confidence_bound(cube: xr.Dataset) -> list[Judgement]:
    """Theorem 1 for a single sample and any code, with probability 1 − δ in place of the expectation."""
    codes = _codes(cube)
    covered = codes.discrepancy >= discrepancy_floor(codes.alpha, codes.delta)
    return event_at_least(covered.where(codes.discrepancy.notnull()), 1 - codes.delta)


CLAIMS = (
    theorem_1,
    resolvability,
    theorem_2,
    corollary_1,
    theorem_4,
    theorem_5,
    other_codes,
    sharp_bound,
    confidence_bound,
)


def against_widest(cube: xr.Dataset, name: str) -> tuple[xr.DataArray, xr.DataArray]:
    """A variable at each smaller width, and at the largest that has a risk: m = ∞, if it is defined there."""
    if cube.sizes[dim := axis_of(cube, "m")] < 2:
        raise NothingToShow("there is one width")
    marks = skipped(cube[name])
    values = cube[name].drop_vars(skip_marks(cube[name])).where(~marks)
    place = xr.DataArray(np.argsort(np.argsort(cube[dim].values)), dims=dim)
    last = place.where(cube.risk.notnull().any(DRAWS), -1).max(dim)
    narrower = values.where(place < last)
    if marks.ndim:  # a pair has the seeds that both widths have
        narrower = narrower.assign_coords(skipped=marks | (marks & (place == last).variable).any(dim))
    return narrower.isel({dim: place.values < place.size - 1}), values.where(place == last).sum(
        dim, min_count=1
    )


def headline(cube: xr.Dataset) -> str:
    """The risk on the default slice, and how far each bound is from it."""
    point = take(cube, "risk", [], {})
    risk = estimate(point.risk)
    if np.isnan(mean := float(risk.mean)):
        raise NothingToShow("some seeds lack the risk")
    text = f"Mean risk is {with_interval(risk)} at {briefly(point.risk)}."
    bounds = {
        words: _mean(point[name])
        for name, words in (("bound", "the paper's bound"), ("bound_sharp", "the sharp bound"))
    }
    slacks = [
        f"{words} is {ratio(bound / mean)}× that" for words, bound in bounds.items() if mean > 0 and bound > 0
    ]
    return f"{text} {'; '.join(slacks).capitalize()}." if slacks else text


def _mean(values: xr.DataArray) -> float:
    return float(estimate(values).mean)


def against_zero(cube: xr.Dataset) -> str:
    """At how many grid points each code has a higher mean risk than predicting 0 has for the same target."""
    excess = cube.risk - cube.null_risk
    clauses: list[str] = []
    for name in _codes(cube).estimator.values:
        found = estimate(excess.sel(estimator=name))
        if points := int(found.mean.count()):
            worse, surely = int((found.mean > 0).sum()), int((found.low > 0).sum())
            sure = f" ({surely:,} beyond the 95% interval)" if worse and found.low.count() else ""
            words = f"does worse than predicting 0 at {worse:,} of {counted(points, 'grid point')}"
            clauses.append(f"{name} {f'at {worse:,} of {points:,}' if clauses else words}{sure}")
    if not clauses:
        raise NothingToShow("no code has a risk")
    return "; ".join(clauses) + "."


def gaussian_gain(cube: xr.Dataset) -> str:
    """How the Gaussian code's KL and sharp bound compare with those of the paper's code, over the grid."""
    if not {"mdl", "mdl_gaussian"} <= {*cube.estimator.values}:
        raise NothingToShow("this needs the estimators mdl and mdl_gaussian")
    clauses = []
    for name, words in (("kl", "mean KL"), ("bound_sharp", "sharp bound")):
        pair = cube[name].sel(estimator=["mdl_gaussian", "mdl"])
        pair = pair.assign_coords(skipped=skipped(*pair))  # the seeds that both have
        ours, theirs = estimate(pair).mean.transpose("estimator", ...).values
        if (times := ours[ours + theirs > 0] / theirs[ours + theirs > 0]).size:
            clauses.append(
                f"{words} is {ratio(times.min())} to {ratio(times.max())} times mdl's, and lower at "
                f"{int((times < 1).sum()):,} of {counted(times.size, 'grid point')}"
            )
    if not clauses:
        raise NothingToShow("no point has both")
    return f"mdl_gaussian's {'. Its '.join(clauses)}."


def loosest_link(cube: xr.Dataset) -> str:
    point = take(cube, "risk", [], {})
    risk, redundancy, resolvability, bound = (
        _mean(point[name]) for name in ("risk", "redundancy", "resolvability", "bound")
    )
    if not all(value > 0 for value in (risk, redundancy, resolvability, bound)):
        raise NothingToShow("a link of the chain has no value")
    return (
        f"At {briefly(point.risk)} the paper's slack is {ratio(redundancy / risk)}× from risk to redundancy, "
        f"{ratio(resolvability / redundancy)}× on to resolvability, and "
        f"{ratio(bound / resolvability)}× on to the bound. The term for the directions that the code leaves "
        f"out is {_mean(point.bound_tail) / bound:.1%} of the bound."
    )


def mark(ax: "Axes", part: xr.Dataset, name: str, along: str, parity: bool = False) -> None:
    """On the curve of `name`, ring the points with unproved cells; with `parity`, cross each change of it."""
    x, y = part[along].values.astype(float), estimate(part[name]).mean.values

    def by_point(values: xr.DataArray) -> np.ndarray:
        return values.variable.set_dims({along: len(x), **part[name].sizes}).values.reshape(len(x), -1)

    def add(label: str, xs: np.ndarray, ys: np.ndarray, **look: Any) -> None:
        if np.isfinite(xs * ys).any():
            ax.plot(xs, ys, linestyle="", color="black", label=key(ax, label), **look)

    unproved = (by_point(part.optimality_gap) > 0).any(axis=1)
    add("search not proved optimal", x[unproved], y[unproved], marker="o", markersize=10, fillstyle="none")
    if parity:
        changes = np.abs(np.diff(by_point(part.even_axes), axis=0))
        step = np.flatnonzero(2 * (changes > 0).sum(axis=1) >= np.maximum(1, (changes >= 0).sum(axis=1)))
        middle = np.sqrt(x[step] * x[step + 1]), np.sqrt(np.abs(y[step] * y[step + 1]))
        add("grid changes parity", *middle, marker="x", markersize=5 if len(x) < 12 else 3)


LINES: dict[str, dict[str, Any]] = {
    "bound": {"label": "the paper's bound", **style(1)},
    "bound_sharp": {"label": "sharp bound", **style(4)},
    "resolvability": {"label": "resolvability", **style(3)},
    "redundancy": {"label": "redundancy", **style(2)},
    "null_risk": {"label": "risk of predicting 0", "color": GREY, "linestyle": ":"},
    "worst_null_risk": {
        "label": f"{WORST_NULL}: a bound above it is vacuous",
        "color": GREY,
        "linestyle": "--",
    },
}


def bound_lines(ax: "Axes", part: xr.Dataset, along: str, *names: str) -> None:
    for name in names:
        estimate_band(ax, part.variables[along].values, estimate(part[name]), **LINES[name])


def risk_lines(ax: "Axes", part: xr.Dataset, along: str, window: tuple[float, float] | None = None) -> None:
    curve(ax, part.risk, along, with_slope("risk", fit_exponent(part.risk, along, window)), **style(0))
    bound_lines(ax, part, along, "null_risk", "worst_null_risk")
    mark(ax, part, "risk", along, parity=along != "d")  # a change of d changes the directions themselves


def late_window(n: xr.DataArray) -> tuple[float, float]:
    """The upper half of an axis, where a rate in n has had time to set in."""
    return n.values[(n.size - 1) // 2], n.values[-1]


@figure("n")
def risk_chain(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """In expectation, risk ≤ redundancy ≤ resolvability ≤ either bound; the gaps show where the slack is.
    An axis with an even number of grid points lacks 0, so the risk can rise where the parity changes.
    Predicting 0 is drawn for this target, and for the worst one, which is what a bound must beat.
    """
    part = take(cube, "risk", ["n"], selectors)
    bound_lines(ax, part, "n", "bound", "bound_sharp", "resolvability", "redundancy")
    risk_lines(ax, part, "n", late_window(part.n))
    finish(ax, "Where is the slack between the risk and its bound?", part.risk, "n", "nats per example")


@figure("n")
def bound_terms(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The terms of the paper's bound (solid), each beside the measured cost that it covers (dotted).
    The tail term pays for the directions that the code leaves out, and does not fall with n.
    """
    part = take(cube, "bound", ["n"], selectors)
    terms: list[tuple[xr.DataArray, str, dict[str, Any]]] = [
        (part.bound, "the paper's bound", {**style(1), "linewidth": 3, "markersize": 6}),
        (part.bound_code, "code term", style(0)),
        (part.alpha * part.code_length / part.n, "measured: αL/n", {**style(0), "linestyle": ":"}),
        (part.bound_tail, "tail term", style(2)),
        (part.kl_dropped, "measured: least KL in the coded directions", {**style(2), "linestyle": ":"}),
        (part.bound_misspecification, "misspecification term", style(3)),
    ]
    for term, label, line in terms:
        if (term.values > 1e-12).any():  # a term that is 0 up to rounding has no place on a logarithmic axis
            estimate_band(ax, part.variables["n"].values, estimate(term), label, **line)
    finish(ax, "Which term makes the bound large?", part.bound, "n", "nats per example")
