"""How the risk goes with m, d and α. The paper's headline is that the width m does not matter, once large.

The paper claims this of the bound. The risk does move with m in narrow networks, for targets whose own size
depends on m, and where ε₁ changes the parity of most axes of the grid, so that 0 enters or leaves it. Those
cases are outside the claim. So that this hides nothing, a finding gives the same test with them put back.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import axis_of
from mdlsweep.analysis.exponent import fit_exponent
from mdlsweep.report.figures.drawing import (
    COLOURS,
    band,
    curve,
    figure,
    finish,
    style,
)
from mdlsweep.report.judging.claims import Source, claim
from mdlsweep.report.judging.verdicts import (
    Judgement,
    Verdict,
    explained,
    mean_at_most,
    mean_within,
)
from mdlsweep.report.kinds.regression import against_widest, bound_lines, mark, part_of, risk_lines
from mdlsweep.report.kinds.spectrum import NARROW, WIDE, is_wide
from mdlsweep.report.slices import NothingToShow, briefly, spaced, take
from mdlsweep.report.wording import counted, named, number
from mdlsweep.theory.spectrum import directions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARGIN = 1.25
CODES = ["mdl", "mdl_exact", "mdl_gaussian"]
FADING_TARGETS = ["sphere", "tail"]


def outside_widths(cube: xr.Dataset) -> dict[str, xr.DataArray]:
    """The widths that no claim of independence covers."""
    return {NARROW: ~is_wide(cube), "n changes with m": xr.DataArray(axis_of(cube, "m") in cube.n.dims)}


def without(values: xr.DataArray, outside: dict[str, xr.DataArray]) -> xr.DataArray:
    for cells in outside.values():
        values = values.where(~xr.align(values, cells, join="left", copy=False)[1])
    return values


def judge_growth(codes: xr.Dataset, untested: dict[str, xr.DataArray]) -> list[Judgement]:
    """Whether the bound grows with m. `untested` has any further reasons why a point has no bound."""
    (narrower, widest), outside = against_widest(codes, "bound"), outside_widths(codes)
    vacuous = (widest - against_widest(codes, "worst_null_risk")[1]).mean("seed") > 0
    return explained(
        mean_at_most(widest, MARGIN * without(narrower, outside)),
        outside | untested,
        {"the bound is vacuous even at the largest m": vacuous},
    )


@claim(
    "Independence of m (bound)",
    f"E bound at the largest m ≤ {MARGIN} × E bound at any {WIDE}",
    Source.PAPER,
    sides=("bound at the largest m", f"{MARGIN} × the bound at this m"),
    title="The bound does not grow with m",
    along="m",
)
def bound_does_not_grow(cube: xr.Dataset) -> list[Judgement]:
    """The paper says that its bound is independent of the width m. Only growth is tested: the bound falls
    with ε₁ as m grows, often by a large factor, and it may be vacuous all the while. The factor and the
    least width are mdlsweep's reading of the paper's words. D = d(d + 3)/2.
    """
    codes = part_of(cube, estimator=["mdl", "mdl_exact"])
    return judge_growth(codes, {"ε₁ ≥ 1": (codes.epsilon1 >= 1) & (codes.estimator == "mdl")})


@claim(
    "Independence of m (risk)",
    f"1/{MARGIN} ≤ E risk at any {WIDE} ÷ E risk at the largest m ≤ {MARGIN}",
    Source.PROJECT,
    sides=("risk", f"risk at the largest m, ×/÷ {MARGIN}"),
    title="The risk barely depends on m",
    along="m",
)
def risk_stays(cube: xr.Dataset) -> list[Judgement]:
    """Stronger than what the paper claims. The largest m is ∞ if the study has it. Two cases are left out, in
    which the risk is known to move: targets whose own size changes with m, and networks in which more than
    half of the grid's axes change between an odd and an even number of points, so that 0 enters or leaves it.
    """
    codes = part_of(cube, estimator=CODES)
    narrower, widest = against_widest(codes, "risk")
    flips = abs(codes.even_axes - against_widest(codes, "even_axes")[1])
    outside = outside_widths(codes) | {
        "the target's size changes with m": codes.target.isin(FADING_TARGETS),
        "most axes of the grid change parity": flips > directions(codes.d) / 2,
    }
    return explained(mean_within(without(narrower, outside), widest, MARGIN), outside)


def _exponent(cube: xr.Dataset) -> str:
    risk = take(cube, "risk", ["m"], {}).risk
    if not (exponent := fit_exponent(risk, "m")):
        raise NothingToShow("there is one width")
    return f"At {briefly(risk)} the risk goes as m to the power {exponent}."


def _moves(cube: xr.Dataset) -> str:
    """Where the risk does move with m, if no case is left out."""
    narrower, widest = against_widest(part_of(cube, estimator=CODES), "risk")
    (judgement,) = mean_within(without(narrower, outside_widths(cube)), widest, MARGIN)
    if not (moved := judgement.count(Verdict.VIOLATED)):
        raise NothingToShow("the risk does not move")
    change = judgement.slack.where(judgement.verdict == Verdict.VIOLATED, 1)
    move = change.where(change > 1, 1 / change)
    worst = move[np.unravel_index(move.values.argmax(), move.shape)]
    return (
        f"Counting every target and change of parity, the risk at {WIDE} differs from that at the "
        f"largest m by more than a factor {MARGIN} at {moved:,} of "
        f"{counted(judgement.checked, 'grid point')}: by up to {number(float(worst), 3)}×, "
        f"at {briefly(worst)}."
    )


@figure("m")
def risk_against_m(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The paper's headline. Coding all m weights would cost about αm log n/2n; coding the leading
    d(d+3)/2 directions costs the same at every width. The paper's bound exists only where ε₁ < 1.
    """
    part = take(cube, "risk", ["m"], selectors)
    naive = (part.alpha * np.log(part.n) / (2 * part.n)) * part.m
    band(
        ax,
        part.m,
        naive.where(part.m < np.inf),
        label="coding every weight: αm log n/2n",
        color=COLOURS[6],
        linestyle=":",
    )
    bound_lines(ax, part, "m", "bound", "bound_sharp")
    risk_lines(ax, part, "m")
    finish(ax, "Does the risk grow with the width?", part.risk, "m", "nats per example")


@figure("alpha")
def kl_against_alpha(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """A larger α makes the grid coarser. It also changes the Rényi loss itself, so the values of α are
    compared by the Kullback–Leibler divergence.
    """
    part = take(cube, "kl", ["alpha", "n"], selectors)
    sizes = spaced(part.n, 5)
    for index, n in enumerate(sizes):
        curve(ax, part.kl.sel(n=n), "alpha", named("n", n), **style(index))
    for n in sizes:
        mark(ax, part.sel(n=n), "kl", "alpha", parity=True)
    finish(ax, "What does a larger α cost?", part.kl, "alpha", "KL divergence (nats)")


@figure("d")
def risk_against_d(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """The code has d(d+3)/2 directions, so the leading term of the bound grows like d²."""
    part = take(cube, "risk", ["d"], selectors)
    bound_lines(ax, part, "d", "bound", "bound_sharp")
    risk_lines(ax, part, "d")
    finish(ax, "How does the risk grow with the input dimension?", part.risk, "d", "nats per example")


CLAIMS = (bound_does_not_grow, risk_stays)
FINDINGS = (_exponent, _moves)
FIGURES = (risk_against_m, kl_against_alpha, risk_against_d)
