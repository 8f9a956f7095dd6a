"""The steps of a frozen run, as Snakemake's jobs and `mdlsweep.run` both take them.

Each imports its heavy libraries itself, so that a job pays for its own step only.
"""

import math
import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from mdlsweep.errors import SweepError
from mdlsweep.statuses import MISSING
from mdlsweep.sweep.cubes import integrity
from mdlsweep.sweep.execute.recording import Record, recording
from mdlsweep.sweep.execute.worker import check_own_code
from mdlsweep.sweep.keys.recipes import Study
from mdlsweep.sweep.plan.batches import Work
from mdlsweep.sweep.plan.planning import check_memory
from mdlsweep.sweep.plan.resources import IDLE_BYTES
from mdlsweep.sweep.plan.shards import segment_prefix, shard_work
from mdlsweep.sweep.store.folder import Folder

if TYPE_CHECKING:
    from distributed import Client


def compute_work(work: Sequence[Work], record: Record, where: "Client | str | int") -> None:
    """Compute on a client's cluster, on the one at an address, or on a new local one of that many cores."""
    from distributed.system import MEMORY_LIMIT  # which, unlike psutil, knows of cgroups and so of Slurm

    from mdlsweep.sweep.execute.cluster import connect, local_client
    from mdlsweep.sweep.execute.dispatch import execute

    if isinstance(where, str):
        with connect(where) as client:
            execute(client, work, record)
    elif isinstance(where, int):
        check_memory(work, MEMORY_LIMIT, "this job has")
        fitting = math.floor(MEMORY_LIMIT / (2 * IDLE_BYTES))
        workers = max(1, min(where, sum(len(item.seeds) for item in work), fitting))
        free = min(MEMORY_LIMIT, psutil.virtual_memory().available)
        with local_client(workers) as client:
            execute(client, work, record, memory=free - (workers + 1) * IDLE_BYTES)
    else:
        execute(where, work, record)


def compute_shard(folder: Folder, run: str, shard: int, where: "Client | str | int") -> None:
    if work := shard_work(folder, run, shard):
        with recording(folder, segment_prefix(run, shard), work) as record:
            compute_work(work, record, where)


def stage_cube(study: Study, folder: Folder, staged: Path) -> None:
    """Build a study's cube aside, and clear its place, so that one rename publishes it."""
    from mdlsweep.sweep.cubes.assembly import assemble, write_cube

    check_own_code(study.keys.assembly)
    cube = assemble(study, folder)
    if missing := int((cube["status"] == MISSING).sum()):
        raise SweepError(f"the store lacks {missing:,} cells of {study.name}; run the sweep again")
    write_cube(cube, staged)
    if not integrity.is_current(folder.cube(study.name), study.keys.digest, cube.attrs["store_checksum"]):
        retire(folder.cube(study.name), folder)


def retire(cube: Path, folder: Folder) -> None:
    """Remove a cube in one step: deleting it in place could leave half of it."""
    if cube.exists():
        folder.runs.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(cube.rename(folder.runs / f"retired-{uuid.uuid4().hex}"))
