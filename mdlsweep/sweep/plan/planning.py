"""A plan: what a config needs that its results folder lacks."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil

from mdlsweep.errors import SweepError
from mdlsweep.statuses import FAILED
from mdlsweep.sweep.config.studies import Config
from mdlsweep.sweep.cubes import integrity
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.batches import Batch, find_batches
from mdlsweep.sweep.plan.ladders import Ladder, link
from mdlsweep.sweep.plan.precision import precision_summary, read_seeds
from mdlsweep.sweep.plan.resources import IDLE_BYTES, check_memory
from mdlsweep.sweep.plan.timings import Timings
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.lookup import is_done, take_inventory
from mdlsweep.sweep.store.manifest import earlier_manifest, read_manifest
from mdlsweep.sweep.store.segments import Segment, segments

if TYPE_CHECKING:
    from mdlsweep.sweep.cubes.stored import Stored

MAX_DAYS = 30


@dataclass(frozen=True)
class StudyPlan:
    study: Study
    cells: int  # with `until`, those that it is expected to use
    done: int
    failed: int
    reasons: dict[str, int]
    work: list[Batch]
    current: bool  # nothing is to do, and the cube shows exactly these cells
    stored: "Stored | None" = None  # with `until`

    def summary(self, ladders: Sequence[Ladder], timings: Timings) -> dict[str, Any]:
        """`ladders` are the whole plan's, since a study may reuse the work of another."""
        own = [
            (seconds * ladder.seeds, ladder.cost.bytes)
            for ladder in ladders
            for item, seconds in zip(ladder.work, ladder.times, strict=True)
            if item.study is self.study
        ]
        setup = self.study.setup_seconds if self.work else 0
        return {
            "kind": self.study.config.kind_name,
            "cells": self.cells,
            "done": self.done,
            "failed": self.failed,
            "todo": self.cells - self.done,
            "reasons": self.reasons,
            "cpu_seconds": setup + sum(seconds for seconds, _ in own),
            "peak_bytes": max((round(size + IDLE_BYTES) for _, size in own), default=0),
            "cube": "current" if self.current else "to build",
            "measured": all(map(timings.knows, self.work)),
        } | ({"until": precision_summary(self.stored)} if self.stored else {})


@dataclass(frozen=True)
class Plan:
    config: Config
    studies: list[StudyPlan]
    damaged: list[Segment]
    timings: Timings

    @property
    def folder(self) -> Folder:
        return Folder(self.config.results)

    @property
    def work(self) -> list[Batch]:
        return [item for study in self.studies for item in study.work]

    def summaries(self) -> dict[str, dict[str, Any]]:
        ladders = link(self.work)
        return {item.study.name: item.summary(ladders, self.timings) for item in self.studies}


def _plan_study(
    study: Study, earlier: list[Study], folder: Folder, files: list[Segment], timings: Timings
) -> StudyPlan:
    found, cube = take_inventory(study, files), folder.cube(study.name)
    if integrity.is_finished(cube, study.keys.digest):
        found.reasons[0] = "lost from the store"
    stored = read_seeds(study, folder) if study.config.until else None
    wanted = stored.before(stored.stopping.expected) if stored else np.ones(study.config.shape, bool)
    status, todo = found.status[wanted], wanted & ~is_done(found.status)
    reasons = replace(found, status=status, why=found.why[wanted]).count_reasons()
    # With `until`, what a study needs is known only as it runs, so no other can count on it.
    for other in (other for other in earlier if todo.any() and not (stored or other.config.until)):
        if other.config.kind_name == study.config.kind_name:
            todo &= ~study.shared_with(other)
    todo &= ~study.repeats
    return StudyPlan(
        study,
        cells=status.size,
        done=int(is_done(status).sum()),
        failed=int((status == FAILED).sum()),
        reasons=reasons,
        work=list(map(timings.corrected, find_batches(study, todo))) if todo.any() else [],
        current=not reasons
        and integrity.is_current(cube, study.keys.digest, integrity.spell_checksum(found.checksum)),
        stored=stored,
    )


def _check_time(work: Sequence[Batch]) -> None:
    for item in work:
        if (days := item.seconds / 86_400) > MAX_DAYS:
            raise SweepError(
                f"studies.{item.study.name}: the task at {item.describe()} would take {days:,.0f} days "
                f"on its one core, and the limit is {MAX_DAYS}"
            )


def _check_ours(folder: Folder, config: Config) -> None:
    """A run replaces its manifest, cubes and report, so what stands under their names must be mdlsweep's."""
    earlier = earlier_manifest(folder).keys
    ours = bool(earlier or segments(folder.store))
    cubes = {study.name: folder.cube(study.name) for study in config.studies}
    unknown = [cube for name, cube in cubes.items() if name not in earlier and not integrity.attributes(cube)]
    if not ours:
        unknown.append(folder.manifest)
        if not any(map(integrity.attributes, cubes.values())):
            unknown += [folder.report, folder.findings]
    for path in filter(Path.exists, unknown):
        raise SweepError(f"results: {path} is not mdlsweep's; move it, or choose another folder")


def make_plan(config: Config, elsewhere: bool = False, is_stored: bool = False) -> Plan:
    """Plan without writing anything.

    elsewhere: whether a Dask cluster of unknown memory will compute.
    is_stored: whether the config is the folder's own, whose plugins may be the copies in it.
    """
    folder = Folder(config.results)
    _check_ours(folder, config)
    written = read_manifest(folder).config["studies"] if is_stored else {}
    studies = [key_study(study, written=written.get(study.name)) for study in config.studies]
    files = {study.kind_name: segments(folder.store, study.kind_name) for study in config.studies}
    timings = Timings.read(folder)
    plans = [
        _plan_study(s, studies[:i], folder, files[s.config.kind_name], timings) for i, s in enumerate(studies)
    ]
    plan = Plan(config, plans, [file for kind in files.values() for file in kind if file.damaged], timings)
    for segment in plan.damaged:
        print(f"warning: {segment.path} is damaged; a run recomputes the cells that it lost", file=sys.stderr)
    if not all(study.current for study in plans):
        folder.check_writable()
    if not (elsewhere or config.run.scheduler):
        if config.run.memory_gb:
            check_memory(plan.work, config.run.memory_gb * 1e9, "run.memory_gb is")
        else:
            holder = "(unless run.memory_gb says that jobs get more) this machine has"
            check_memory(plan.work, psutil.virtual_memory().total, holder)
    _check_time(plan.work)
    return plan
