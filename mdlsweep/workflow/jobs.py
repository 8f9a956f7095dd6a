"""The commands that the workflow's rules run. Users do not call them."""

import argparse
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import psutil

from mdlsweep.errors import SweepError
from mdlsweep.sweep.cubes.integrity import check_cells
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.workflow.collector import collect_seldom

WATCH_SECONDS = 0.5


def _stop(*_: object) -> NoReturn:
    """Stop at once. Every finished task is already in the store, and nothing half-made is in place."""
    for worker in psutil.Process().children():
        worker.kill()
    if sys.stderr.isatty():
        os.write(2, b"\x1b[?25h\n")  # the progress bar hides the cursor
    os._exit(130)


def _watch(abandoned: Callable[[], bool]) -> None:
    while not abandoned():
        time.sleep(WATCH_SECONDS)
    _stop()


def _run(options: argparse.Namespace) -> None:
    if options.step != "compute":
        sys.modules["dask"] = None  # type: ignore[assignment]  # xarray would spend half a second importing it
    # Imported here so that the nursery loads its libraries meanwhile, and because workers import this file.
    from mdlsweep.sweep.execute.shard import compute_shard
    from mdlsweep.sweep.plan.shards import FrozenRun
    from mdlsweep.sweep.store.manifest import read_manifest
    from mdlsweep.workflow import driver
    from mdlsweep.workflow.reporting import build_report

    folder = Folder(options.results)
    run = FrozenRun.read(folder)
    threading.Thread(target=_watch, args=(lambda: run.is_abandoned(folder),), daemon=True).start()
    if options.step == "compute":
        if options.run == run.name:  # else a forced job of an earlier run, whose cells are stored
            compute_shard(folder, run.name, options.shard, run.scheduler or options.cores)
    elif options.step == "assemble":
        driver.stage_cube(read_manifest(folder).study(options.study), folder, options.staged)
    else:
        build_report(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["compute", "assemble", "report", "check"])
    types = {
        "results": Path,
        "log": Path,
        "run": str,
        "shard": int,
        "cores": int,
        "study": str,
        "staged": Path,
    }
    for name, convert in types.items():
        parser.add_argument(f"--{name}", type=convert)
    parser.add_argument("--cubes", type=Path, nargs="*")
    options = parser.parse_args()
    collect_seldom()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    logging.raiseExceptions = False  # the disk may be full
    try:
        handler = logging.FileHandler(options.log)
        handler.setLevel(logging.WARNING)  # Dask's own loggers would pass on everything
        logging.basicConfig(handlers=[handler], format="%(message)s")
        if options.step == "check":
            check_cells(options.cubes)
        else:
            _run(options)
    except (SweepError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        logging.error("%s", error)
        sys.exit(1)


if __name__ == "__main__":
    main()
