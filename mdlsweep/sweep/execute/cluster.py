"""Getting a Dask client: for a cluster of our own on this machine, or for the user's."""

import json
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dask
from distributed import Client, Scheduler, SpecCluster, Worker

from mdlsweep.errors import SweepError

CONNECT_SECONDS = 15
LOOPBACK = "127.0.0.1"
LOCAL_SETTINGS = {
    # Dask always opens a port for web pages. With no routes, it serves nothing there.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.worker-ttl": None,  # a laptop may sleep
    "distributed.admin.tick.limit": "1d",
    # Fifty wake-ups a second would take a core's time from the cells.
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.tick.cycle": "10s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.large-graph-warning-threshold": "1TB",
    "distributed.admin.system-monitor.gil.enabled": False,
}


@contextmanager
def local_client(threads: int) -> Iterator[Client]:
    """A scheduler and a worker inside this process. They talk through memory, so no one else can connect."""
    # Given an address for a worker's port, `LocalCluster` would import Bokeh and serve a dashboard there.
    common = {"protocol": "inproc://", "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    # The driver shares out the machine's memory, so that one task may take most.
    worker = {"cls": Worker, "options": {**common, "nthreads": threads, "memory_limit": 0}}
    scheduler = {"cls": Scheduler, "options": common}
    with (
        dask.config.set(LOCAL_SETTINGS),
        SpecCluster({"local": worker}, scheduler, silence_logs=logging.CRITICAL) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.wait_for_workers(1)
        yield client


def connect(scheduler: str) -> Client:
    """A client of the scheduler at an address, or at the one in a scheduler file."""
    address = scheduler
    try:
        if ":" not in scheduler or Path(scheduler).is_file():
            # Read here: given a file that is not there, Dask waits for it for ever.
            address = json.loads(Path(scheduler).expanduser().read_bytes())["address"]
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise SweepError(f"run.scheduler: cannot reach a Dask scheduler at {scheduler}: {error}") from None


def worker_limits(client: Client) -> dict[str, tuple[int, float]]:
    """The threads and the memory of each worker, by address."""
    workers = client.scheduler_info(n_workers=-1)["workers"]
    return {address: (w["nthreads"], w["memory_limit"] or math.inf) for address, w in workers.items()}
