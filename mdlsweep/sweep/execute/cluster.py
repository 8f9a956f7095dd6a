"""Getting a Dask client: for a cluster of our own on this machine, or for the user's."""

import json
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dask
from distributed import Client, LocalCluster, utils

from mdlsweep.errors import SweepError
from mdlsweep.sweep.execute.nursery import start_nursery

CONNECT_SECONDS = 15
LOOPBACK = "127.0.0.1"

LOCAL_SETTINGS = {
    "distributed.worker.multiprocessing-method": "forkserver",
    "distributed.worker.profile.enabled": False,
    # A long LAPACK call holds the GIL. The nanny, not a missed heartbeat, says when a local worker is dead.
    "distributed.scheduler.worker-ttl": None,
    "distributed.admin.tick.limit": "1h",
    # Fifty wake-ups a second in each process would take the GIL from the tasks.
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.tick.cycle": "10s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.large-graph-warning-threshold": "1TB",
    "distributed.admin.system-monitor.gil.enabled": False,
}


@contextmanager
def local_client(workers: int) -> Iterator[Client]:
    """One-thread worker processes that listen on loopback only, on free ports."""
    start_nursery()
    utils._forkserver_preload_set = True  # or Dask imports pandas here, only to list it for the nursery
    with (
        dask.config.set(LOCAL_SETTINGS),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=0,  # the driver shares out the machine's memory, so that one task may take most
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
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
