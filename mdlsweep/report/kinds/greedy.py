"""The report on greedy fits: the two approximation bounds, and the oracle inequalities' constants."""

from typing import TYPE_CHECKING, Any

import xarray as xr

from mdlsweep.report.figures.drawing import GREY, curve, figure, finish, number, style
from mdlsweep.report.judging.verdicts import Claim, Judgement, always_at_most
from mdlsweep.report.slices import NothingToShow, briefly, take

if TYPE_CHECKING:
    from matplotlib.axes import Axes

VARIATION = Claim("Greedy, by variation", "‖f − f_k‖² ≤ V_f²/k at every step, for f in the dictionary's span")
COMPARISON = Claim("Greedy, by comparison", "‖f − f_k‖² ≤ ‖f − g‖² + 4V_g²/(k + 3) at every step")

#: An error below this fraction of the target's mean square is an exact fit, up to rounding.
EXACT = 1e-20
NAMES = {"relaxed": "relaxed greedy", "stepwise": "forward stepwise", "omp": "matching pursuit"}


def _error(cube: xr.Dataset) -> xr.DataArray:
    return cube.error.where(~(cube.error < EXACT * cube.target_square), 0)


def claims(cube: xr.Dataset) -> list[Judgement]:
    """A bound is vacuous where it exceeds the error of predicting 0."""
    return [
        judgement
        for claim, bound in ((VARIATION, cube.bound_variation), (COMPARISON, cube.bound_comparison))
        for judgement in always_at_most(claim, _error(cube), bound, vacuous_above=cube.target_square)
    ]


def findings(cube: xr.Dataset) -> list[str]:
    try:
        part = take(cube, "error", ["method", "terms"], {}).isel(terms=-1).mean("seed")
    except NothingToShow:
        return []
    part = part.dropna("method", subset=["error"])
    if not part.sizes["method"]:
        return []

    def each(values: xr.DataArray) -> str:
        pairs = zip(part.method.values, values.values, strict=True)
        return ", ".join(f"{number(value, digits=2)} ({method})" for method, value in pairs)

    bound = float(xr.concat([part.bound_variation, part.bound_comparison], "bound").min())
    found = [
        f"At {briefly(part)}, the mean error is {each(part.error)}; "
        f"the better bound is {number(bound, digits=2)}."
    ]
    if part.constant_terms.notnull().all():
        found.append(
            f"With noise, the oracle inequalities there imply C = {each(part.constant_terms)} for the one in "
            f"k(d + 1) log(n)/n, and C = {each(part.constant_variation)} for the one in √(log(d)/n). "
            "The talk leaves C unnamed, so they have no verdict."
        )
    return found


def _by_method(ax: "Axes", values: xr.DataArray, along: str, suffix: str = "", **line: Any) -> None:
    for method in values.method.values:
        look = style(list(NAMES).index(method)) | line
        curve(ax, values.sel({"method": method}), along, NAMES[method] + suffix, **look)


@figure(along="terms")
def greedy_error(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The squared error of each greedy fit to a target without noise, beside the two bounds that hold in
    every run. The one by comparison is ‖f − g‖² + 4V²/(k + 3) at the best multiple of g, so it starts near
    the error of predicting 0. A curve ends where every seed's fit is exact.
    """
    part = take(cube, "error", ["method", "terms"], selectors)
    for name, label, dashes in [
        ("bound_variation", "bound V²/k", "-"),
        ("bound_comparison", "bound by comparison", ":"),
    ]:
        curve(ax, part[name].max("method"), "terms", label, color="black", linestyle=dashes)
    error = _error(part)
    _by_method(ax, error.where((error > 0).any("seed")), "terms")
    finish(ax, "How close do greedy fits come to their bounds?", part.error, "terms", "mean squared error")


@figure(along="terms")
def greedy_risk(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The error on new inputs of a fit to noisy data. It falls while steps add signal, and rises once they
    fit the noise.
    """
    part = take(cube, "test_risk", ["method", "terms"], selectors)
    curve(ax, part.null_risk.broadcast_like(part.terms), "terms", "predicting 0", color=GREY, linestyle="--")
    _by_method(ax, part.test_risk, "terms")
    finish(ax, "When does a greedy fit start to over-fit?", part.test_risk, "terms", "test risk")


@figure(along="n")
def greedy_constants(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The least C with which each run meets the oracle inequality in k(d + 1) log(n)/n (solid) and the one
    in √(log(d)/n) (dotted), for the number of steps with the shortest code. A C that does not grow with n
    is consistent with the inequality's rate.
    """
    longest = {"terms": cube.terms.values.max().item()} if "terms" in cube.dims else {}
    part = take(cube, "constant_variation", ["method", "n"], longest | selectors)
    _by_method(ax, part.constant_terms, "n", ": by terms")
    _by_method(ax, part.constant_variation, "n", ": by variation", linestyle=":")
    title = "Which constants do the oracle inequalities need?"
    finish(ax, title, part.constant_variation, "n", "implied constant C")


FIGURES = (greedy_error, greedy_risk, greedy_constants)
