"""The cells that a reader must know about: missing, undefined, failed, or not proved optimal."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from mdlsweep.report.wording import named, number, where
from mdlsweep.statuses import MISSING, OK, SKIPPED, STATUSES

_NUMBER = re.compile(r"(?<![\w.])(-?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?(?<!,))")
_UNSPOKEN = {MISSING: "not computed yet", SKIPPED: "not needed: the point had reached its precision"}


@dataclass(frozen=True)
class Trouble:
    """Cells that are in one state for one cause, and the first of them."""

    state: str
    cause: str
    count: int
    example: str


def _cause(reasons: Sequence[list[str]]) -> str:
    """Reasons that differ only in their numbers, split at those, as one sentence."""
    pieces = [list(dict.fromkeys(piece)) for piece in zip(*reasons, strict=True)]
    return "".join(" or ".join(each) if len(each) < 4 else f"{each[0]}, …, {each[-1]}" for each in pieces)


def troubles(cube: xr.Dataset) -> list[Trouble]:
    """Every cell that is not ok, by state and cause; then those whose search stopped at its budget."""
    status, codes = cube.status.values.ravel(), cube.reason.transpose(*cube.status.dims).values.ravel()
    meanings = json.loads(cube.reason.attrs["meanings"])

    def cell(cells: xr.DataArray, flat: int) -> str:
        return where(cells[np.unravel_index(flat, cells.shape)])

    found = []
    for state in sorted({*np.unique(status).tolist()} - {OK}, key=lambda state: (state == SKIPPED, -state)):
        places = np.flatnonzero(status == state)
        causes: dict[tuple[str, ...], list[tuple[list[str], int, int]]] = {}
        for code, first, count in zip(*np.unique(codes[places], True, return_counts=True), strict=True):
            pieces = _NUMBER.split(meanings[code] or _UNSPOKEN.get(state, "no reason was given"))
            causes.setdefault(tuple(pieces[::2]), []).append((pieces, places[first], int(count)))
        groups = [tuple(zip(*group, strict=True)) for group in causes.values()]
        for reasons, firsts, counts in sorted(groups, key=lambda group: -sum(group[2])):
            found.append(
                Trouble(STATUSES[state], _cause(reasons), sum(counts), cell(cube.status, min(firsts)))
            )
    if {"optimality_gap", "code_length"} <= {*cube} and (count := int((cube.optimality_gap > 0).sum())):
        gaps = cube.optimality_gap.fillna(0)
        worst = number(float(gaps.max()))
        cause = f"the search stopped at its node budget, within about {worst} nats of the optimum"
        found.append(Trouble("unproved", cause, count, cell(gaps, int(gaps.values.argmax()))))
    return found


def short_of_precision(cube: xr.Dataset) -> list[str]:
    """The grid points at which `until` reached its most seeds, each with the precision that it has."""
    points = []
    for each in json.loads(cube.attrs.get("at_max", "[]")):
        at = ", ".join(named(axis, label) for axis, label in each["point"].items()) or "the only point"
        reached = (
            f"{name}: {number(half) if half else 'unknown'}" for name, half in each["precision"].items()
        )
        points.append(f"{at} (precision of {', '.join(reached)})")
    return points
