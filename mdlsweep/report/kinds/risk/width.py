"""The paper's headline: neither the bound nor the risk depends on the width m, once m is large.

The paper claims this of the bound. The risk does move with m in narrow networks, for targets whose own size
depends on m, and where ε₁ changes the parity of most axes of the grid, so that 0 enters or leaves it. Those
cases are outside the claim, and the largest such move is reported as a finding.
"""

import numpy as np
import xarray as xr

from mdlsweep.analysis.summary import seed_means
from mdlsweep.report.kinds.spectrum import WIDE, is_wide
from mdlsweep.report.slices import where
from mdlsweep.report.verdicts import Claim, Judgement, mean_at_most, mean_within
from mdlsweep.theory.spectrum import directions

MARGIN = 1.25
FADING_TARGETS = ["sphere", "tail"]

BOUND = Claim(
    "Independence of m (bound)", f"E bound at the largest m is at most {MARGIN} times that at any {WIDE}"
)
RISK = Claim(
    "Independence of m (risk)",
    f"E risk at {WIDE} is within a factor {MARGIN} of that at the largest m, "
    "if the target keeps its size and most of the grid its parity. The paper claims only the bound",
)


def _pairs(cube: xr.Dataset) -> tuple[xr.Dataset, xr.Dataset, xr.DataArray]:
    """The paper's two codes at each smaller width and at the largest, and the pairs that `RISK` covers."""
    codes = cube.estimator.isin(["mdl", "mdl_exact"]).values
    order = np.argsort(cube.m.values)
    cube = cube[["risk", "bound", "even_axes"]].isel(estimator=codes)
    narrower, widest = cube.isel(m=order[:-1]), cube.isel(m=order[-1], drop=True)
    flipped = abs(narrower.even_axes - widest.even_axes) > directions(cube.d) / 2
    return narrower, widest, is_wide(narrower) & ~flipped & ~cube.target.isin(FADING_TARGETS)


def width_claims(cube: xr.Dataset) -> list[Judgement]:
    narrower, widest, covered = _pairs(cube)
    return [
        *mean_at_most(BOUND, widest.bound, MARGIN * narrower.bound.where(is_wide(narrower))),
        *mean_within(RISK, narrower.risk.where(covered), widest.risk, MARGIN),
    ]


def width_findings(cube: xr.Dataset) -> list[str]:
    """The largest move of the mean risk among the grid points that `RISK` leaves out, wholly or in part."""
    narrower, widest, covered = _pairs(cube)
    first, second = (seed_means(part.risk).mean("seed", skipna=False) for part in (narrower, widest))
    outside = ~covered.all("seed") & (first > 0) & (second > 0)
    move = abs(np.log(first.where(outside) / second)).fillna(0)
    if cube.sizes["seed"] < 2 or not (move > np.log(MARGIN)).any():
        return []
    worst = move[np.unravel_index(move.values.argmax(), move.shape)]
    return [
        "With a narrow network, a fading target or a change of the grid's parity, the mean risk does depend "
        f"on m: by up to {np.exp(float(worst)):.1f}× ({where(worst)})."
    ]
