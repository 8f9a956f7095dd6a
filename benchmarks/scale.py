"""The machinery at large sizes: a million cells, and the driver's cost for each task."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from benchmarks.commands import python, snakemake
from mdlsweep.bundle import CONFIGS
from mdlsweep.sweep.cluster import local_client
from mdlsweep.sweep.config import parse_config, read_config
from mdlsweep.sweep.execute import execute
from mdlsweep.sweep.frozen import draft
from mdlsweep.sweep.plan import make_plan
from mdlsweep.sweep.recorder import recording


def _many_cells(folder: Path, cells: int) -> Iterator[dict]:
    name, widths = f"cells{cells}", list(range(10, 110, 10))
    config = {"studies": {"gram": {"d": 2, "m": widths, "seeds": cells // len(widths)}}}
    usages = {"a whole run": snakemake(folder, name, config, report=False)}
    usages["plan"] = python(folder, "-m", "mdlsweep", "plan", f"{name}.json")
    config["studies"]["gram"]["delta"] = 0.3
    usages["a dry run"] = snakemake(folder, name, config, "--dry-run")
    usages["a run that only assembles"] = snakemake(folder, name, config, report=False)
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
