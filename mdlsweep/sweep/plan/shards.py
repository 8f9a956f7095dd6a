"""A plan as jobs: the driver writes it once, and they only read it."""

import itertools
import json
import os
import shutil
import socket
import time
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import psutil

from mdlsweep.files import write_atomically
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.batches import Batch, find_batches
from mdlsweep.sweep.plan.ladders import Ladder, deal, link
from mdlsweep.sweep.plan.planning import Plan
from mdlsweep.sweep.plan.precision import deal_points, read_seeds
from mdlsweep.sweep.plan.resources import Request, cube_request, shard_request
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.lookup import is_done, take_inventory
from mdlsweep.sweep.store.manifest import read_manifest, write_manifest
from mdlsweep.sweep.store.segments import repair, segments


def new_run_name() -> str:
    """Names sort by time, and so do the store's files, which begin with them."""
    return f"{time.time_ns():016x}{uuid.uuid4().hex[:4]}"


@dataclass(frozen=True)
class PlannedRun:
    name: str
    scheduler: str | None
    #: What each job asks for: "shard 0", and "report" for the jobs that build cubes or the report.
    requests: dict[str, Request]
    host: str
    pid: int

    @property
    def shards(self) -> int:
        return sum(job.startswith("shard ") for job in self.requests)

    @staticmethod
    def path(folder: Folder) -> Path:
        return folder.runs / "run.json"

    @classmethod
    def read(cls, folder: Folder) -> "PlannedRun":
        content = json.loads(cls.path(folder).read_bytes())
        requests = {job: Request(**request) for job, request in content["requests"].items()}
        return cls(**content | {"requests": requests})

    def is_abandoned(self, folder: Folder) -> bool:
        """Whether the driver has died, as far as this machine can tell, or another run has begun."""
        try:
            if (
                self.host == socket.gethostname()
                and psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
            ):
                return True
        except psutil.NoSuchProcess:
            return True
        return not (folder.runs / self.name).exists()


def plan_jobs(plan: Plan, sharded: bool = True) -> tuple[PlannedRun, list[list[Ladder]]]:
    """The jobs of a plan, and the work of each shard. Nothing is written."""
    run = plan.config.run
    count = run.shards if sharded and not run.scheduler else 1
    dealt = [deal([item for item in plan.work if not item.study.config.until], count)]
    dealt += [[link(work) for work in deal_points(item.work, count)] for item in plan.studies if item.stored]
    shards = [
        list(itertools.chain(*parts)) for parts in itertools.zip_longest(*dealt, fillvalue=[]) if any(parts)
    ]
    studies = [item.study for item in plan.studies]
    requests = {f"shard {i}": shard_request(ladders, run) for i, ladders in enumerate(shards)}
    requests["report"] = cube_request(studies)
    return PlannedRun(new_run_name(), run.scheduler, requests, socket.gethostname(), os.getpid()), shards


def write_plan(plan: Plan, run: PlannedRun, shards: list[list[Ladder]]) -> None:
    """Make this the folder's run. The caller holds the lock."""
    folder = plan.folder
    shutil.rmtree(folder.runs, ignore_errors=True)  # which also tells jobs of an earlier run to stop
    (folder.runs / run.name).mkdir(parents=True)
    for segment in plan.damaged:
        repair(segment, folder.quarantine)
    owners = {p.study.name: np.full(p.study.config.shape, -1, np.int16) for p in plan.studies if p.work}
    for shard, ladders in enumerate(shards):
        for item in (item for each in ladders for item in each.work):
            owners[item.study.name].ravel()[item.every_place()] = shard
    for name, owner in owners.items():
        np.savez_compressed(folder.runs / run.name / f"{name}.npz", owner=owner)
    write_manifest(plan.config, [item.study for item in plan.studies])
    write_atomically(PlannedRun.path(folder), [json.dumps(asdict(run)).encode()])


def segment_prefix(run: str, shard: int) -> str:
    return f"{run}-{shard}-"


class Shard:
    """The cells that one job computes."""

    def __init__(self, folder: Folder, run: str, number: int) -> None:
        self._folder, self._prefix = folder, segment_prefix(run, number)
        manifest = read_manifest(folder)
        self._own: list[tuple[Study, np.ndarray]] = []
        for name in manifest.keys:
            if (path := folder.runs / run / f"{name}.npz").exists():
                with np.load(path) as arrays:
                    self._own.append((manifest.study(name), arrays["owner"] == number))

    def expected(self) -> list[Batch]:
        """What was planned for it, less what its earlier attempts stored."""
        work = []
        for study, own in self._own:
            stored = take_inventory(study, segments(self._folder.store, study.config.kind_name, self._prefix))
            # With `until`, a point may need more than was planned.
            work += find_batches(study, own if study.config.until else own & ~is_done(stored.status))
        return work

    def rounds(self, expected: list[Batch]) -> Iterator[list[Batch]]:
        """Batch to compute and store in turn. With `until`, its grid points go on until they stop."""
        untried = []
        for study, own in self._own:
            if study.config.until:
                draws = tuple(i for i, axis in enumerate(study.config.grid) if axis in ("seed", "replicate"))
                points = own.any(axis=draws, keepdims=True) & ~study.repeats
                untried.append((study, np.broadcast_to(points, own.shape).copy()))
        work = [item for item in expected if not item.study.config.until]
        while True:
            for study, cells in untried:
                stored = read_seeds(study, self._folder)
                todo = cells & stored.before(stored.stopping.wanted) & ~is_done(stored.status)
                cells &= ~todo
                work += find_batches(study, todo)
            if not work:
                return
            yield work
            work = []
