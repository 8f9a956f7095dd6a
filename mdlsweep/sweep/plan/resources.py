"""What a job asks of a cluster, and how many workers it starts in what it was given."""

import heapq
import math
import resource
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.studies import Run
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.batches import Batch
from mdlsweep.sweep.plan.ladders import Ladder

IDLE_BYTES = 350e6  # a driver or a worker, with its libraries loaded
SECONDS_PER_CPU = 600
MAX_CPUS = 32
START_MINUTES = 10  # imports from a network disk, and Numba's first compilation
SECONDS_PER_WORKER = 0.5  # less work than this does not repay starting a process
FILES_PER_WORKER, OTHER_FILES = 3, 32
MARGIN = 2  # the cost model's error


@dataclass(frozen=True)
class Request:
    cpus: int
    megabytes: int
    minutes: int

    def on_attempt(self, attempt: int) -> "Request":
        """A retry gets half as much memory again, and twice the time."""
        return Request(
            self.cpus, math.ceil(self.megabytes * 1.5 ** (attempt - 1)), self.minutes << attempt - 1
        )


def _request(cpus: int, size: float, seconds: float) -> Request:
    return Request(cpus, math.ceil(size / 1e6), START_MINUTES + math.ceil(MARGIN * seconds / 60))


def shard_request(ladders: Sequence[Ladder], run: Run) -> Request:
    seconds = sum(ladder.seconds for ladder in ladders)
    longest = max(ladder.cost.seconds + ladder.work[0].study.setup_seconds for ladder in ladders)
    if run.scheduler:  # this job only feeds workers, of which there may be just one
        model = _request(1, 3 * IDLE_BYTES + max(ladder.cost.bytes for ladder in ladders), seconds)
    else:
        cpus = run.cpus or min(MAX_CPUS, math.ceil(seconds / max(longest, SECONDS_PER_CPU)))
        sizes = (size for ladder in ladders for size in [ladder.cost.bytes] * min(ladder.seeds, cpus))
        size = (cpus + 2) * IDLE_BYTES + 1.25 * sum(heapq.nlargest(cpus, sizes))
        model = _request(cpus, size, seconds / cpus + longest)
    megabytes = math.ceil(run.memory_gb * 1000) if run.memory_gb else model.megabytes
    return Request(model.cpus, megabytes, run.minutes or model.minutes)


def cube_request(studies: Sequence[Study]) -> Request:
    """For a job that holds these studies' cubes in memory."""
    values = 0
    for study in studies:
        kind = study.config.kind
        width = (
            max(len(kind.scalars) + len(kind.variables), 50)
            + 2 * len(kind.vectors) * study.keys.vector_length
        )
        values += study.config.cells * width
    return _request(1, 3 * IDLE_BYTES + 16 * values, values / 1e6)


def check_memory(work: Sequence[Batch], limit: float, holder: str) -> None:
    largest = max(work, key=lambda item: item.cost.bytes, default=None)
    if largest and largest.cost.bytes + IDLE_BYTES > limit:
        raise SweepError(
            f"studies.{largest.study.name}: the task at {largest.describe()} needs "
            f"{(largest.cost.bytes + IDLE_BYTES) / 1e9:,.1f} GB of memory, and {holder} {limit / 1e9:,.1f} GB"
        )


def memory_limit(root: Path = Path("/")) -> float:
    """The least of the machine's memory, this process's limit, and those of every control group around it.

    Slurm sets its limit on a group some levels above the job's own.
    """
    limits = [psutil.virtual_memory().total, resource.getrlimit(resource.RLIMIT_RSS)[1]]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for each in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):
                    limits.append(
                        int((root / "sys/fs/cgroup" / controllers / each.relative_to("/") / name).read_text())
                    )
    return min(limit for limit in limits if limit > 0)


def all_cores() -> int:
    """Those that this process may use."""
    from dask.system import CPU_COUNT

    return int(CPU_COUNT)


def useful_workers(work: Sequence[Batch], cores: int) -> int:
    """How many of these cores the work can keep busy. No prediction is trusted for users' code."""
    users = sum(int(item.users.sum()) * len(item.seeds) for item in work)
    others = math.ceil(sum(item.seconds * len(item.seeds) for item in work) / SECONDS_PER_WORKER)
    return max(1, min(cores, sum(item.cells for item in work), max(users, others)))


def local_workers(work: Sequence[Batch], cores: int) -> tuple[int, float]:
    """The number of workers to start on this machine, and the bytes that their tasks may share."""
    limit, files = memory_limit(), resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    check_memory(work, limit, "this job has")
    fitting = int((limit - max(item.cost.bytes for item in work)) // IDLE_BYTES) - 1
    by_files = (files - OTHER_FILES) // FILES_PER_WORKER if files > 0 else cores
    workers = useful_workers(work, min(cores, fitting, by_files))
    return workers, max(1.0, min(limit, psutil.virtual_memory().available) - (workers + 1) * IDLE_BYTES)
