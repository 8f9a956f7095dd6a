"""What a job asks of a cluster, from the cost model."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass

from mdlsweep.sweep.config.studies import Run
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.chains import Chain

IDLE_BYTES = 350e6  # a driver or a worker, with its libraries loaded
SECONDS_PER_CPU = 600
MAX_CPUS = 32
START_MINUTES = 10  # imports from a network disk, and Numba's first compilation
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


def shard_request(chains: Sequence[Chain], run: Run) -> Request:
    seconds = sum(chain.seconds for chain in chains)
    longest = max(chain.cost.seconds + chain.work[0].study.setup_seconds for chain in chains)
    if run.scheduler:  # this job only feeds workers, of which there may be just one
        model = _request(1, 3 * IDLE_BYTES + max(chain.cost.bytes for chain in chains), seconds)
    else:
        cpus = run.cpus or min(MAX_CPUS, math.ceil(seconds / max(longest, SECONDS_PER_CPU)))
        sizes = (size for chain in chains for size in [chain.cost.bytes] * min(chain.seeds, cpus))
        size = (cpus + 2) * IDLE_BYTES + 1.25 * sum(heapq.nlargest(cpus, sizes))
        model = _request(cpus, size, seconds / cpus + longest)
    megabytes = math.ceil(run.memory_gb * 1000) if run.memory_gb else model.megabytes
    return Request(model.cpus, megabytes, run.minutes or model.minutes)


def cube_request(studies: Sequence[Study]) -> Request:
    """For a job that holds these studies' cubes in memory."""
    values = 0
    for study in studies:
        kind = study.config.kind
        width = len(kind.scalars) + len(kind.variables) + 2 * len(kind.vectors) * study.keys.vector_length
        values += study.config.cells * width
    return _request(1, 3 * IDLE_BYTES + 16 * values, values / 1e6)
