"""The paper's headline: neither the bound nor the risk grows with the width m."""

import xarray as xr

from mdlsweep.report.verdicts import Claim, Judgement, mean_at_most, mean_within

MARGIN = 1.25

RISK = Claim("Independence of m", f"E risk is within a factor {MARGIN} of its value at the largest m")
BOUND = Claim("Bound free of m", f"E bound at the largest m is at most {MARGIN} times that at a smaller m")


def width_claims(cube: xr.Dataset) -> list[Judgement]:
    """Each width against the largest, paired by seed, for the paper's two codes."""
    cube = cube[["risk", "bound"]].isel(estimator=cube.estimator.isin(["mdl", "mdl_exact"]).values)
    narrower, widest = cube.isel(m=slice(-1)), cube.isel(m=-1, drop=True)
    return [
        *mean_within(RISK, narrower.risk, widest.risk, MARGIN),
        *mean_at_most(BOUND, widest.bound, MARGIN * narrower.bound),
    ]
