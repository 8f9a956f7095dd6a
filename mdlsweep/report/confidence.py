"""Verdicts on the confidence bounds of `penalty` and `deep`."""

from dataclasses import replace

import xarray as xr

from mdlsweep.report.verdicts import Claim, Judgement, Verdict, probability_at_least


def informative(cube: xr.Dataset, bound: str) -> xr.DataArray:
    """1 where a bound shows that its estimate is no worse than predicting 0, 0 where not, and else NaN."""
    return (cube[bound] <= cube.null_loss).where(cube[bound].notnull())


def coverage_claim(claim: Claim, cube: xr.Dataset, coverage: str, bound: str) -> list[Judgement]:
    """The bound holds with probability 1 − δ. Unless violated, it is vacuous if it is so for most seeds."""
    (judgement,) = probability_at_least(claim, cube[coverage], cube.seeds_used, 1 - cube.delta)
    share = informative(cube, bound)
    vacuous = (2 * share.sum("seed") < share.count("seed")) & (judgement.verdict != Verdict.VIOLATED)
    return [replace(judgement, verdict=judgement.verdict.where(~vacuous, Verdict.VACUOUS.value))]
