"""Timing commands and functions, in this code or in release 0.1.0."""

import functools
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from mdlsweep.numerics.compiling import VECTOR_BITS
from mdlsweep.workflow.installation import ROOT

_RELEASE = "26dd8f0"


@functools.cache
def release() -> Path:
    """Release 0.1.0, unpacked from this repository into the environment whose libraries both versions use."""
    folder = Path(sys.prefix, "mdlsweep-0.1.0")
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", _RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(partial := tempfile.mkdtemp(dir=sys.prefix), filter="data")
        Path(partial).rename(folder)
    return folder


def target(avx512: float, other: float) -> float:
    """The target for this processor."""
    return avx512 if VECTOR_BITS == 512 else other


def least_seconds(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """The least CPU time of each. They take turns, so that all meet the same state of the machine."""
    times = [
        [timeit.timeit(work, number=1, timer=time.process_time) for work in works] for _ in range(rounds)
    ]
    return [min(each) for each in zip(*times, strict=True)]


def compared(work: str, against: str, ours: float, peer: float, target: float | None, note: str) -> dict:
    """A row of the table."""
    times = {"ours": ours, "peer": peer, "ratio": peer / ours}
    return {"work": work, "against": against, **times, "target": target, "note": note}


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # the largest resident size of any one process


def python(folder: Path, *arguments: object, code: Path = ROOT) -> Usage:
    """Run Python in a folder, with mdlsweep from `code`."""
    environment = os.environ | {"PYTHONPATH": str(code)}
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


def run(
    folder: Path, name: str, config: dict, *options: object, report: bool = True, code: Path = ROOT
) -> Usage:
    """`mdlsweep run` of a config into `folder`/results/`name`."""
    (folder / f"{name}.json").write_text(json.dumps(config))
    cubes = [] if report else [f"results/{name}/{study}.zarr" for study in config["studies"]]
    return python(folder, "-m", "mdlsweep", "run", f"{name}.json", *cubes, *options, code=code)
