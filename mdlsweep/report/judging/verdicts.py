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


class _Sides:
    """A claim's two sides on the same cells, and whatever else it needs, as bare Variables.

    Arithmetic on DataArrays compares their coordinates at each step, which costs more than the statistics.
    """

    def __init__(self, claim: Claim, *values: Values) -> None:
        arrays = xr.align(
            *(v if isinstance(v, xr.DataArray) else xr.DataArray(v) for v in values), copy=False
        )
        sizes = {dim: size for array in arrays for dim, size in array.sizes.items()}
        small, large, *self.others = (array.variable.to_base_variable().set_dims(sizes) for array in arrays)
        both = small.notnull() & large.notnull()
        self.claim, self.small, self.large = claim, small.where(both), large.where(both)
        self.coords = {dim: array[dim].variable for array in arrays for dim in array.xindexes}

    def judgement(
        self, basis: str, outcomes: dict[Verdict, xr.Variable], slack: xr.Variable, slack_is: str
    ) -> Judgement:
        """A point gets the first of the `outcomes` that is true of it, and is otherwise undecided."""
        conditions = [outcome.transpose(*slack.dims).values for outcome in outcomes.values()]
        verdict = np.select(conditions, [*outcomes], Verdict.UNDECIDED).astype(np.int8)
        labelled = xr.DataArray(
            verdict, {d: self.coords[d] for d in slack.dims if d in self.coords}, slack.dims
        )
        return Judgement(self.claim, basis, labelled, labelled.copy(deep=False, data=slack.values), slack_is)


def _outcomes(
    checked: xr.Variable, violated: xr.Variable, vacuous: xr.Variable, held: xr.Variable
) -> dict[Verdict, xr.Variable]:
    return {
        Verdict.UNCHECKED: ~checked,
        Verdict.VIOLATED: violated,
        Verdict.VACUOUS: vacuous,
        Verdict.HELD: held,
    }


def _slack(measured: xr.Variable, bound: xr.Variable, ratio: bool) -> tuple[xr.Variable, str]:
    if ratio:
        return bound / measured.where(measured > 0), "upper side ÷ lower"
    return bound - measured, "upper side − lower"


def _mean(values: xr.Variable, over: str) -> xr.Variable:
    count = values.count(over)
    return values.sum(over) / count.where(count > 0)


def _test_mean(
    small: xr.Variable, large: xr.Variable, over: str, error: xr.Variable | float = 0.0, sides: int = 1
) -> tuple[xr.Variable, xr.Variable, xr.Variable]:
    """Where E small ≤ E large is checked, violated and held, by Student's t on the paired differences."""
    gap, se, count = moments(large - small + ROUNDING * abs(small), over)
    se = (se**2 + error**2) ** 0.5
    checked = count > 0
    alarm = FALSE_ALARM / (sides * max(1, int(checked.sum())))
    return checked, gap < -se * t_quantile(count, alarm), gap >= se * t_quantile(count, FALSE_PASS)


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
    sides = _Sides(claim, measured, bound, tolerance, vacuous_above)
    small, large, (allowed, trivial) = sides.small, sides.large, sides.others
    violated = small > large + allowed.fillna(0) + ROUNDING * abs(large)
    outcomes = _outcomes(small.notnull(), violated, large > trivial, ~violated)
    return [sides.judgement("each cell", outcomes, *_slack(small, large, ratio))]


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
    sides = _Sides(claim, measured, bound, error, vacuous_above)
    whole = seed_means(sides.small).notnull()  # the replicates that did not fail would be a biased subset
    cells = [
        side.where(whole) for side in (sides.small, sides.large, sides.others[0].fillna(0), sides.others[1])
    ]
    networks = [seed_means(side) for side in cells]

    def judge(basis: str, over: str, draws: list[xr.Variable], means: list[xr.Variable]) -> Judgement:
        small, large, error, trivial = means
        checked, violated, held = _test_mean(draws[0], draws[1], over, error)
        outcomes = _outcomes(checked, violated, large > trivial, held)
        return sides.judgement(basis, outcomes, *_slack(small, large, ratio))

    judgements = []
    if sides.small.sizes.get("replicate", 1) > 1:
        judgements.append(judge("each network", "replicate", cells, networks))
    if sides.small.sizes["seed"] > 1 or not judgements:
        judgements.append(
            judge("pooled over seeds", "seed", networks, [_mean(side, "seed") for side in networks])
        )
    return judgements


def mean_within(claim: Claim, measured: Values, reference: Values, factor: float) -> list[Judgement]:
    """The means over seeds of two positive quantities differ by at most `factor`, either way.

    This is a test of equivalence, paired by seed: too few seeds leave it undecided, never held.
    """
    sides = _Sides(claim, measured, reference)
    first, second = seed_means(sides.small), seed_means(sides.large)
    checked, too_high, under = _test_mean(first, factor * second, "seed", sides=2)
    _, too_low, over = _test_mean(second, factor * first, "seed", sides=2)
    outcomes = {Verdict.UNCHECKED: ~checked, Verdict.VIOLATED: too_high | too_low, Verdict.HELD: under & over}
    slack, _ = _slack(_mean(second, "seed"), _mean(first, "seed"), ratio=True)
    return [sides.judgement("pooled over seeds", outcomes, slack, "measured ÷ reference")]


def _binomial(
    sides: _Sides, basis: str, seen: xr.Variable, least: xr.Variable, trials: xr.Variable
) -> Judgement:
    checked = seen.notnull() & (trials > 0)
    successes, total = (seen * trials).round().fillna(0).astype(int), trials.fillna(0).astype(int)
    chance = least.fillna(0).clip(0, 1)
    held = xr.apply_ufunc(bdtrc, successes - 1, total, chance) <= FALSE_PASS
    violated = xr.apply_ufunc(bdtr, successes, total, chance) < FALSE_ALARM / max(1, int(checked.sum()))
    outcomes = _outcomes(checked, violated, least <= 0, held)
    return sides.judgement(basis, outcomes, (seen - least).where(least > 0), "frequency − bound")


def probability_at_least(
    claim: Claim, frequency: xr.DataArray, trials: xr.DataArray, bound: Values, *, basis: str = "over seeds"
) -> list[Judgement]:
    """An event seen with `frequency` in independent `trials` has probability ≥ bound: exact binomial tests.

    A bound of 0 is vacuous.
    """
    sides = _Sides(claim, frequency, bound, trials)
    return [_binomial(sides, basis, sides.small, sides.large, *sides.others)]


def event_at_least(claim: Claim, event: xr.DataArray, bound: Values) -> list[Judgement]:
    """`probability_at_least` over the data, for an event that is 1, 0 or NaN in each cell.

    Given the networks the cells are independent, so the pool counts every seed and replicate as a trial.
    """
    sides = _Sides(claim, event, bound)

    def judge(basis: str, *over: str) -> Judgement:
        trials = sides.small.count(over)
        seen, least = (side.sum(over) / trials.where(trials > 0) for side in (sides.small, sides.large))
        return _binomial(sides, basis, seen, least, trials)

    judgements = [judge("each network", "replicate")] if event.sizes.get("replicate", 1) > 1 else []
    if event.sizes["seed"] > 1 or not judgements:
        judgements.append(
            judge("pooled over seeds", *(dim for dim in ("seed", "replicate") if dim in event.dims))
        )
    return judgements
