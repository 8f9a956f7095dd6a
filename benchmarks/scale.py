"""The machinery at large sizes: a million cells, and the driver's cost for each task."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from benchmarks.commands import python, run
from mdlsweep.statuses import OK
from mdlsweep.sweep.config.studies import parse_config, read_config
from mdlsweep.sweep.execute.cluster import local_client
from mdlsweep.sweep.execute.dispatch import execute
from mdlsweep.sweep.execute.evaluate import blank_rows
from mdlsweep.sweep.execute.recording import recording
from mdlsweep.sweep.execute.tasks import make_tasks
from mdlsweep.sweep.execute.worker import report
from mdlsweep.sweep.plan.chains import link
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.sweep.plan.shards import draft
from mdlsweep.sweep.store.records import Cells
from mdlsweep.workflow.installation import CONFIGS


def _fill_store(results: Path, config: dict) -> None:
    """Random numbers in place of values: the machinery does not look at them, and they compress worst."""
    plan = make_plan(parse_config(config | {"results": results}))
    random = np.random.default_rng(0)
    with recording(plan.folder, "", plan.work) as record:
        for task in make_tasks(link(plan.work), workers=100):
            rows = blank_rows(task.payload(), "risk")
            rows["status"], rows["scalars"] = OK, random.uniform(0.1, 0.9, rows["scalars"].shape)
            record(task, report({"risk": Cells(rows, np.empty((0, 0)), [])}, {}))


def _many_cells(folder: Path, cells: int) -> Iterator[dict]:
    """A `risk` study, whose cells are the widest."""
    name, tens = f"cells{cells}", list(range(100, 1100, 100))
    config = {"studies": {"risk": {"d": 5, "m": tens, "n": tens, "alpha": [2, 4], "seeds": cells // 200}}}
    usages = {"dry run, none stored": run(folder, name, config, "--dry-run")}
    _fill_store(folder / "results" / name, config)
    usages["plan, all stored"] = python(folder, "-m", "mdlsweep", "plan", f"{name}.json")
    usages["a run that assembles"] = run(folder, name, config, report=False)
    usages["dry run, cube built"] = run(folder, name, config, "--dry-run")
    files = sum(path.is_file() for path in (folder / "results" / name).rglob("*"))
    for work, usage in usages.items():
        note = f"peak {usage.megabytes:.0f} MB; {files} files"
        yield {"work": f"{cells:,} cells: {work}", "ours": usage.seconds, "note": note}


def _driver(folder: Path, tasks: int) -> dict:
    """Trivial cells, each passed off as a long task. This process is both the driver and the scheduler."""
    studies = {"gram": {"d": 2, "m": 10, "seeds": tasks}}
    plan = make_plan(parse_config({"results": folder / f"driver{tasks}", "studies": studies}))
    work = [replace(item, cost=item.cost._replace(seconds=100)) for item in plan.work]
    with local_client(1) as client, recording(plan.folder, "", work) as record:
        start = time.process_time()
        execute(client, work, record)
        seconds = (time.process_time() - start) / tasks
        note = f"{psutil.Process().memory_info().rss / 1e6:.0f} MB at the end"
    return {"work": f"CPU of driver and scheduler for each of {tasks:,} tasks", "ours": seconds, "note": note}


def _balance(folder: Path) -> dict:
    plan = make_plan(parse_config(read_config(CONFIGS / "cluster.yaml") | {"results": folder / "cluster"}))
    loads = [sum(item.seconds for item in shard) for shard in draft(plan)[1]]
    note = f"{len(loads)} shards, {sum(loads) / 3600:,.0f} core-hours, by the cost model"
    return {
        "work": "cluster.yaml: heaviest shard over the mean",
        "ratio": max(loads) / np.mean(loads),
        "note": note,
    }


def rows() -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        for cells in (100_000, 1_000_000):
            yield from _many_cells(Path(scratch), cells)
        yield from (_driver(Path(scratch), tasks) for tasks in (1000, 10_000))
        yield _balance(Path(scratch))
