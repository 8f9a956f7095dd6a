"""The paper's headline: neither the bound nor the risk depends on the width m, once m is large.

The paper claims this of the bound. The risk does move with m in narrow networks, for targets whose own size
depends on m, and where ε₁ changes the parity of most axes of the grid, so that 0 enters or leaves it. Those
cases are outside the claim. So that this hides nothing, a finding gives the same test with them put back.
"""

from contextlib import suppress

import numpy as np
import xarray as xr

from mdlsweep.analysis.exponent import fit_exponent
from mdlsweep.report.figures.drawing import number
from mdlsweep.report.judging.verdicts import Claim, Judgement, Verdict, mean_at_most, mean_within
from mdlsweep.report.kinds.spectrum import WIDE, is_wide
from mdlsweep.report.slices import NothingToShow, briefly, counted, take
from mdlsweep.theory.spectrum import directions

MARGIN = 1.25
CODES = ["mdl", "mdl_exact"]
FADING_TARGETS = ["sphere", "tail"]

BOUND = Claim(
    "Independence of m (bound)", f"E bound at the largest m is at most {MARGIN} times that at any {WIDE}"
)
RISK = Claim(
    "Independence of m (risk)",
    f"E risk at {WIDE} is within a factor {MARGIN} of that at the largest m, "
    f"but for the targets {' and '.join(FADING_TARGETS)}, and networks in which more than half of the "
    "grid's axes change parity. The paper claims only the bound",
)


def _pairs(cube: xr.Dataset) -> tuple[xr.Dataset, xr.Dataset, xr.DataArray]:
    """The paper's two codes at each smaller width and at the largest, and the pairs that `RISK` covers."""
    codes = cube.estimator.isin(CODES).values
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
    """How the risk goes with m on the default slice, and where it does move if no case is left out."""
    found = []
    with suppress(NothingToShow):
        risk = take(cube, "risk", ["m"], {}).risk
        if exponent := fit_exponent(risk, "m"):
            found.append(f"At {briefly(risk)} the risk goes as m to the power {exponent}.")
    narrower, widest, _ = _pairs(cube)
    (judgement,) = mean_within(RISK, narrower.risk.where(is_wide(narrower)), widest.risk, MARGIN)
    if moved := judgement.count(Verdict.VIOLATED):
        ratio = judgement.slack.where(judgement.verdict == Verdict.VIOLATED, 1)
        move = ratio.where(ratio > 1, 1 / ratio)
        worst = move[np.unravel_index(move.values.argmax(), move.shape)]
        found.append(
            f"Counting every target and change of parity, the risk at {WIDE} differs from that at the "
            f"largest m by more than a factor {MARGIN} at {moved:,} of "
            f"{counted(judgement.checked, 'grid point')}: by up to "
            f"{number(float(worst), digits=2)}×, at {briefly(worst)}."
        )
    return found
