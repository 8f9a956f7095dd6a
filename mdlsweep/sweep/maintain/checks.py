"""Recomputing stored cells to check them, and what may follow: adopting them, or setting them aside."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from mdlsweep.sweep.config.axes import spell_point
from mdlsweep.sweep.execute.shard import compute_work
from mdlsweep.sweep.execute.tasks import Computed
from mdlsweep.sweep.keys.methods import difference, same_inputs
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.maintain.comparison import (
    Index,
    Origin,
    Result,
    computed_results,
    disagreements,
    finished,
    shares_cause,
    stored_results,
    tolerances,
)
from mdlsweep.sweep.plan.batches import find_batches
from mdlsweep.sweep.plan.shards import new_run_name
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.lookup import Match
from mdlsweep.sweep.store.records import Cells
from mdlsweep.sweep.store.segments import Segment, add_segment, keep_only, segments

if TYPE_CHECKING:
    from mdlsweep.sweep.execute.shard import Where

SPAN = 32  # an axis with more values is spanned by this many, its ends among them


@dataclass
class Check:
    """What recomputing has shown of one study."""

    study: Study
    #: For each cell, the recipe of the stored result that it would have: the first that is current, or else
    #: the latest that differs only in code. 0 where there is none.
    source: np.ndarray
    current: np.ndarray
    sampled: int = 0
    identical: int = 0
    chaotic: int = 0  # cells from elsewhere that differ only in values which magnify rounding
    problems: list[str] = field(default_factory=list)
    #: The recipe and environment of each current cell that disagrees.
    wrong: list[Origin] = field(default_factory=list)

    @classmethod
    def of(cls, study: Study, folder: Folder) -> "Check":
        check = cls(study, np.zeros(study.config.shape, np.uint64), np.zeros(study.config.shape, bool))
        for match in finished(study, folder):
            usable = ~check.current[match.index]
            for mask, was, now in match.recipe_pairs(study):
                usable[mask] &= same_inputs(was, now)
            for part in match.where(usable & ~match.current), match.where(usable & match.current):
                check.source[part.index], check.current[part.index] = part.column("recipe"), part.current
        return check

    @property
    def outdated(self) -> np.ndarray:
        return (self.source != 0) & ~self.current

    def results(self, folder: Folder, mask: np.ndarray) -> Iterator[Match]:
        """The stored result of each cell of a mask, once."""
        left = mask.copy()
        for match in finished(self.study, folder):
            match = match.where(left[match.index] & (self.source[match.index] == match.column("recipe")))
            left[match.index] = False
            if len(match.rows):
                yield match

    def compare(self, index: Index, then: Result, now: Result) -> None:
        kind, environment = self.study.config.kind, then.header["environment"]
        alike = self.current[index] and environment == now.header["environment"]
        identical = not disagreements(then.columns, now.columns, None)
        allowed = (
            None if alike and "adopted" not in then.header else tolerances(kind, self.study.recipe(index))
        )
        texts = {} if identical else disagreements(then.columns, now.columns, allowed).get(0, {})
        self.sampled, self.identical = self.sampled + 1, self.identical + identical
        if texts and self.current[index] and not alike and texts.keys() <= set(kind.chaotic):
            self.chaotic += 1
        elif texts:
            self.problems.append(f"{spell_point(self.study.point(index))}: {next(iter(texts.values()))}")
            if self.current[index]:
                self.wrong.append((then.header["recipes"][f"{then.recipe:016x}"], environment))

    def describe(self) -> str:
        agreeing = (
            f"{self.sampled - self.chaotic - len(self.problems):,} agree ({self.identical:,} bit for bit)"
        )
        lines = [f"{self.study.name}: of {self.sampled:,} cells recomputed, {agreeing}", *self.problems[:5]]
        if self.chaotic:
            lines.append(
                f"{self.chaotic:,} were trained on another processor or with other libraries. Training "
                "magnifies rounding, so only their other values were compared, and those agree"
            )
        return "\n  ".join(lines)


def _spanning(group: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Random cells of a mask that between them have each value that it has on each axis."""
    chosen = np.zeros_like(group)
    for axis in range(group.ndim):
        layers, picked = group.swapaxes(0, axis), chosen.swapaxes(0, axis)
        present = np.flatnonzero(layers.reshape(len(layers), -1).any(axis=1))
        for at in present[np.unique(np.linspace(0, len(present) - 1, SPAN).round().astype(int))]:
            if not picked[at].any():
                picked[at].flat[random.choice(np.flatnonzero(layers[at]))] = True
    return chosen


def sample(check: Check, size: int, random: np.random.Generator) -> np.ndarray:
    """Random stored cells."""
    stored, chosen = np.flatnonzero(check.source), np.zeros(check.source.shape, dtype=bool)
    chosen.flat[random.choice(stored, min(size, len(stored)), replace=False)] = True
    return chosen


def spanning(check: Check, among: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Random stored cells of a mask that span the grid, for each recipe that they were stored under."""
    chosen = np.zeros_like(among)
    for recipe in np.unique(check.source[among & (check.source != 0)]):
        chosen |= _spanning(among & (check.source == recipe), random)
    return chosen


def recompute(checks: Sequence[tuple[Check, np.ndarray]], folder: Folder, where: "Where") -> None:
    """Compute the stored cells among those of each mask, and compare them."""
    stored: dict[str, tuple[Check, dict[Index, Result]]] = {}
    work = []
    for check, mask in checks:
        chosen = np.zeros_like(mask)
        chosen[check.study.locate(check.study.coordinate_codes(np.argwhere(mask)))[1]] = True  # first places
        results = (item for match in check.results(folder, chosen) for item in stored_results(match))
        stored[check.study.name] = check, dict(results)
        work += find_batches(check.study, chosen & (check.source != 0))

    def compare(computed: Computed) -> None:
        check, results = stored[computed.study.name]
        for index, now in computed_results(computed):
            check.compare(index, results[index], now)

    if work:
        compute_work(work, compare, where)


def adopt(check: Check, folder: Folder) -> None:
    """Store the outdated cells again under today's keys, with a record of that. The caller holds the lock."""
    study = check.study
    for match in check.results(folder, check.outdated):
        changes = sorted({difference(was, now) for _, was, now in match.recipe_pairs(study)})
        header = match.segment.header | {
            "recipes": study.keys.recipes,
            "adopted": {"across": "; ".join(changes), "sampled": check.sampled},
        }
        cells = match.cells.select(np.isin(np.arange(len(match.cells.rows)), match.rows))
        cells.rows["recipe"] = study.recipe_codes[match.index]
        add_segment(folder.store / study.config.kind_name, new_run_name(), header, cells)


def _is_sound(segment: Segment, check: Check, cells: Cells) -> np.ndarray:
    recipes, environment = segment.header["recipes"], segment.header["environment"]
    codes = [
        int(code, 16)
        for code, recipe in recipes.items()
        if any(shares_cause((recipe, environment), wrong) for wrong in check.wrong)
    ]
    return ~np.isin(cells.rows["recipe"], np.array(codes, np.uint64))


def set_aside(check: Check, folder: Folder) -> int:
    """Move to `damaged` every cell, on any grid, that may be wrong for the same cause as one that is.

    The caller holds the lock.
    """
    count = 0
    for segment in segments(folder.store, check.study.config.kind_name):
        for cells in segment.chunks():
            if (suspect := ~_is_sound(segment, check, cells)).any():
                count += int(suspect.sum())
                add_segment(folder.quarantine, new_run_name(), segment.header, cells.select(suspect))
        keep_only(segment, partial(_is_sound, segment, check))
    return count
