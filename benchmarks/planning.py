"""What `plan` predicts against measurement, in CPU seconds in one process."""

import os
import resource
import tempfile
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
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


def _row(name: str, folder: str) -> dict:
    """A study in an empty folder, and then as many seeds again, which the plan has measured times for."""
    os.chdir(folder)
    keys = SWEEPS[name]
    for each in WARM_UP:
        if each["kind"] == keys["kind"]:
            _compute(each, tempfile.mkdtemp(dir=folder))
    results = tempfile.mkdtemp(dir=folder)
    first, first_seconds = _compute(keys, results)
    later, seconds = _compute(keys | {"seeds": 2 * keys["seeds"]}, results)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    note = f"{first['cpu_seconds'] / first_seconds:.2f}× in an empty folder"
    note += f"; peak {peak:,.0f} MB, of {first['peak_bytes'] / 1e6:,.0f} MB planned"
    return compared(f"`{keys['kind']}`: {name}", "`plan`", seconds, later["cpu_seconds"], None, note)


def rows() -> Iterator[dict]:
    """Each shape has a process like a worker's to itself, so that its peak memory is its own."""
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, ENVIRONMENT):
        write_table(Path(scratch))
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            yield from pool.map(_row, SWEEPS, [scratch] * len(SWEEPS))
