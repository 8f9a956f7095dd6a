"""`mdlsweep verify`: which cells it checks, what it says of them, and what it does about them."""

import secrets
import shlex
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.axes import suggest
from mdlsweep.sweep.config.studies import Config, Run, StudyConfig
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.maintain.checks import Check, adopt, recompute, sample, set_aside, spanning
from mdlsweep.sweep.maintain.opening import Opened
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.manifest import read_manifest


@dataclass(frozen=True)
class Options:
    """The command's arguments."""

    sweep: Path
    cells: int = 20
    seed: int | None = None
    at: tuple[str, ...] = ()
    adopt: bool = False
    repair: bool = False
    trust: bool = False

    def repairing(self) -> str:
        """The command that finds the same disagreements, and repairs them."""
        chosen = [f"--at={text}" for text in self.at] or [f"--cells={self.cells}", f"--seed={self.seed}"]
        return shlex.join(
            ["mdlsweep", "verify", str(self.sweep), *chosen, *["--trust"] * self.trust, "--repair"]
        )


def _read_places(texts: Sequence[str], configs: Sequence[StudyConfig]) -> list[dict[str, str]]:
    """The coordinates in each text such as `d=5,m=512`."""
    known = {name for config in configs for name in (*config.grid, *config.dims)}
    places = []
    for text in texts:
        pairs = [[part.strip() for part in pair.split("=")] for pair in text.split(",")]
        if not all(len(pair) == 2 and all(pair) for pair in pairs) or len({n for n, _ in pairs}) < len(pairs):
            raise SweepError(
                f"--at takes one value for each axis named, such as d=5,m=512,seed=0, not {text!r}"
            )
        for name in {name for name, _ in pairs} - known:
            raise SweepError(f"--at: there is no axis {name!r}; {suggest(name, sorted(known))}")
        places.append({pair[0]: pair[1] for pair in pairs})
    return places


def _number(text: str) -> float:
    """NaN, which is on no axis, for a text that is no number."""
    with suppress(ValueError):
        return float({"false": 0, "true": 1}.get(text.lower(), text))
    return np.nan


def _named(config: StudyConfig, place: Mapping[str, str]) -> np.ndarray:
    """Which cells of a study have these coordinates."""
    chosen = np.full(config.shape, place.keys() <= {*config.grid, *config.dims})
    for axis, values in config.grid.items():
        for name in place.keys() & {axis, config.dim(axis)}:
            if isinstance(values[0], str):
                chosen &= config.along(axis, np.array(values) == place[name])
            else:
                numbers = config.numbers(axis) if name == axis else config.along(axis, np.array(values))
                chosen &= numbers == _number(place[name])
    return chosen


def _open(opened: Opened, texts: Sequence[str]) -> tuple[Config, list[str]]:
    """What can be computed of a folder's latest run, and why the rest cannot. Named cells must be."""
    planned = [opened.manifest.study(name).config for name in opened.manifest.keys]
    places = _read_places(texts, planned)
    configs, notes = [], []
    for config in planned:
        if not (asked := [place for place in places if _named(config, place).any()]) and places:
            continue
        study, withheld = opened.study(config.name)
        configs += [study.config] if study else []
        for each in withheld:
            if any(map(each.covers, asked)):
                raise SweepError(f"{config.name}: {each}")
            notes.append(f"{config.name}: not checked: {each}")
    return Config(opened.folder.root, tuple(configs), Run()), notes


def _choose(checks: Sequence[Check], options: Options) -> list[np.ndarray]:
    """The cells to compute. Each change of code is spanned, and for a repair each recipe is."""
    random = np.random.default_rng(options.seed)
    chosen = [sample(check, 0 if options.at else options.cells, random) for check in checks]
    places = _read_places(options.at, [check.study.config for check in checks]) if checks else []
    for i, text in enumerate(options.at):
        named = [_named(c.study.config, places[i]) & c.study.fill_repeats(c.source != 0) for c in checks]
        if not any(map(np.any, named)):
            raise SweepError(f"--at: no cell is stored at {text}")
        chosen = list(map(np.logical_or, chosen, named))
    for check, mask in zip(checks, chosen, strict=True):
        if options.repair or not options.at:
            mask |= spanning(check, check.outdated | options.repair, random)
    return chosen


def verify(target: Config | Opened, options: Options, cores: int) -> Config | None:
    """Print what is found. If cells were set aside for repair, give the config whose run replaces them."""
    if options.adopt and options.at:
        raise SweepError("--adopt needs a sample that spans the grid, so it cannot go with --at")
    options = replace(options, seed=secrets.randbelow(10**6) if options.seed is None else options.seed)
    asked = () if options.repair else options.at
    config, notes = (target, []) if isinstance(target, Config) else _open(target, asked)
    if options.repair and notes:
        raise SweepError(f"--repair runs the whole sweep, which cannot be done here. {notes[0]}")
    folder = Folder(config.results)
    read_manifest(folder)
    with folder.locked() if options.adopt or options.repair else nullcontext():
        checks = [Check.of(key_study(study), folder) for study in config.studies]
        recompute(
            list(zip(checks, _choose(checks, options), strict=True)), folder, config.run.scheduler or cores
        )
        for check in checks:
            if check.sampled or not options.at:
                print(check.describe())
            if (outdated := check.outdated.sum()) and not (check.problems or options.at):
                if options.adopt:
                    adopt(check, folder)
                    print(f"  adopted {outdated:,} cells of older code; run the sweep to rebuild the cube")
                else:
                    print(f"  {outdated:,} cells are of older code; --adopt would reuse them")
        wrong = [check for check in checks if check.wrong]
        if wrong and options.repair:
            count = sum(set_aside(check, folder) for check in wrong)
            print(f"Moved {count:,} cells, which disagree or may share the cause, to {folder.quarantine}")
            return config
    if not any(check.sampled for check in checks):
        raise SweepError("\n".join(notes) or f"{folder.root} holds no cell of this config to verify")
    for note in () if options.at else notes:
        print(note)
    if wrong:
        raise SweepError(
            "stored cells disagree with today's code. To recompute them, and all that may share the cause:\n"
            f"  {options.repairing()}"
        )
    if any(check.problems for check in checks):
        raise SweepError("cells of older code disagree with today's; `mdlsweep run` computes them anew")
    return None
