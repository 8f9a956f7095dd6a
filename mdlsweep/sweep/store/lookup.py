"""Which of a study's cells the store holds, and why it lacks the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mdlsweep.statuses import FAILED, MISSING, OK, UNDEFINED
from mdlsweep.sweep.keys.methods import difference
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.store.records import Cells
from mdlsweep.sweep.store.segments import Segment


@dataclass(frozen=True)
class Match:
    """Stored cells that lie on a study's grid."""

    segment: Segment
    cells: Cells
    rows: np.ndarray  # which of `cells`
    index: tuple[np.ndarray, ...]  # where on the grid
    current: np.ndarray  # whether their recipe gives the values of the study's own

    def where(self, keep: np.ndarray) -> "Match":
        index = tuple(axis[keep] for axis in self.index)
        return Match(self.segment, self.cells, self.rows[keep], index, self.current[keep])

    def column(self, name: str) -> np.ndarray:
        return self.cells.rows[name][self.rows]

    def checksum(self) -> int:
        """Of the finished cells' values. Checksums of parts add up, modulo 2⁶⁴, in any order."""
        done = np.zeros(len(self.cells.rows), bool)
        done[self.rows] = is_done(self.column("status"))
        values = (
            self.cells.rows["scalars"][done],
            self.cells.vectors[np.repeat(done, self.cells.rows["length"])],
        )
        return sum(int(each.view(np.uint64).sum()) for each in values)

    def recipe_pairs(self, study: Study) -> Iterator[tuple[np.ndarray, dict[str, Any], dict[str, Any]]]:
        """Each stored recipe with the study's own for the same cells, and a mask of those cells."""
        old, new = self.column("recipe"), study.recipe_codes[self.index]
        _, first, pair = np.unique(old - new, return_index=True, return_inverse=True)
        for i, row in enumerate(first):
            yield pair == i, self.segment.recipe(old[row]), study.keys.recipes[f"{new[row]:016x}"]


def is_done(status: np.ndarray) -> np.ndarray:
    return (status == OK) | (status == UNDEFINED)


def match_cells(study: Study, segment: Segment, cells: Cells) -> Match:
    axes = list(study.config.grid)
    alike = segment.header["layout"]["axes"] == axes
    rows, index = study.locate(cells.rows["coordinates"] if alike else np.empty((0, len(axes)), np.uint64))
    current = study.recipe_codes[index] == cells.rows["recipe"][rows]
    match, others = Match(segment, cells, rows, index, current), np.flatnonzero(~current)
    for mask, was, now in match.where(others).recipe_pairs(study):
        current[others[mask]] = not difference(was, now)
    return match


def matches(study: Study, segments: Sequence[Segment]) -> Iterator[Match]:
    return (match_cells(study, segment, cells) for segment in segments for cells in segment.chunks())


def take_first(status: np.ndarray, match: Match) -> Match:
    """Record the status of the matched cells that count: a cell's first result, or else its last failure."""
    fresh = match.where(match.current & ~is_done(status[match.index]))
    status[fresh.index] = fresh.column("status")
    return fresh


@dataclass
class Inventory:
    status: np.ndarray
    #: Why each cell that is not done is to be computed, as a position in `reasons`.
    why: np.ndarray
    reasons: list[str] = field(default_factory=lambda: ["not in the store", "failed before"])
    checksum: int = 0

    def count_reasons(self) -> dict[str, int]:
        why = np.where(self.status == FAILED, 1, self.why)[~is_done(self.status)]
        return {self.reasons[i]: int(count) for i, count in enumerate(np.bincount(why)) if count}

    def note_outdated(self, study: Study, match: Match) -> None:
        outdated = match.where(~match.current & is_done(match.column("status")))
        for mask, was, now in outdated.recipe_pairs(study):
            if (reason := difference(was, now)) not in self.reasons:
                self.reasons.append(reason)
            self.why[outdated.where(mask).index] = self.reasons.index(reason)


def take_inventory(study: Study, segments: Sequence[Segment]) -> Inventory:
    shape = study.config.shape
    found = Inventory(np.full(shape, MISSING, dtype=np.int8), np.zeros(shape, dtype=np.int16))
    for match in matches(study, segments):
        found.checksum += take_first(found.status, match).checksum()
        found.note_outdated(study, match)
    return replace(found, status=study.fill_repeats(found.status), why=study.fill_repeats(found.why))
