"""How an inequality is judged at each grid point. A point where either side is NaN is not checked.

One violation refutes a claim, so `violated` is corrected for the number of points (Bonferroni). A claim
stands only if it held everywhere, which needs no correction, so `held` is judged point by point.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import bdtr, bdtrc, betaincinv

from mdlsweep.analysis.cubes import DRAWS, is_skip_mark, labels_of, skipped, spread
from mdlsweep.analysis.summary import moments, t_quantile, too_skewed

#: The chance that a true claim shows as violated anywhere on its grid.
FALSE_ALARM = 0.001
#: The chance that a point where a claim is false shows as held: one side of a 95% interval.
FALSE_PASS = 0.025
#: Relative differences below this are rounding.
ROUNDING = 1e-9
SKEWED = "the draws are too skewed for Student's interval to be trusted"

Values = xr.DataArray | float


class Verdict(IntEnum):
    UNCHECKED = 0
    HELD = 1
    VACUOUS = 2
    UNDECIDED = 3
    VIOLATED = 4


@dataclass(frozen=True)
class Judgement:
    """A `Verdict` and the slack at each point. `basis` says what one point is."""

    basis: str
    verdict: xr.DataArray
    slack: xr.DataArray
    slack_is: str
    #: What was compared at each point, in the shape of `verdict`: the claim's `left` and `right` sides,
    #: and where they apply 95% limits such as `left_low`, the `trivial` bound, and the `floor` of a
    #: two-sided claim.
    compared: Mapping[str, np.ndarray]
    #: Why a point may be unchecked, in words, with the cells of which that is true.
    unless: Mapping[str, xr.DataArray] = field(default_factory=dict)
    #: What a reader should know of a checked point, likewise.
    remarks: Mapping[str, xr.DataArray] = field(default_factory=dict)

    def count(self, verdict: Verdict) -> int:
        return int(np.count_nonzero(self.verdict.values == verdict))

    @property
    def checked(self) -> int:
        return self.verdict.size - self.count(Verdict.UNCHECKED)


def explained(
    judgements: list[Judgement],
    unless: Mapping[str, xr.DataArray] | None = None,
    remarks: Mapping[str, xr.DataArray] | None = None,
) -> list[Judgement]:
    """The judgements with words added. No verdict changes."""
    return [
        replace(each, unless={**each.unless, **(unless or {})}, remarks={**each.remarks, **(remarks or {})})
        for each in judgements
    ]


def _line_up(arrays: list[xr.DataArray]) -> bool:
    """Whether the arrays have the same labels on each shared axis. `xarray.align` is slow to see it."""
    seen: dict[Hashable, Any] = {}
    for array in arrays:
        for dim in array.dims:
            labels = labels_of(array, dim).values.tolist()
            if seen.setdefault(dim, labels) != labels:
                return False
    return True


class _Sides:
    """A claim's two sides, and whatever else it needs, as arrays on the grid × seed × replicate.

    Arithmetic on DataArrays compares their coordinates at each step, which costs more than the statistics.
    """

    def __init__(self, *values: Values) -> None:
        arrays = [value for value in values if isinstance(value, xr.DataArray)]
        if not _line_up(arrays):
            arrays = list(xr.align(*arrays, copy=False))
        self.sizes = {dim: size for array in arrays for dim, size in array.sizes.items()}
        self.grid = [dim for dim in self.sizes if dim not in DRAWS]
        self.seeds, self.replicates = (self.sizes.get(dim, 1) for dim in DRAWS)
        coords = {name: at for array in reversed(arrays) for name, at in array.coords.variables.items()}
        self.coords = {name: at for name, at in coords.items() if at.ndim and not is_skip_mark(name, at)}
        shape = {dim: self.sizes.get(dim, 1) for dim in (*self.grid, *DRAWS)}
        unneeded = spread(
            skipped(*arrays[: sum(isinstance(side, xr.DataArray) for side in values[:2])]), shape
        )
        aligned = iter(arrays)
        first, second, *self.others = (
            spread(
                next(aligned).variable if isinstance(value, xr.DataArray) else xr.Variable((), value), shape
            )
            for value in values
        )
        absent = unneeded | np.isnan(first) | np.isnan(second)
        self.first, self.second = np.where(absent, np.nan, first), np.where(absent, np.nan, second)

    def judgement(
        self,
        basis: str,
        outcomes: Mapping[Verdict, np.ndarray],
        slack: tuple[np.ndarray, str],
        skewed: np.ndarray | None = None,
        **compared: np.ndarray,
    ) -> Judgement:
        """A point gets the first of the `outcomes` that is true of it, and is otherwise undecided."""
        verdict = np.select([*outcomes.values()], [*outcomes], Verdict.UNDECIDED).astype(np.int8)
        dims = [dim for dim in (*self.grid, *DRAWS)[: verdict.ndim] if dim in self.sizes]
        shape = [self.sizes[dim] for dim in dims]
        coords = {name: at for name, at in self.coords.items() if {*at.dims} <= {*dims}}
        verdicts = xr.DataArray(verdict.reshape(shape), coords, dims)

        def labelled(values: np.ndarray) -> xr.DataArray:
            return verdicts.copy(deep=False, data=np.reshape(values, shape))

        compared = {name: np.reshape(values, shape) for name, values in compared.items()}
        remarks = (
            {}
            if skewed is None
            else {SKEWED: labelled(skewed & np.isin(verdict, (Verdict.HELD, Verdict.VIOLATED)))}
        )
        return Judgement(basis, verdicts, labelled(slack[0]), slack[1], compared, remarks=remarks)


def _outcomes(
    checked: np.ndarray, violated: np.ndarray, vacuous: np.ndarray, held: np.ndarray
) -> dict[Verdict, np.ndarray]:
    return {
        Verdict.UNCHECKED: ~checked,
        Verdict.VIOLATED: violated,
        Verdict.VACUOUS: vacuous,
        Verdict.HELD: held,
    }


def _slack(small: np.ndarray, large: np.ndarray, ratio: bool) -> tuple[np.ndarray, str]:
    if ratio:
        return large / np.where(small > 0, small, np.nan), "upper side ÷ lower"
    return large - small, "upper side − lower"


def _mean(values: np.ndarray) -> np.ndarray:
    return moments(values)[0]


def _means(**sides: np.ndarray) -> dict[str, np.ndarray]:
    """Each side's mean along the last axis, with its own 95% limits."""
    found: dict[str, np.ndarray] = {}
    for name, draws in sides.items():
        mean, se, count = moments(draws)
        half = se * t_quantile(count, FALSE_PASS)
        found |= {name: mean, f"{name}_low": mean - half, f"{name}_high": mean + half}
    return found


def _test_mean(
    small: np.ndarray, large: np.ndarray, error: np.ndarray | float = 0.0, sides: int = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where E small ≤ E large is checked, violated and held, by Student's t on the paired differences."""
    gap, se, count = moments(large - small + ROUNDING * abs(small))
    se, checked = np.hypot(se, error), count > 0
    alarm = FALSE_ALARM / (sides * max(1, int(checked.sum())))
    return checked, gap < -se * t_quantile(count, alarm), gap >= se * t_quantile(count, FALSE_PASS)


@np.errstate(all="ignore")
def always_at_most(
    measured: Values,
    bound: Values,
    *,
    tolerance: Values = 0.0,
    vacuous_above: Values = np.inf,
    ratio: bool = True,
) -> list[Judgement]:
    """measured ≤ bound in every cell, up to rounding and the known numerical error `tolerance`."""
    sides = _Sides(measured, bound, tolerance, vacuous_above)
    small, large, (allowed, trivial) = sides.first, sides.second, sides.others
    violated = small - large > np.nan_to_num(allowed) + ROUNDING * np.minimum(abs(small), abs(large))
    outcomes = _outcomes(~np.isnan(small), violated, large > trivial, ~violated)
    slack = _slack(small, large, ratio)
    return [sides.judgement("each cell", outcomes, slack, left=small, right=large, trivial=trivial)]


@np.errstate(all="ignore")
def mean_at_most(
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
    sides = _Sides(measured, bound, error, vacuous_above)
    # The replicates that did not fail would be a biased subset.
    partial = np.isnan(sides.first).any(axis=-1, keepdims=True)
    parts = (sides.first, sides.second, np.nan_to_num(sides.others[0]), sides.others[1])
    cells = [np.where(partial, np.nan, part) for part in parts]

    def judge(basis: str, draws: list[np.ndarray]) -> Judgement:
        small, large, error, trivial = draws
        means = _means(left=small, right=large) | {"trivial": _mean(trivial)}
        checked, violated, held = _test_mean(small, large, _mean(error))
        outcomes = _outcomes(checked, violated, means["right"] > means["trivial"], held)
        slack = _slack(means["left"], means["right"], ratio)
        return sides.judgement(basis, outcomes, slack, too_skewed(large - small), **means)

    judgements = [judge("each network", cells)] if sides.replicates > 1 else []
    if sides.seeds > 1 or not judgements:
        judgements.append(judge("pooled over seeds", [part.mean(axis=-1) for part in cells]))
    return judgements


@np.errstate(all="ignore")
def mean_within(measured: Values, reference: Values, factor: float) -> list[Judgement]:
    """The means over seeds of two positive quantities differ by at most `factor`, either way.

    This is a test of equivalence, paired by seed: too few seeds leave it undecided, never held.
    """
    sides = _Sides(measured, reference)
    first, second = sides.first.mean(axis=-1), sides.second.mean(axis=-1)
    checked, too_high, under = _test_mean(first, factor * second, sides=2)
    _, too_low, over = _test_mean(second, factor * first, sides=2)
    outcomes = {Verdict.UNCHECKED: ~checked, Verdict.VIOLATED: too_high | too_low, Verdict.HELD: under & over}
    means, level = _means(left=first), _mean(second)
    slack = _slack(level, means["left"], ratio=True)[0], "measured ÷ reference"
    return [
        sides.judgement(
            "pooled over seeds", outcomes, slack, None, **means, right=level * factor, floor=level / factor
        )
    ]


def _binomial(
    sides: _Sides, basis: str, seen: np.ndarray, least: np.ndarray, trials: np.ndarray, vacuous: Any = False
) -> Judgement:
    checked = ~np.isnan(seen) & (trials > 0)
    successes, total = (np.nan_to_num(each).round().astype(int) for each in (seen * trials, trials))
    chance = np.nan_to_num(least).clip(0, 1)
    held = bdtrc(successes - 1, total, chance) <= FALSE_PASS
    violated = bdtr(successes, total, chance) < FALSE_ALARM / max(1, int(checked.sum()))
    low, high = (
        np.where(
            checked, (count > 0) * betaincinv(np.maximum(count, 1), total - count + 1, FALSE_PASS), np.nan
        )
        for count in (successes, total - successes)
    )
    outcomes = _outcomes(checked, violated, (least <= 0) | (vacuous > 0), held)
    slack = np.where(least > 0, seen - least, np.nan), "frequency − bound"
    return sides.judgement(basis, outcomes, slack, left=seen, left_low=low, left_high=1 - high, right=least)


def probability_at_least(
    frequency: xr.DataArray, trials: xr.DataArray, bound: Values, *, vacuous: Values = False
) -> list[Judgement]:
    """An event seen with `frequency` in `trials` seeds has probability ≥ bound: exact binomial tests.

    A bound of 0 is vacuous, and so is any where `vacuous` is true.
    """
    sides = _Sides(frequency, bound, trials, vacuous)
    return [
        _binomial(
            sides, "over seeds", *(each[..., 0, 0] for each in (sides.first, sides.second, *sides.others))
        )
    ]


def event_at_least(event: xr.DataArray, bound: Values) -> list[Judgement]:
    """`probability_at_least` over the data, for an event that is 1, 0 or NaN in each cell.

    Given the networks the cells are independent, so the pool counts every seed and replicate as a trial.
    """
    sides = _Sides(event, bound)

    def judge(basis: str, shape: tuple[int, ...]) -> Judgement:
        seen, _, trials = moments(sides.first.reshape(shape))
        return _binomial(sides, basis, seen, _mean(sides.second.reshape(shape)), trials)

    cells = sides.first.shape
    judgements = [judge("each network", cells)] if sides.replicates > 1 else []
    if sides.seeds > 1 or not judgements:
        judgements.append(judge("pooled over seeds", (*cells[:-2], sides.seeds * sides.replicates)))
    return judgements
