"""The report on greedy fits: the two approximation bounds, and the oracle inequalities' constants."""

from typing import TYPE_CHECKING, Any

import xarray as xr

from mdlsweep.analysis.summary import estimate
from mdlsweep.report.figures.drawing import (
    GREY,
    curve,
    figure,
    finish,
    style,
)
from mdlsweep.report.judging.claims import Source, claim
from mdlsweep.report.judging.verdicts import (
    Judgement,
    always_at_most,
    explained,
)
from mdlsweep.report.kinds import KindReport
from mdlsweep.report.slices import NothingToShow, briefly, take
from mdlsweep.report.wording import number, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: An error below this fraction of the target's mean square is an exact fit, up to rounding.
EXACT = 1e-20
NAMES = {"relaxed": "relaxed greedy", "stepwise": "forward stepwise", "omp": "matching pursuit"}


def _error(cube: xr.Dataset) -> xr.DataArray:
    return cube.error.where(~(cube.error < EXACT * cube.target_square), 0)


SIDES = ("mean squared error", "bound", "error of predicting 0")


@claim("Greedy, by variation", "‖f − fₖ‖² ≤ V²/k", Source.TALK, sides=SIDES)
def by_variation(cube: xr.Dataset) -> list[Judgement]:
    """After each step k of a greedy fit fₖ to a target f in the dictionary's span. V is the variation of f:
    the sum of its absolute weights on atoms of unit norm.
    """
    judgements = always_at_most(_error(cube), cube.bound_variation, vacuous_above=cube.target_square)
    return explained(judgements, {"the target is outside the dictionary's span": cube.target == "outside"})


@claim("Greedy, by comparison", "‖f − fₖ‖² ≤ ‖f − g‖² + 4V²/(k + 3)", Source.TALK, sides=SIDES)
def by_comparison(cube: xr.Dataset) -> list[Judgement]:
    """After each step k of a greedy fit fₖ to any target f, for a function g of variation V in the span."""
    return always_at_most(_error(cube), cube.bound_comparison, vacuous_above=cube.target_square)


def findings(cube: xr.Dataset) -> list[str]:
    try:
        cells = take(cube, "error", ["method", "terms"], {}).isel(terms=-1)
    except NothingToShow:
        return []
    cells = cells.isel({"method": estimate(cells.error).mean.notnull().values})
    if not cells.sizes["method"]:
        return []
    part = cells.mean("seed")

    def each(name: str) -> str:
        found = {method: estimate(cells[name].sel({"method": method})) for method in cells.method.values}
        return ", ".join(f"{with_interval(value)} for {method}" for method, value in found.items())

    bound = float(xr.concat([part.bound_variation, part.bound_comparison], "bound").min())
    found = [f"At {briefly(part)}, the mean error is {each('error')}; the better bound is {number(bound)}."]
    if part.constant_terms.notnull().all():
        found.append(
            f"With noise, the oracle inequality in k(d + 1) log(n)/n there implies "
            f"C = {each('constant_terms')}. The one in √(log(d)/n) implies C = {each('constant_variation')}. "
            "The talk leaves C unnamed, so they have no verdict."
        )
    return found


def _by_method(ax: "Axes", values: xr.DataArray, along: str, suffix: str = "", **line: Any) -> None:
    for method in values.method.values:
        look = style(list(NAMES).index(method)) | line
        curve(ax, values.sel({"method": method}), along, NAMES[method] + suffix, **look)


@figure("terms")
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


@figure("terms")
def greedy_risk(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The error on new inputs of a fit to noisy data. It falls while steps add signal, and rises once they
    fit the noise.
    """
    part = take(cube, "test_risk", ["method", "terms"], selectors)
    curve(ax, part.null_risk.broadcast_like(part.terms), "terms", "predicting 0", color=GREY, linestyle="--")
    _by_method(ax, part.test_risk, "terms")
    finish(ax, "When does a greedy fit start to over-fit?", part.test_risk, "terms", "test risk")


@figure("n")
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


REPORT = KindReport(
    claims=(by_variation, by_comparison),
    findings=findings,
    figures=(greedy_error, greedy_risk, greedy_constants),
    shown=("error", "bound_comparison"),
)
