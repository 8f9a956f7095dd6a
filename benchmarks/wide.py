"""The cost model against measurement."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.shapes import SWEEPS, WARM_UP, write_table
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.execute.nursery import ENVIRONMENT
from mdlsweep.sweep.execute.tasks import make_tasks
from mdlsweep.sweep.execute.worker import run_task
from mdlsweep.sweep.plan.chains import link
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.workflow.installation import ROOT


def measure(keys: dict) -> dict:
    """What `plan` predicts for a study, and what its tasks take in this process. A warning fails a cell."""
    plan = make_plan(parse_config({"results": "results", "studies": {"study": keys}}))
    config = plan.studies[0].study.config
    inputs = {"study": config.kind.inputs(config.settings)}
    tasks = list(make_tasks(link(plan.work), workers=1))
    with warnings.catch_warnings(action="error"):
        start = time.process_time()
        failed = sum(run_task(task.payload(), inputs)["failed"] for task in tasks)
        seconds = time.process_time() - start
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return plan.summaries()["study"] | {"failed": failed, "seconds": seconds, "bytes": peak}


def _measure_apart(studies: list[dict]) -> None:
    """Print each one's figures from a fork of its own, so that its peak memory is its own."""
    for keys in WARM_UP:
        measure(keys)
    for keys in studies:
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            print(json.dumps(pool.submit(measure, keys).result()), flush=True)


def _row(name: str, found: dict) -> dict:
    if found["failed"]:
        raise RuntimeError(f"{found['failed']} cells failed in {name}")
    return {
        "work": f"`{found['kind']}`: {name}",
        "against": "`plan`",
        "ours": found["seconds"],
        "peer": found["cpu_seconds"],
        "ratio": found["cpu_seconds"] / found["seconds"],
        "note": f"peak {found['bytes'] / 1e6:,.0f} MB, of {found['peak_bytes'] / 1e6:,.0f} MB planned",
    }


def rows() -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        write_table(Path(scratch))
        output = subprocess.check_output(
            [sys.executable, "-m", "benchmarks.wide"],
            input=json.dumps(list(SWEEPS.values())).encode(),
            cwd=scratch,
            env=os.environ | ENVIRONMENT | {"PYTHONPATH": str(ROOT)},
        )
    return [_row(name, json.loads(line)) for name, line in zip(SWEEPS, output.splitlines(), strict=True)]


if __name__ == "__main__":
    _measure_apart(json.load(sys.stdin))
