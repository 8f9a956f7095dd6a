"""Recomputing a sample of stored cells, and carrying cells across a change of code that leaves them equal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdlsweep.sweep.config.axes import spell_point
from mdlsweep.sweep.config.studies import StudyConfig
from mdlsweep.sweep.execute.tasks import Computed, Record
from mdlsweep.sweep.keys.methods import difference, same_inputs
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.batches import Work, find_work
from mdlsweep.sweep.plan.shards import new_run_name
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.lookup import Match, is_done, matches
from mdlsweep.sweep.store.records import Cells
from mdlsweep.sweep.store.segments import Writer, segments

TOLERANCE = 1e-8, 1e-12
SPAN = 32  # an axis with more values is spanned by this many, its ends among them

CellValues = dict[str, np.ndarray]


def cell_values(cells: Cells, config: StudyConfig) -> Iterator[CellValues]:
    kind = config.kind
    blocks = np.split(cells.vectors, np.cumsum(cells.rows["length"])[:-1])
    for row, block in zip(cells.rows, blocks, strict=False):
        scalars = zip(kind.scalars, row["scalars"][:, None], strict=True)
        yield {
            "status": row["status"][None],
            **dict(scalars),
            **dict(zip(kind.vectors, block.T, strict=True)),
        }


def disagreements(
    then: CellValues, now: CellValues, tolerances: Mapping[str, tuple[float, float]] | None
) -> list[str]:
    """The values that differ beyond their tolerances, or at all if those are None."""
    found = []
    for name, old in then.items():
        rtol, atol = (0, 0) if tolerances is None else tolerances.get(name, TOLERANCE)
        if old.shape != now[name].shape:
            found.append(f"{name} had {len(old)} values and has {len(now[name])}")
        elif not (close := np.isclose(now[name], old, rtol, atol, equal_nan=True)).all():
            found.append(f"{name} was {old[close.argmin()]} and is {now[name][close.argmin()]}")
    return found


@dataclass
class Verdict:
    study: Study
    #: For each cell, the recipe of the stored result that it would have: today's, or else the latest
    #: that differs from it only in code. 0 where there is none.
    source: np.ndarray
    sampled: int = 0
    identical: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def outdated(self) -> np.ndarray:
        return (self.source != 0) & (self.source != self.study.recipe_codes)

    def describe(self) -> str:
        agreeing = f"{self.sampled - len(self.problems):,} agree ({self.identical:,} bit for bit)"
        return "\n  ".join(
            [f"{self.study.name}: of {self.sampled:,} cells recomputed, {agreeing}", *self.problems[:5]]
        )


def _done(study: Study, folder: Folder) -> Iterator[Match]:
    for match in matches(study, segments(folder.store, study.config.kind_name)):
        yield match.where(is_done(match.column("status")))


def _sources(study: Study, folder: Folder) -> np.ndarray:
    source = np.zeros(study.config.shape, dtype=np.uint64)
    for match in _done(study, folder):
        old, new = match.column("recipe"), study.recipe_codes[match.index]
        usable = source[match.index] != new
        for mask, was, now in match.recipe_pairs(study):
            usable[mask] &= same_inputs(was, now)
        source[match.where(usable).index] = old[usable]
    return source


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


def _sample(verdict: Verdict, size: int, random: np.random.Generator) -> np.ndarray:
    stored = np.flatnonzero(verdict.source)
    chosen = np.zeros(verdict.source.shape, dtype=bool)
    chosen.flat[random.choice(stored, min(size, len(stored)), replace=False)] = True
    change = verdict.source - verdict.study.recipe_codes
    for each in np.unique(change[verdict.outdated]):
        chosen |= _spanning(verdict.outdated & (change == each), random)
    return chosen


def _wanted(verdict: Verdict, folder: Folder, mask: np.ndarray) -> Iterator[tuple[Match, Cells]]:
    """The stored result of each cell of a mask, once."""
    left = mask.copy()
    for match in _done(verdict.study, folder):
        match = match.where(left[match.index] & (verdict.source[match.index] == match.column("recipe")))
        left[match.index] = False
        if len(match.rows):
            yield match, match.cells.select(np.isin(np.arange(len(match.cells.rows)), match.rows))


def verify(
    studies: Sequence[Study],
    folder: Folder,
    size: int,
    random: np.random.Generator,
    compute: Callable[[Sequence[Work], Record], None],
) -> list[Verdict]:
    """Compare `size` random cells of each study, and more that span each change of code, with the store."""
    verdicts = {study.name: Verdict(study, _sources(study, folder)) for study in studies}
    stored: dict[tuple[Any, ...], tuple[CellValues, dict[str, Any] | None]] = {}
    work = []
    for name, verdict in verdicts.items():
        chosen = _sample(verdict, size, random)
        work += find_work(verdict.study, chosen)
        for match, cells in _wanted(verdict, folder, chosen):
            header = match.segment.header
            values = cell_values(cells, verdict.study.config)
            for *index, current, then in zip(*match.index, match.current, values, strict=True):
                stored[name, *index] = (
                    then,
                    header["environment"] if current and "adopted" not in header else None,
                )

    def compare(computed: Computed) -> None:
        study, _, cells, theirs = computed
        verdict = verdicts[study.name]
        _, where = study.locate(cells.rows["coordinates"])
        for *index, now in zip(*where, cell_values(cells, study.config), strict=True):
            then, environment = stored[study.name, *index]
            alike = environment == theirs
            differing = disagreements(then, now, None if alike else study.config.kind.tolerances)
            cell = spell_point(study.point(index))
            verdict.problems += [f"{cell}: {text}" for text in differing[:1]]
            verdict.sampled += 1
            verdict.identical += not disagreements(then, now, None)

    if work:
        compute(work, compare)
    return list(verdicts.values())


def adopt(verdict: Verdict, folder: Folder) -> None:
    """Store the outdated cells again under today's keys, with a record of that. The caller holds the lock."""
    study = verdict.study
    for match, cells in _wanted(verdict, folder, verdict.outdated):
        changes = sorted({difference(was, now) for _, was, now in match.recipe_pairs(study)})
        header = match.segment.header | {
            "recipes": study.keys.recipes,
            "adopted": {"across": "; ".join(changes), "sampled": verdict.sampled},
        }
        cells.rows["recipe"] = study.recipe_codes[match.index]
        with closing(Writer(folder.store, study.config.kind_name, f"{new_run_name()}-", header)) as writer:
            writer.append(cells.encode())
