"""How a claim is judged at each grid point. A point where either side is NaN is not checked.

One violation refutes a claim, so `violated` is corrected for the number of points (Bonferroni). A claim
stands only if it held everywhere, which needs no correction, so `held` is judged point by point.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import xarray as xr
from scipy.special import bdtr, bdtrc

from mdlsweep.analysis.summary import moments, seed_means, t_quantile

#: The chance that a true claim shows as violated anywhere on its grid.
FALSE_ALARM = 0.001
#: The chance that a point where a claim is false shows as held: one side of a 95% interval.
FALSE_PASS = 0.025
#: Relative differences below this are rounding.
ROUNDING = 1e-9

Values = xr.DataArray | float


class Verdict(IntEnum):
    UNCHECKED = 0
    HELD = 1
    VACUOUS = 2
    UNDECIDED = 3
    VIOLATED = 4


@dataclass(frozen=True)
class Claim:
    """A result's name in its source ("Theorem 4"), and what it asserts in terms of a cube's variables."""

    name: str
    statement: str


@dataclass(frozen=True)
class Judgement:
    """A claim's `Verdict` and slack at each grid point. `basis` says what one point is."""

    claim: Claim
    basis: str
    verdict: xr.DataArray
    slack: xr.DataArray
    slack_is: str

    def count(self, verdict: Verdict) -> int:
        return int(np.count_nonzero(self.verdict.values == verdict))

    @property
    def checked(self) -> int:
        return self.verdict.size - self.count(Verdict.UNCHECKED)


def _verdict(
    checked: xr.DataArray, held: xr.DataArray, vacuous: Values, violated: xr.DataArray
) -> xr.DataArray:
    verdict = xr.where(held, Verdict.HELD.value, Verdict.UNDECIDED.value)
    verdict = xr.where(violated, Verdict.VIOLATED.value, xr.where(vacuous, Verdict.VACUOUS.value, verdict))
    return verdict.where(checked, Verdict.UNCHECKED.value).astype(np.int8)


def _paired(measured: Values, bound: Values) -> tuple[xr.DataArray, xr.DataArray]:
    """Both sides on the same cells."""
    return measured + 0 * xr.DataArray(bound).clip(-1, 1), bound + 0 * xr.DataArray(measured).clip(-1, 1)


def _slack(measured: xr.DataArray, bound: xr.DataArray, ratio: bool) -> tuple[xr.DataArray, str]:
    if ratio:
        return bound / measured.where(measured > 0), "larger side ÷ smaller"
    return bound - measured, "larger side − smaller"


def _test_mean(
    small: xr.DataArray, large: xr.DataArray, over: str, error: Values = 0.0, sides: int = 1
) -> tuple[xr.DataArray, xr.DataArray, xr.DataArray]:
    """Where E small ≤ E large is checked, held and violated, by Student's t on the paired differences."""
    gap, se, count = moments(large - small, over)
    gap = gap + ROUNDING * abs(small.mean(over))
    se = (se**2 + error**2) ** 0.5
    checked = count > 0
    alarm = FALSE_ALARM / (sides * max(1, int(checked.sum())))
    return checked, gap >= se * t_quantile(count, FALSE_PASS), gap < -se * t_quantile(count, alarm)


def always_at_most(
    claim: Claim,
    measured: Values,
    bound: Values,
    *,
    tolerance: Values = 0.0,
    vacuous_above: Values = np.inf,
    ratio: bool = True,
) -> list[Judgement]:
    """measured ≤ bound in every cell, up to rounding and the known numerical error `tolerance`."""
    small, large = _paired(measured, bound)
    violated = small > large + tolerance + ROUNDING * abs(large)
    verdict = _verdict(small.notnull(), ~violated, large > vacuous_above, violated)
    return [Judgement(claim, "each cell", verdict, *_slack(small, large, ratio))]


def mean_at_most(
    claim: Claim,
    measured: Values,
    bound: Values,
    *,
    error: Values = 0.0,
    vacuous_above: Values = np.inf,
    ratio: bool = True,
) -> list[Judgement]:
    """E measured ≤ E bound over the data: for each network if there are replicates, and pooled over seeds.

    `error` is a cell's standard error from numerical integration, which averaging is not trusted to reduce.
    The pool is of the networks for which both sides exist; a claim for each network holds for any such pool.
    With `ratio=False` the slack is a difference, for sides that may be negative.
    """
    small, large = _paired(measured, bound)
    if "replicate" in small.dims:
        whole = small.notnull().all("replicate")
        small, large = small.where(whole), large.where(whole)
    sides = small, large, (error + 0 * small).fillna(0).where(small.notnull()), vacuous_above + 0 * small

    def judge(
        basis: str, over: str, small: xr.DataArray, large: xr.DataArray, *rest: xr.DataArray
    ) -> Judgement:
        error, trivial = (side.mean(over) for side in rest)
        checked, held, violated = _test_mean(small, large, over, error)
        small, large = small.mean(over), large.mean(over)
        verdict = _verdict(checked, held, large > trivial, violated)
        return Judgement(claim, basis, verdict, *_slack(small, large, ratio))

    judgements = []
    if small.sizes.get("replicate", 1) > 1:
        judgements.append(judge("each network", "replicate", *sides))
    if small.sizes["seed"] > 1 or not judgements:
        judgements.append(judge("pooled over seeds", "seed", *map(seed_means, sides)))
    return judgements


def mean_within(claim: Claim, measured: Values, reference: Values, factor: float) -> list[Judgement]:
    """The means over seeds of two positive quantities differ by at most `factor`, either way.

    This is a test of equivalence, paired by seed: too few seeds leave it undecided, never held.
    """
    first, second = map(seed_means, _paired(measured, reference))
    checked, under, too_high = _test_mean(first, factor * second, "seed", sides=2)
    _, over, too_low = _test_mean(second, factor * first, "seed", sides=2)
    verdict = _verdict(checked, under & over, False, too_high | too_low)
    scale = second.mean("seed")
    slack = first.mean("seed") / scale.where(scale > 0)
    return [Judgement(claim, "pooled over seeds", verdict, slack, "measured ÷ reference")]


def probability_at_least(
    claim: Claim, frequency: xr.DataArray, trials: xr.DataArray, bound: Values, *, basis: str = "over seeds"
) -> list[Judgement]:
    """An event seen with `frequency` in independent `trials` has probability ≥ bound: exact binomial tests.

    A bound of 0 is vacuous.
    """
    seen, least = _paired(frequency.where(trials > 0), bound)
    checked = seen.notnull()
    successes, total = (seen * trials).round().fillna(0).astype(int), trials.astype(int)
    chance = least.fillna(0).clip(0, 1)
    held = xr.apply_ufunc(bdtrc, successes - 1, total, chance) <= FALSE_PASS
    violated = xr.apply_ufunc(bdtr, successes, total, chance) < FALSE_ALARM / max(1, int(checked.sum()))
    verdict = _verdict(checked, held, least <= 0, violated)
    return [Judgement(claim, basis, verdict, (seen - least).where(least > 0), "frequency − bound")]


def event_at_least(claim: Claim, event: xr.DataArray, bound: Values) -> list[Judgement]:
    """`probability_at_least` over the data, for an event that is 1, 0 or NaN in each cell.

    Given the networks the cells are independent, so the pool counts every seed and replicate as a trial.
    """

    def judge(basis: str, over: list[str]) -> list[Judgement]:
        return probability_at_least(claim, event.mean(over), event.count(over), bound, basis=basis)

    judgements = judge("each network", ["replicate"]) if event.sizes.get("replicate", 1) > 1 else []
    if event.sizes["seed"] > 1 or not judgements:
        judgements += judge("pooled over seeds", [dim for dim in ("seed", "replicate") if dim in event.dims])
    return judgements
