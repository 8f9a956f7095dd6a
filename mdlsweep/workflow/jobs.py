"""The commands that the workflow's rules run. Users do not call them."""

import argparse
import logging
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from mdlsweep.errors import SweepError
from mdlsweep.workflow.process import REFUSED, on_stop, own_process, stop_now

WATCH_SECONDS = 0.5


def _watch(abandoned: Callable[[], bool]) -> None:
    while not abandoned():
        time.sleep(WATCH_SECONDS)
    stop_now()


def _take_step(options: argparse.Namespace) -> None:
    from mdlsweep.sweep.plan.shards import PlannedRun
    from mdlsweep.sweep.store.folder import Folder
    from mdlsweep.workflow import driver

    on_stop(stop_now)
    folder = Folder(options.results)
    run = PlannedRun.read(folder)
    threading.Thread(target=_watch, args=(lambda: run.is_abandoned(folder),), daemon=True).start()
    if options.step == "compute":
        from mdlsweep.sweep.execute.shard import compute_shard

        if options.run == run.name:  # else a forced job of an earlier run, whose cells are stored
            compute_shard(folder, run.name, options.shard, run.scheduler or options.cores)
    elif options.step == "assemble":
        driver.stage_cubes(folder, options.cores, options.study)
    elif options.step == "report":
        driver.build_report(folder, options.cores, driver.stored_studies(folder))
    else:
        driver.check_cells(folder)


def main() -> None:
    own_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["compute", "assemble", "report", "check"])
    for name, convert in {"results": Path, "log": Path, "run": str, "shard": int}.items():
        parser.add_argument(f"--{name}", type=convert)
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--study", action="append", default=[])
    options = parser.parse_args()
    logging.raiseExceptions = False  # the disk may be full
    try:
        handler = logging.FileHandler(options.log, encoding="utf-8")
        handler.setLevel(logging.WARNING)  # Dask's own loggers would pass on everything
        logging.basicConfig(handlers=[handler], format="%(message)s")
        _take_step(options)
    except (SweepError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        logging.error("%s", error)
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
