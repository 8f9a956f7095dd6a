"""Timing whole commands."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from mdlsweep.workflow.installation import ROOT


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # the largest resident size of any one process


def python(folder: Path, *arguments: object) -> Usage:
    """Run Python in a folder, with BLAS on one thread in each process."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.monotonic(), 0
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                peak = max(peak, *(each.memory_info().rss for each in [process, *process.children(True)]))
                process.wait(0.25)
        seconds = time.monotonic() - start
        log.seek(0)
        if process.returncode:
            raise RuntimeError(log.read())
    return Usage(seconds, peak / 1e6)


def run(folder: Path, name: str, config: dict, *options: object, report: bool = True) -> Usage:
    """`mdlsweep run` of a config into `folder`/results/`name`."""
    (folder / f"{name}.json").write_text(json.dumps(config))
    cubes = [] if report else [f"results/{name}/{study}.zarr" for study in config["studies"]]
    return python(folder, "-m", "mdlsweep", "run", f"{name}.json", *cubes, *options)
