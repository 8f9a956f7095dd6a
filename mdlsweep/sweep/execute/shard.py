"""Computing the work of one shard."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import psutil

from mdlsweep.sweep.execute.recording import Record, recording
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
