"""The process that local workers are forked from, so that the heavy libraries are imported once."""

import os
from multiprocessing import forkserver

ENVIRONMENT = {
    # Snakemake exports its thread count under these names, and each worker would start that many.
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "GOTO", "MKL", "NUMEXPR", "NUMBA")},
    "VECLIB_MAXIMUM_THREADS": "1",
    # glibc would hand freed memory back at once, so that each temporary array cost page faults.
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    # After an interrupt, Python's tracker frees the workers' semaphores, and need not say so.
    "PYTHONWARNINGS": "ignore:resource_tracker",
}


def start_nursery() -> None:
    """Start it in the background, unless it is running. This sets the environment of the calling command."""
    os.environ.update(ENVIRONMENT)
    forkserver.set_forkserver_preload(["mdlsweep.sweep.execute.preload"])
    forkserver.ensure_running()
