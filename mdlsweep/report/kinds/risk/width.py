"""The paper's headline: neither the bound nor the risk grows with the width m.

The paper claims this of the bound. The width also sets ε₁ and the eigenvalues, and through them the number of
grid points on each axis. Where that changes parity on most axes, 0 enters or leaves the grid and the risk jumps
either way. Such pairs of networks are reported as a finding, apart from the claim.
"""

import numpy as np
import xarray as xr

from mdlsweep.analysis.summary import seed_means
from mdlsweep.report.slices import where
from mdlsweep.report.verdicts import Claim, Judgement, mean_at_most, mean_within

MARGIN = 1.25

BOUND = Claim("Bound free of m", f"E bound at the largest m is at most {MARGIN} times that at a smaller m")
RISK = Claim(
    "Independence of m",
    f"E risk is within a factor {MARGIN} of its value at the largest m, unless most of the grid changes parity",
)


def _pairs(cube: xr.Dataset) -> tuple[xr.Dataset, xr.Dataset, xr.DataArray]:
    """The paper's two codes at each smaller width and at the largest, and where the parity differs."""
    codes = cube.estimator.isin(["mdl", "mdl_exact"]).values
    cube = cube[["risk", "bound", "even_axes"]].isel(estimator=codes).sortby("m")
    narrower, widest = cube.isel(m=slice(-1)), cube.isel(m=-1, drop=True)
    return narrower, widest, abs(narrower.even_axes - widest.even_axes) > cube.d * (cube.d + 3) / 4


def width_claims(cube: xr.Dataset) -> list[Judgement]:
    narrower, widest, flipped = _pairs(cube)
    return [
        *mean_at_most(BOUND, widest.bound, MARGIN * narrower.bound),
        *mean_within(RISK, narrower.risk.where(~flipped), widest.risk, MARGIN),
    ]


def width_findings(cube: xr.Dataset) -> list[str]:
    """The largest jump of the mean risk among the grid points where every seed changes parity."""
    narrower, widest, flipped = _pairs(cube)
    first, second = (seed_means(part.risk).mean("seed", skipna=False) for part in (narrower, widest))
    jump = abs(np.log((first / second).where(flipped.all("seed") & (first > 0) & (second > 0)))).fillna(0)
    if cube.sizes["seed"] < 2 or not (jump > np.log(MARGIN)).any():
        return []
    worst = jump[np.unravel_index(jump.values.argmax(), jump.shape)]
    return [
        f"Where the width changes the grid's parity, the mean risk differs from that at the largest m by up to "
        f"{np.exp(float(worst)):.1f}× ({where(worst)})."
    ]
