"""Taking in the cells of other results folders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.axes import spell_point
from mdlsweep.sweep.config.studies import Config, find_kind, kind_names
from mdlsweep.sweep.keys.methods import outdated_code, same_inputs
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.maintain.comparison import Origin, columns, disagreements, shares_cause, tolerances
from mdlsweep.sweep.plan.shards import new_run_name
from mdlsweep.sweep.protocol import Kind
from mdlsweep.sweep.store.archive import unpacked
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.lookup import is_done, match_cells
from mdlsweep.sweep.store.manifest import earlier_manifest
from mdlsweep.sweep.store.records import Cells
from mdlsweep.sweep.store.segments import Segment, add_segment, segments

EXAMPLES = 5


@dataclass
class Tally:
    """What became of the finished cells of one source."""

    source: Path
    new: int = 0
    known: int = 0
    outdated: int = 0
    disagreeing: int = 0
    suspect: int = 0  # new, and left out since others like them disagree
    examples: list[str] = field(default_factory=list)
    damaged: list[Path] = field(default_factory=list)

    def describe(self) -> str:
        lines = [
            f"{self.source}: {self.new:,} cells were new, {self.known:,} were here already, "
            f"{self.outdated:,} were outdated, and {self.disagreeing:,} were in disagreement",
            *self.examples,
            *(
                f"{path.parent.name}/{path.name} is damaged; its intact cells were read"
                for path in self.damaged
            ),
        ]
        if self.suspect:
            lines.append(f"{self.suspect:,} more were left out, since the same cause may make them wrong")
        return "\n  ".join(lines)


@dataclass
class _Chunk:
    """Finished cells of one file."""

    segment: Segment
    cells: Cells
    #: Each cell's recipe, or the config's own where that stands for it. 0 if it is of outdated code.
    recipes: np.ndarray

    def origin(self, code: int) -> Origin:
        return self.segment.recipe(code), self.segment.header["environment"]

    def spell(self, row: int, studies: Sequence[Study]) -> str:
        for study in studies:
            match = match_cells(study, self.segment, self.cells)
            for index in np.column_stack(match.index)[match.rows == row].tolist():
                return f"{study.name} at {spell_point(study.point(index))}"
        return f"a cell of {self.segment.path.parent.name} outside this config"


def _chunks(files: Sequence[Segment], studies: Sequence[Study]) -> Iterator[_Chunk]:
    for segment in files:
        for cells in segment.chunks():
            cells = cells.select(is_done(cells.rows["status"]))
            chunk = _Chunk(segment, cells, cells.rows["recipe"].copy())
            for code in np.unique(chunk.recipes).tolist():
                if outdated_code(chunk.origin(code)[0], segment.path.parent.name):
                    chunk.recipes[cells.rows["recipe"] == code] = 0
            found = [(study, match_cells(study, segment, cells)) for study in studies]
            for study, match in found:
                for mask, was, now in match.recipe_pairs(study):
                    chunk.recipes[match.rows[mask & same_inputs(was, now)]] = 0
            for study, match in found:
                current = match.where(match.current)
                chunk.recipes[current.rows] = study.recipe_codes[current.index]
            yield chunk


def _firsts(chunks: Sequence[_Chunk]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each chunk, the chunk and row in which each of its cells first stands."""
    keys = np.vstack([np.column_stack([c.cells.rows["coordinates"], c.recipes]) for c in chunks])
    _, first, inverse = np.unique(keys.view(f"V{keys.shape[1] * 8}").ravel(), True, True)
    starts = np.cumsum([0, *(len(chunk.recipes) for chunk in chunks)])
    for places in np.split(first[inverse], starts[1:-1]):
        owners = np.searchsorted(starts, places, side="right") - 1
        yield owners, places - starts[owners]


def _differing(
    here: _Chunk, rows: np.ndarray, there: _Chunk, again: np.ndarray, kind: Kind | None
) -> dict[int, str]:
    """What is wrong with the cells at `again` of one chunk, if those at `rows` of another are right."""
    ours, theirs, found = here.segment.header, there.segment.header, {}
    excused = set(kind.chaotic if kind and ours["environment"] != theirs["environment"] else ())
    codes = there.cells.rows["recipe"][again]
    for code in np.unique(codes).tolist():
        mine, other = rows[codes == code], again[codes == code]
        allowed = tolerances(kind, there.origin(code)[0]) if kind else {}
        pair = columns(here.cells, ours["layout"], mine), columns(there.cells, theirs["layout"], other)
        for i, texts in disagreements(*pair, allowed).items():
            if texts.keys() - excused:
                found[int(other[i])] = next(iter(texts.values()))
    return found


def _take(
    ours: list[_Chunk], theirs: list[_Chunk], studies: Sequence[Study], folder: Folder, tally: Tally
) -> None:
    """Merge cells of one kind that have the same axes."""
    name = theirs[0].segment.path.parent.name
    kind = studies[0].config.kind if studies else find_kind(name) if name in kind_names() else None
    chunks, fresh, wrong = ours + theirs, [], list[Origin]()
    for number, (owners, rows) in islice(enumerate(_firsts(chunks)), len(ours), None):
        chunk = chunks[number]
        usable, is_first = chunk.recipes != 0, (owners == number) & (rows == np.arange(len(rows)))
        fresh.append(usable & is_first)
        tally.outdated += int((~usable).sum())
        for owner in np.unique(owners[usable & ~is_first]):
            again = np.flatnonzero(usable & ~is_first & (owners == owner))
            differing = _differing(chunks[owner], rows[again], chunk, again, kind)
            tally.known += len(again) - len(differing)
            tally.disagreeing += len(differing)
            wrong += map(chunk.origin, np.unique(chunk.cells.rows["recipe"][list(differing)]).tolist())
            for row, text in islice(differing.items(), EXAMPLES - len(tally.examples)):
                tally.examples.append(f"{chunk.spell(row, studies)}: {text} there")
    for chunk, new in zip(theirs, fresh, strict=True):
        codes, count = chunk.cells.rows["recipe"], int(new.sum())
        for code in np.unique(codes).tolist():
            if any(shares_cause(chunk.origin(code), each) for each in wrong):
                new[codes == code] = False
        tally.new, tally.suspect = tally.new + int(new.sum()), tally.suspect + count - int(new.sum())
        if new.any():
            add_segment(folder.store / name, new_run_name(), chunk.segment.header, chunk.cells.select(new))


def _source_folder(source: Path, folder: Folder) -> Folder:
    theirs = Folder(unpacked(source))
    earlier_manifest(theirs)  # which refuses a newer format
    if not segments(theirs.store):
        raise SweepError(f"{source} holds no cells: give a results folder, which has `store` in it")
    if folder.root.exists() and theirs.root.samefile(folder.root):
        raise SweepError(f"{source} is the config's own results folder")
    return theirs


def _merge(studies: Sequence[Study], folder: Folder, theirs: Folder, tally: Tally) -> None:
    for kind, group in groupby(segments(theirs.store), lambda file: file.path.parent.name):
        files, alike = list(group), [study for study in studies if study.config.kind_name == kind]
        sides = [list(_chunks(side, alike)) for side in (segments(folder.store, kind), files)]
        for axes in {tuple(chunk.segment.header["layout"]["axes"]) for chunk in sides[1]}:
            here, there = (
                [c for c in side if tuple(c.segment.header["layout"]["axes"]) == axes] for side in sides
            )
            _take(here, there, alike, folder, tally)
        tally.damaged += [file.path for file in files if file.damaged]


def merge_all(config: Config, sources: Sequence[Path]) -> Iterator[Tally]:
    """Copy the finished cells that a config's folder lacks. Each file appears whole or not at all."""
    folder, studies = Folder(config.results), list(map(key_study, config.studies))
    others = [_source_folder(source, folder) for source in sources]
    earlier_manifest(folder)
    with folder.locked():
        for source, theirs in zip(sources, others, strict=True):
            _merge(studies, folder, theirs, tally := Tally(source))
            yield tally
