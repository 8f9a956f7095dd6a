"""The cells that a reader must know about: missing, undefined, failed, or not proved optimal."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import xarray as xr

from mdlsweep.report.figures.drawing import number
from mdlsweep.report.slices import where
from mdlsweep.statuses import OK, STATUSES, reasons

MOST_REASONS = 8


@dataclass(frozen=True)
class Trouble:
    """Cells that are in one state for one reason, and the first of them."""

    state: str
    reason: str
    count: int
    example: str


def troubles(cube: xr.Dataset) -> list[Trouble]:
    """For each state but ok, its commonest reasons; then the cells whose search stopped at its budget."""
    status, why = cube.status.values.ravel(), reasons(cube).transpose(*cube.status.dims).values.ravel()

    def cell(cells: xr.DataArray, flat: int) -> str:
        return where(cells[np.unravel_index(flat, cells.shape)])

    found = []
    for code in sorted(set(range(len(STATUSES))) - {OK}, reverse=True):
        places = np.flatnonzero(status == code)
        texts = why[places].tolist()
        common = Counter(texts).most_common(MOST_REASONS)
        for reason, count in common:
            found.append(
                Trouble(STATUSES[code], reason, count, cell(cube.status, places[texts.index(reason)]))
            )
        if rest := len(texts) - sum(count for _, count in common):
            found.append(Trouble(STATUSES[code], "other reasons; see mdlsweep.reasons", rest, ""))
    if "optimality_gap" in cube and (count := int((cube.optimality_gap > 0).sum())):
        gaps = cube.optimality_gap.fillna(0)
        worst = number(float(gaps.max()), digits=2)
        reason = f"the search stopped at its node budget, within about {worst} nats of the optimum"
        found.append(Trouble("unproved", reason, count, cell(gaps, int(gaps.values.argmax()))))
    return found
