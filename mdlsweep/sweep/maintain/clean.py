"""Finding and removing what today's code can no longer use."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mdlsweep.sweep.cubes import integrity
from mdlsweep.sweep.keys.fingerprint import digest, module_source
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.store.folder import Folder, write_atomically
from mdlsweep.sweep.store.lookup import matches
from mdlsweep.sweep.store.segments import Segment, header_frame, segments


@dataclass(frozen=True)
class Leftovers:
    counts: Counter[tuple[str, str]]  # cells, by kind and by what has changed since
    segments: list[tuple[Segment, list[int]]]  # with the codes of their outdated recipes
    damaged: list[Path]
    unlisted: list[Path]  # cubes of studies that the config does not have; never removed


def find_leftovers(studies: Sequence[Study], folder: Folder) -> Leftovers:
    """Cells of outdated code, on any grid. Cells of other settings are not outdated."""
    replaced = set()  # recipes whose place on the grid now has another version of a user's file
    for study in studies:
        for match in matches(study, segments(folder.store, study.config.kind_name)):
            pairs = match.recipe_pairs(study)
            replaced |= {digest(was) for _, was, now in pairs if was["sources"] != now["sources"]}

    @cache
    def today(module: str) -> str | None:
        source = module_source(module)
        return source and source.fingerprint

    def change(recipe: Mapping[str, Any]) -> str:
        edited = [
            module
            for code in recipe.get("methods", {}).values()
            if isinstance(code, dict)
            for module, fingerprint in code.items()
            if today(module) != fingerprint
        ]
        return ", ".join(edited) or ("your own file" if digest(recipe) in replaced else "")

    counts: Counter[tuple[str, str]] = Counter()
    found = []
    for segment in segments(folder.store):
        cells: Counter[int] = Counter()
        for chunk in segment.chunks():
            cells.update(chunk.rows["recipe"].tolist())
        changes = {code: change(segment.header["recipes"][f"{code:016x}"]) for code in cells}
        if outdated := [code for code in cells if changes[code]]:
            found.append((segment, outdated))
        for code in outdated:
            counts[segment.path.parent.name, changes[code]] += cells[code]
    listed = {folder.cube(study.name) for study in studies}
    unlisted = [
        cube
        for cube in sorted(folder.root.glob("*.zarr"))
        if cube not in listed and integrity.attributes(cube)
    ]
    return Leftovers(counts, found, sorted(folder.quarantine.glob("*.cells")), unlisted)


def _without(segment: Segment, outdated: list[int]) -> Iterator[bytes]:
    yield header_frame(segment.header)
    for chunk in segment.chunks():
        yield chunk.select(~np.isin(chunk.rows["recipe"], np.array(outdated, dtype=np.uint64))).encode()


def remove(leftovers: Leftovers) -> None:
    """The caller holds the lock."""
    for segment, outdated in leftovers.segments:
        write_atomically(segment.path, _without(segment, outdated))
        if not any(True for _ in segment.intact_frames()):
            segment.path.unlink()
    for path in leftovers.damaged:
        path.unlink()
