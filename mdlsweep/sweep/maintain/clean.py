"""Finding and removing the cells that no config can use any more."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mdlsweep.sweep.cubes import integrity
from mdlsweep.sweep.keys.methods import outdated_code
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.manifest import earlier_manifest, place, plugin_paths, with_today
from mdlsweep.sweep.store.segments import Segment, cell_files, keep_only, segments


@dataclass(frozen=True)
class Leftovers:
    counts: Counter[tuple[str, str]]  # cells, by kind and by what has changed since
    segments: list[tuple[Segment, list[int]]]  # with the codes of their outdated recipes
    damaged: list[Path]
    unlisted: list[Path]  # cubes of studies that the config does not have; never removed


def _superseded(studies: Sequence[Study], folder: Folder) -> Collection[str]:
    """The earlier contents of these studies' plugin files, unless a file of another config has them still."""
    paths = plugin_paths([study.config for study in studies])
    history = with_today(earlier_manifest(folder).history, paths)
    return {old for path in paths for old in history[place(path)]} - {marks[-1] for marks in history.values()}


def find_leftovers(studies: Sequence[Study], folder: Folder) -> Leftovers:
    """Cells of outdated code, on any grid. Cells of other settings, or of other files, are not outdated."""
    superseded = _superseded(studies, folder)
    counts: Counter[tuple[str, str]] = Counter()
    found = []
    for segment in segments(folder.store):
        kind, cells = segment.path.parent.name, Counter[int]()
        for chunk in segment.chunks():
            cells.update(chunk.rows["recipe"].tolist())
        outdated = []
        for code, count in cells.items():
            recipe = segment.recipe(code)
            edited = any(source in superseded for source in recipe["sources"])
            if change := "your own file" if edited else ", ".join(outdated_code(recipe, kind)):
                outdated.append(code)
                counts[kind, change] += count
        if outdated:
            found.append((segment, outdated))
    listed = {folder.cube(study.name) for study in studies}
    cubes = (path for path in sorted(folder.root.iterdir()) if path.suffix == ".zarr")
    unlisted = [cube for cube in cubes if cube not in listed and integrity.attributes(cube)]
    return Leftovers(counts, found, cell_files(folder.quarantine), unlisted)


def _remove_recipes(segment: Segment, codes: list[int]) -> None:
    keep_only(segment, lambda cells: ~np.isin(cells.rows["recipe"], np.array(codes, np.uint64)))


def remove(leftovers: Leftovers) -> None:
    """The caller holds the lock."""
    for segment, outdated in leftovers.segments:
        _remove_recipes(segment, outdated)
    for path in leftovers.damaged:
        path.unlink()
