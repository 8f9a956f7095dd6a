"""A results folder opened without its config file, perhaps on another machine, for cells to be recomputed.

Its plugins may be missing or not trusted, and its tables may be elsewhere. That costs only the cells that
need them.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.plugins.contents import read_plugin
from mdlsweep.sweep.config.studies import Config, Run, StudyConfig
from mdlsweep.sweep.keys.fingerprint import digest, plugin_source
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.store.archive import unpacked
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.manifest import Manifest, read_manifest


class Withheld(NamedTuple):
    """The cells of a study that cannot be computed here: those with a label, or all if there is no axis."""

    reason: str
    axis: str = ""
    label: str = ""

    def covers(self, coordinates: Mapping[str, Any]) -> bool:
        """Whether some of the cells with these coordinates are among them."""
        return str(coordinates.get(self.axis, self.label)) == self.label

    def __str__(self) -> str:
        return f"{self.axis} {self.label}: {self.reason}" if self.axis else self.reason


def _fingerprint(path: Path | str) -> str | None:
    with suppress(SweepError):
        return plugin_source(read_plugin(str(path))).fingerprint
    return None


def _without(config: StudyConfig, withheld: list[Withheld]) -> StudyConfig | None:
    gone = {(each.axis, each.label) for each in withheld}
    grid, definitions = dict(config.grid), {}
    for axis, _ in gone:
        grid[axis] = [label for label in config.grid.get(axis, ()) if (axis, label) not in gone]
        if not grid[axis]:
            return None
        if isinstance(defined := getattr(config.settings, axis, None), Mapping):
            definitions[axis] = {label: defined[label] for label in grid[axis]}
    return replace(config, grid=grid, settings=config.settings.model_copy(update=definitions))


def _lacking_data(config: StudyConfig, planned: Study) -> Iterator[Withheld]:
    for axis, digests in planned.keys.labels.items():
        was = dict(zip(planned.config.grid[axis], digests, strict=True))
        for label in config.grid[axis]:
            try:
                if digest(config.kind.identity(axis, label, config.settings)) != was[label]:
                    yield Withheld("its data file here is not the one that was used", axis, label)
            except SweepError as error:
                yield Withheld(str(error), axis, label)


@dataclass(frozen=True)
class Opened:
    folder: Folder
    manifest: Manifest
    trust: bool = False

    @classmethod
    def at(cls, results: str | os.PathLike[str], trust: bool = False) -> "Opened":
        folder = Folder(unpacked(Path(results).expanduser()))
        return cls(folder, read_manifest(folder), trust)

    def _copy(self, path: str) -> Path | None:
        copy = self.manifest.copies.get(path)
        return self.folder.root / copy if copy and (self.folder.root / copy).is_file() else None

    def _own(self, path: str) -> Path | None:
        """The user's file at a plugin's path. One inside the folder came with it."""
        file = Path(path).expanduser()
        inside = file.resolve().is_relative_to(self.folder.root.resolve())
        return file if file.is_file() and (self.trust or not inside) else None

    def runnable(self, path: str) -> Path | str | None:
        """The file to run for a plugin: the user's own if it is the one that was run, or a trusted copy."""
        own, copy = self._own(path), self._copy(path)
        if own and (copy is None or _fingerprint(own) == _fingerprint(copy)):
            return path
        return copy if self.trust else None

    def config(self) -> Config:
        """The latest run's, for commands that run no plugin: with the user's files, or else the copies."""

        def readable(path: str) -> Path | str:
            return path if Path(path).expanduser().is_file() else self._copy(path) or path

        studies = tuple(self.manifest.study_config(name, readable) for name in self.manifest.keys)
        return Config(self.folder.root, studies, Run())

    def _why_not(self, path: str) -> str:
        if self._copy(path) is None and not Path(path).expanduser().is_file():
            return f"it needs the plugin {path}, which is not here and which the folder does not hold"
        edited = f", since {path} here is another" if self._own(path) else ""
        return (
            f"it needs the folder's own copy of {path}{edited}. "
            f"Read its {self.manifest.copies.get(path, path)}, and let it run with --trust (trust=True)"
        )

    def _lacking_plugins(self, planned: Study) -> Iterator[Withheld]:
        keys, grid = planned.keys, planned.config.grid
        paths = keys.config.get("plugins", ())
        if not (lacking := [path for path in paths if not self.runnable(path)]):
            return
        at_hand = {_fingerprint(file) for file in map(self.runnable, paths) if file}
        needs = [not at_hand.issuperset(keys.recipes[code]["sources"]) for code in keys.recipe_grid]
        needing = np.reshape(needs, [len(grid[axis]) for axis in keys.recipe_axes])
        if needing.all():
            yield Withheld(self._why_not(lacking[0]))
            return
        for position, axis in enumerate(keys.recipe_axes):
            for label, layer in zip(grid[axis], needing.swapaxes(0, position), strict=True):
                if axis in keys.labels and layer.all():
                    yield Withheld(self._why_not(lacking[0]), axis, label)

    def study(self, name: str) -> tuple[Study | None, list[Withheld]]:
        """What can be computed here of a study, under today's keys, and what cannot."""
        planned = self.manifest.study(name)
        withheld = list(self._lacking_plugins(planned))
        if config := _without(self.manifest.study_config(name, self.runnable), withheld):
            withheld += _lacking_data(config, planned)
            config = _without(config, withheld)
        return key_study(config) if config else None, withheld
