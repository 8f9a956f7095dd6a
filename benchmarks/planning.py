"""What `plan` predicts against measurement, in CPU seconds in one process."""

import io
import os
import tempfile
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

from benchmarks.commands import compared
from benchmarks.shapes import SWEEPS, WARM_UP, write_table
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.execute.process import ENVIRONMENT
from mdlsweep.sweep.execute.shard import compute_shard
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.sweep.plan.shards import plan_jobs, write_plan


def _compute(keys: dict, results: str) -> tuple[dict, float]:
    """The plan for what a study lacks, and the time that its cells take. A warning fails a cell."""
    config = parse_config({"results": results, "studies": {"study": keys}})
    plan = make_plan(config)
    run, shards = plan_jobs(plan)
    write_plan(plan, run, shards)
    with warnings.catch_warnings(action="error"):
        start = time.process_time()
        compute_shard(plan.folder, run.name, 0, 0)
        seconds = time.process_time() - start
    if failed := make_plan(config).summaries()["study"]["failed"]:
        raise RuntimeError(f"{failed} cells failed in {keys}")
    return plan.summaries()["study"], seconds


def _measure(keys: dict, results: str, folder: str) -> tuple[dict, float, float]:
    """`_compute` in a process that has its kernels loaded, and the peak memory of that process in MB."""
    os.chdir(folder)
    with redirect_stderr(io.StringIO()):
        for each in WARM_UP:
            if each["kind"] == keys["kind"]:
                _compute(each, tempfile.mkdtemp(dir=folder))
        plan, seconds = _compute(keys, results)
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return plan, seconds, int(peak) / 1e3


def rows() -> Iterator[dict]:
    """A study in an empty folder, and then as many seeds again. Each run has a new process."""
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, ENVIRONMENT):
        write_table(Path(scratch))
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            for name, keys in SWEEPS.items():
                studies, results = (keys, keys | {"seeds": 2 * keys["seeds"]}), tempfile.mkdtemp(dir=scratch)
                runs = pool.map(_measure, studies, [results] * 2, [scratch] * 2)
                (first, first_seconds, peak), (later, seconds, _) = runs
                note = f"{first['cpu_seconds'] / first_seconds:.2f}× in an empty folder"
                note += f"; peak {peak:,.0f} MB, of {first['peak_bytes'] / 1e6:,.0f} MB planned"
                yield compared(
                    f"`{keys['kind']}`: {name}", "`plan`", seconds, later["cpu_seconds"], None, note
                )
