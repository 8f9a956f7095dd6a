"""Rewriting the lock: `python -m mdlsweep.sweep.maintain.relock tests/reference`.

That folder holds small configs, which between them take each method through its branches, and a store of
their cells. A method whose code has changed keeps its version only if all its stored cells still agree.
A cell stays in that store as long as its versions do, so small changes cannot add up unseen.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.files import write_atomically
from mdlsweep.plugins.syntax import PACKAGE
from mdlsweep.statuses import FAILED
from mdlsweep.sweep.config.axes import spell_point
from mdlsweep.sweep.config.file import read_config
from mdlsweep.sweep.config.studies import StudyConfig, parse_config
from mdlsweep.sweep.execute.shard import compute_work, recording
from mdlsweep.sweep.execute.tasks import Computed
from mdlsweep.sweep.keys.fingerprint import ROOT, analyse, digest, read_module
from mdlsweep.sweep.keys.lock import PATH, Lock, released
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.maintain.comparison import (
    computed_results,
    disagreements,
    finished,
    stored_results,
    tolerances,
)
from mdlsweep.sweep.plan.batches import find_batches
from mdlsweep.sweep.plan.shards import new_run_name
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.lookup import is_done, take_inventory
from mdlsweep.sweep.store.segments import keep_only, segments

HERE = Folder(Path())


def reference_studies() -> list[StudyConfig]:
    """Those of the working directory's configs."""
    return [
        study for path in sorted(Path().glob("*.yaml")) for study in parse_config(read_config(path)).studies
    ]


def fingerprints(configs: Sequence[StudyConfig], lock: Lock) -> dict[str, list[str]]:
    """Today's code of each method that these studies use."""
    found: dict[str, set[str]] = {}
    for config in configs:
        for recipe in key_study(config, replace(lock, methods={})).keys.recipes.values():
            for method, modules in recipe["methods"].items():
                found.setdefault(method, set()).add(digest(modules))
    return {method: sorted(marks) for method, marks in found.items()}


def unstored(study: Study) -> np.ndarray:
    status = take_inventory(study, segments(HERE.store, study.config.kind_name)).status
    return ~is_done(status) & ~study.repeats


def parse_package() -> Iterator[tuple[str, list[str]]]:
    for text, package, known_as in map(read_module, (ROOT / PACKAGE).rglob("*.py")):
        fingerprint, imports, samplers = analyse(text, package)
        yield known_as, [fingerprint, " ".join(sorted(imports)), " ".join(sorted(samplers))]


@dataclass
class _Evidence:
    compared: set[str] = field(default_factory=set)
    #: For each disagreeing cell, its methods and what differs.
    against: list[tuple[set[str], str]] = field(default_factory=list)

    def gather(self, study: Study) -> None:
        """Compute a study, and compare the cells that are stored under its versions."""
        current = (match.where(match.current) for match in finished(study, HERE))
        stored = dict(reversed([item for match in current for item in stored_results(match)]))

        def compare(computed: Computed) -> None:
            if (failed := computed.cells.rows["status"] == FAILED).any():
                raise SweepError(f"a cell of {study.name} failed:\n{computed.cells.note_column[failed][0]}")
            for index, now in computed_results(computed):
                if index in stored:
                    recipe = study.recipe(index)
                    methods, allowed = set(recipe["methods"]), tolerances(study.config.kind, recipe)
                    self.compared |= methods
                    for texts in disagreements(stored[index].columns, now.columns, allowed).values():
                        cell = f"{study.name} at {spell_point(study.point(index))}"
                        self.against.append((methods, f"{cell}: {'; '.join(list(texts.values())[:3])}"))

        every = np.broadcast_to(~study.repeats, study.config.shape)
        compute_work(find_batches(key_study(study.config), every), compare, 0)


def judge(configs: Sequence[StudyConfig], old: Lock) -> tuple[Lock, dict[str, list[str]]]:
    """The lock of today's code, and for each method that gets a new version, why."""
    today = fingerprints(configs, old)
    changed = {
        name for name, entry in old.methods.items() if today.get(name, []) not in ([], entry["fingerprints"])
    }
    versions = dict.fromkeys(today, 1) | {name: entry["version"] for name, entry in old.methods.items()}

    def lock() -> Lock:
        methods = {name: {"version": n, "fingerprints": today.get(name, [])} for name, n in versions.items()}
        return replace(old, methods=methods)

    evidence = _Evidence()
    for config in configs:
        study = key_study(config, lock())
        if any("draws" in recipe for recipe in study.keys.recipes.values()):
            raise SweepError(
                "this NumPy draws other numbers than the reference cells have; use the pinned one"
            )
        evidence.gather(study)
    reasons = {name: ["no reference cell was stored for it"] for name in changed - evidence.compared}
    for methods, text in evidence.against:
        if not methods & changed:
            raise SweepError(f"{text}. Its code has not changed, so this machine or a library is the cause")
        for name in methods & changed:
            reasons.setdefault(name, []).append(text)
    versions |= {name: versions[name] + 1 for name in reasons}
    reasons |= {name: ["it is new"] for name in today.keys() - old.methods.keys()}
    return replace(lock(), parsed=dict(parse_package())), reasons


def renew_references(studies: Sequence[Study]) -> None:
    """Store the cells that are not yet stored under these keys, and drop all others."""
    for study in studies:
        if work := find_batches(study, unstored(study)):
            with recording(HERE, f"{new_run_name()}-", [study]) as record:
                compute_work(work, record, 0)
    used = {
        row.tobytes()
        for study in studies
        for match in finished(study, HERE)
        for row in match.cells.rows[match.rows[match.current]]
    }
    for segment in segments(HERE.store):
        keep_only(segment, lambda cells: np.array([row.tobytes() in used for row in cells.rows], bool))


def main() -> None:
    parser = argparse.ArgumentParser(description="Rewrite the lock, and say which methods get a new version.")
    parser.add_argument("references", type=Path, help="the folder of reference configs and cells")
    parser.add_argument("--dry-run", action="store_true", help="write nothing")
    options = parser.parse_args()
    with chdir(options.references):
        configs = reference_studies()
        lock, reasons = judge(configs, released())
        for name, texts in sorted(reasons.items()):
            more = f" (and {len(texts) - 1} more cells)" if texts[1:] else ""
            print(f"{name} gets version {lock.methods[name]['version']}: {texts[0]}{more}")
        print(f"{len(lock.methods) - len(reasons)} methods keep their versions.")
        if not options.dry_run:
            write_atomically(PATH, [lock.encode()])
            released.cache_clear()
            renew_references([key_study(config) for config in configs])


if __name__ == "__main__":
    try:
        main()
    except SweepError as error:
        sys.exit(f"error: {error}")
