"""The machinery at large sizes: a million cells, and the driver's cost for each task."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

from benchmarks.commands import python, run
from mdlsweep.statuses import OK
from mdlsweep.sweep.config.file import read_config
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.execute.evaluate import Outcomes
from mdlsweep.sweep.execute.shard import compute_work, recording
from mdlsweep.sweep.execute.tasks import Task
from mdlsweep.sweep.keys.recipes import layout
from mdlsweep.sweep.plan.ladders import Ladder
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.sweep.plan.shards import plan_jobs
from mdlsweep.sweep.store.records import Cells, row_type
from mdlsweep.workflow.installation import CONFIGS


def _fill_store(results: Path, config: dict) -> None:
    """Random numbers in place of values: the machinery does not look at them, and they compress worst."""
    plan = make_plan(parse_config(config | {"results": results}))
    (study,) = (item.study for item in plan.studies)
    columns, random = layout(study.config), np.random.default_rng(0)
    values = random.uniform(0.1, 0.9, len(columns["scalars"]))
    with recording(plan.folder, "", [study]) as record:
        for item in plan.work:
            task = Task((Ladder.alone(item),))
            rows = np.zeros(item.cells, row_type(columns))
            rows["status"], rows["scalars"] = OK, values
            for name in ("risk", "kl", "redundancy"):  # the others must not vary along some axes
                rows["scalars"][:, columns["scalars"].index(name)] = random.uniform(0.1, 0.9, item.cells)
            group = study.name, columns, list(range(item.cells)), Cells(rows, np.empty((0, 0)), [])
            for computed in task.computed(Outcomes(0, [], [group], {})):
                record(computed)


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
    """Trivial cells, a task for each. This process is the driver, the scheduler and the worker's thread."""
    studies = {"gram": {"d": 2, "m": 10, "seeds": tasks}}
    plan = make_plan(parse_config({"results": folder / f"driver{tasks}", "studies": studies}))
    with mock.patch("mdlsweep.sweep.execute.tasks.LONGEST", 1e-9):
        start = time.process_time()
        compute_work(plan.work, lambda computed: None, 1)
        seconds = (time.process_time() - start) / tasks
    note = f"{psutil.Process().memory_info().rss / 1e6:.0f} MB at the end"
    return {"work": f"CPU of driver and scheduler for each of {tasks:,} tasks", "ours": seconds, "note": note}


def _balance(folder: Path) -> dict:
    plan = make_plan(parse_config(read_config(CONFIGS / "cluster.yaml") | {"results": folder / "cluster"}))
    loads = [sum(item.seconds for item in shard) for shard in plan_jobs(plan)[1]]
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
