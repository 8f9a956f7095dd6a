"""The chain risk ≤ redundancy ≤ resolvability ≤ bound, link by link, for `risk` and `linear` cubes.

The theorems are about the exact minimiser. The point found costs at most `optimality_gap` nats more, so
each bound past Theorem 1 gains gap/n, which is 0 wherever the search is proved optimal.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.exponent import fit_exponent
from mdlsweep.analysis.summary import seed_means
from mdlsweep.report.figures.drawing import GREY, curve, estimate, figure, finish, number, style, with_slope
from mdlsweep.report.judging.verdicts import Claim, Judgement, always_at_most, event_at_least, mean_at_most
from mdlsweep.report.slices import NothingToShow, briefly, take
from mdlsweep.theory.bounds import discrepancy_floor

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MISSPECIFIED = ["misspecified", "response"]

THEOREM_1 = Claim("Theorem 1", "E risk ≤ E redundancy")
RESOLVABILITY = Claim("Resolvability", "E redundancy ≤ resolvability, eq. (7)")
THEOREM_2 = Claim("Theorem 2", "E redundancy ≤ bound, for the code on exact eigenvectors")
COROLLARY_1 = Claim("Corollary 1", "E risk ≤ bound, for the code on exact eigenvectors")
THEOREM_4 = Claim("Theorem 4", "E risk ≤ bound, for the code on approximate eigenvectors, if ε₁ < 1")
THEOREM_5 = Claim("Theorem 5", "E risk ≤ bound, with its KL term, for a target outside the model")
OTHER_CODES = Claim("Other codes", "E risk ≤ bound, for codes other than the paper's two")
SHARP = Claim("Sharp bound", "resolvability ≤ bound_sharp")
CONFIDENCE = Claim("Confidence bound", "risk ≤ redundancy + α log(1/δ)/n with probability at least 1 − δ")


def chain_claims(cube: xr.Dataset) -> list[Judgement]:
    """Theorems 1, 2, 4 and 5, Corollary 1, the sharp bound and the talk's confidence bound."""
    network = cube.attrs["kind"] == "risk"
    exact = cube.estimator == ("mdl_exact" if network else "mdl")
    approximate = (cube.estimator == "mdl") & network
    inside = ~cube.target.isin(MISSPECIFIED)
    every = xr.ones_like(inside)

    def part(estimators: xr.DataArray, targets: xr.DataArray) -> xr.Dataset:
        needed = ["risk", "risk_mc_error", "redundancy", "bound", "optimality_gap", "worst_null_risk"]
        return cube[needed].isel(estimator=estimators.values, target=targets.values)

    def risk_below(claim: Claim, cells: xr.Dataset, bound: xr.DataArray) -> list[Judgement]:
        return mean_at_most(
            claim, cells.risk, bound, error=cells.risk_mc_error, vacuous_above=cells.worst_null_risk
        )

    def theorem(claim: Claim, cells: xr.Dataset) -> list[Judgement]:
        return risk_below(claim, cells, cells.bound + _gap(cells))

    eigen, others = part(exact, inside), ~(exact | approximate)
    # The event whose share over seeds and replicates is the cube's `coverage`.
    covered = (cube.discrepancy >= discrepancy_floor(cube.alpha, cube.delta)).where(
        cube.discrepancy.notnull()
    )
    return [
        *risk_below(THEOREM_1, cube, cube.redundancy),
        *mean_at_most(
            RESOLVABILITY, cube.redundancy, cube.resolvability + _gap(cube), error=cube.kl_mc_error
        ),
        *mean_at_most(THEOREM_2, eigen.redundancy, eigen.bound + _gap(eigen)),
        *theorem(COROLLARY_1, eigen),
        *(theorem(THEOREM_4, part(approximate, inside)) if network else []),
        *theorem(THEOREM_5, part(~others, ~inside)),
        *(theorem(OTHER_CODES, part(others, every)) if others.any() else []),
        *always_at_most(SHARP, cube.resolvability, cube.bound_sharp, vacuous_above=cube.worst_null_risk),
        *event_at_least(CONFIDENCE, covered, 1 - cube.delta),
    ]


def _gap(cube: xr.Dataset) -> xr.DataArray:
    return cube.optimality_gap.fillna(0) / cube.n


def chain_findings(cube: xr.Dataset) -> list[str]:
    """How far the bound is from the risk on the default slice, and which link is the loosest."""
    try:
        point = take(cube, "risk", [], {})
    except NothingToShow:
        return []
    names = ["risk", "redundancy", "resolvability", "bound", "bound_tail", "bound_sharp"]
    mean = {name: float(seed_means(point[name]).values.mean()) for name in names}
    if np.isnan(mean["risk"]):
        return []
    found = [f"Mean risk is {number(mean['risk'], digits=2)} at {briefly(point.risk)}."]
    bounds = {"the paper's bound": mean["bound"], "the sharp bound": mean["bound_sharp"]}
    if mean["risk"] > 0 and (known := {name: value for name, value in bounds.items() if np.isfinite(value)}):
        slacks = (f"{name} is {_times(value / mean['risk'])} that" for name, value in known.items())
        found[0] += f" {'; '.join(slacks).capitalize()}."
    if min(mean[name] for name in names[:4]) > 0 and np.isfinite(mean["bound"]):
        found.append(
            f"The paper's slack there is {_times(mean['redundancy'] / mean['risk'])} from risk to "
            f"redundancy, {_times(mean['resolvability'] / mean['redundancy'])} on to resolvability, and "
            f"{_times(mean['bound'] / mean['resolvability'])} on to the bound, "
            f"which is {mean['bound_tail'] / mean['bound']:.1%} tail term."
        )
    return found


def _times(ratio: float) -> str:
    return f"{number(ratio, digits=2)}×"


def mark(ax: "Axes", part: xr.Dataset, name: str, along: str) -> None:
    """On the curve of `name`, ring the points with unproved cells and cross each change of parity."""
    x, (y, _, _) = part[along].values.astype(float), estimate(part[name])

    def add(label: str, xs: np.ndarray, ys: np.ndarray, **look: Any) -> None:
        if np.isfinite(ys).any():
            label = "" if label in ax.get_legend_handles_labels()[1] else label
            ax.plot(xs, ys, linestyle="", color="black", label=label, **look)

    gap = part.optimality_gap.broadcast_like(part[name]).transpose(along, ...).values
    unproved = (gap > 0).reshape(len(x), -1).any(axis=1)
    add("search not proved optimal", x[unproved], y[unproved], marker="o", markersize=10, fillstyle="none")
    if along != "d":  # a change of d changes the axes themselves
        even = part.even_axes.broadcast_like(part[name]).transpose(along, ...).values.reshape(len(x), -1)
        step = np.flatnonzero((np.abs(np.diff(even, axis=0)) > 0).mean(axis=1) >= 0.5)
        middle = np.sqrt(x[step] * x[step + 1]), np.sqrt(np.abs(y[step] * y[step + 1]))
        add("grid changes parity", *middle, marker="x", markersize=5 if len(x) < 12 else 3)


LINES: dict[str, dict[str, Any]] = {
    "bound": {"label": "the paper's bound", **style(1)},
    "bound_sharp": {"label": "sharp bound", **style(4)},
    "resolvability": {"label": "resolvability", **style(3)},
    "redundancy": {"label": "redundancy", **style(2)},
    "null_risk": {"label": "risk of predicting 0", "color": GREY, "linestyle": "--"},
}


def bound_lines(ax: "Axes", part: xr.Dataset, along: str, *names: str) -> None:
    for name in names:
        curve(ax, part[name].broadcast_like(part[along]), along, **LINES[name])


def risk_lines(ax: "Axes", part: xr.Dataset, along: str, window: tuple[float, float] | None = None) -> None:
    curve(ax, part.risk, along, with_slope("risk", fit_exponent(part.risk, along, window)), **style(0))
    bound_lines(ax, part, along, "null_risk")
    mark(ax, part, "risk", along)


def late_window(n: xr.DataArray) -> tuple[float, float]:
    """The upper half of an axis, where a rate in n has had time to set in."""
    return n.values[(n.size - 1) // 2], n.values[-1]


@figure()
def risk_chain(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """In expectation, risk ≤ redundancy ≤ resolvability ≤ either bound; the gaps show where the slack is.
    An axis with an even number of grid points lacks 0, so the risk can rise where the parity changes.
    """
    part = take(cube, "risk", ["n"], selectors)
    bound_lines(ax, part, "n", "bound", "bound_sharp", "resolvability", "redundancy")
    risk_lines(ax, part, "n", late_window(part.n))
    finish(ax, "Where is the slack between the risk and its bound?", part.risk, "n", "nats per example")


@figure(along="n")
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
        if (term > 1e-12).any():  # a term that is 0 up to rounding has no place on a logarithmic axis
            curve(ax, term.broadcast_like(part.n), "n", label, **line)
    finish(ax, "Which term makes the bound large?", part.bound, "n", "nats per example")
