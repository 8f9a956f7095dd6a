"""The cost model against measurement, on shapes that none of its constants was adjusted to.

To keep that so, fit on other grids than these.
"""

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

import numpy as np

from mdlsweep.bundle import ROOT
from mdlsweep.estimators.names import ESTIMATORS
from mdlsweep.sweep.chains import link
from mdlsweep.sweep.config import parse_config
from mdlsweep.sweep.nursery import ENVIRONMENT
from mdlsweep.sweep.plan import make_plan
from mdlsweep.sweep.tasks import make_tasks
from mdlsweep.sweep.worker import run_task

BASELINES = ["ridge", "min_norm", "gradient_descent"]
PENALTIES = ["l1", "ridge", "ridge_code", "bic", "fisher"]
TABLE, TABLE_SHAPE = "table.npy", (30_011, 701)


def _study(kind: str, seeds: int, **keys: object) -> dict:
    return {"kind": kind, "seeds": seeds, **({"alpha": 2} if kind in ("risk", "linear") else {}), **keys}


SWEEPS = {
    "10,000 seeds at d = 3, m = 37": _study("gram", 10_000, d=3, m=37),
    "one seed at d = 40, m = 200,001": _study("gram", 1, d=40, m=200_001),
    "d = 2, m = 10,007": _study("spectrum", 5, d=2, m=10_007),
    "d = 17, m = 9,001": _study("spectrum", 3, d=17, m=9001),
    "all ranks at d = 7, m = 1,501": _study("spectrum", 5, d=7, m=1501, ranks="all"),
    "`mdl`, 50 values of n, d = 7": _study("risk", 20, d=7, m=1201, n=list(range(23, 5000, 100))),
    "`mdl`, σ = 0.01, d = 11": _study("risk", 6, d=11, m=1777, n=[45, 130, 700, 6000], sigma=0.01),
    "`mdl_odd`, σ = 0.2, d = 14": _study(
        "risk", 8, d=14, m=2501, n=[90, 350, 2100, 21_000], sigma=0.2, estimator="mdl_odd"
    ),
    "`mdl`, σ = 100, d = 40": _study("risk", 1, d=40, m=6007, n=[500, 15_000], sigma=100),
    "`mdl`, 3,000 seeds at d = 2, m = 23": _study("risk", 3000, d=2, m=23, n=17),
    "`least_squares`, one seed at m = 300,007": _study(
        "risk", 1, d=6, m=300_007, n=3000, estimator="least_squares"
    ),
    "`mdl_exact` and `mdl_degree4`, d = 4": _study(
        "risk", 15, d=4, m=901, n=[70, 900, 40_000], sigma=0.5, estimator=["mdl_exact", "mdl_degree4"]
    ),
    "baselines, d = 2, m = n = 1,801": _study("risk", 2, d=2, m=1801, n=1801, estimator=BASELINES),
    "baselines, d = 13, m = 777": _study("risk", 2, d=13, m=777, n=[55, 800, 30_000], estimator=BASELINES),
    "power law, σ = 0.01 and 100": _study(
        "linear",
        20,
        design={"decay": {"m": 333, "power_law": 1.3}},
        directions=[7, 45],
        n=[33, 450, 7000],
        sigma=[0.01, 100],
        estimator=["mdl", "mdl_odd", "least_squares"],
    ),
    "a table of 30,011 × 701": _study(
        "linear", 4, design={"table": {"table": TABLE}}, directions=[3, 21], n=[300, 9000]
    ),
    "every penalty, d = 7, m = 451": _study(
        "penalty", 3, d=7, m=451, n=[60, 700, 25_000], sigma=[0.05, 5], penalty=PENALTIES
    ),
    "d = 9, m = 1,111": _study("bayes", 3, d=9, m=1111, n=[11, 333, 2222]),
    "every method, d = 13, n = 3,001": _study(
        "greedy", 2, d=13, n=3001, target=["sparse", "outside"], method=["relaxed", "stepwise", "omp"]
    ),
    "d = 7, three layers of 45": _study("deep", 2, d=7, width=45, depth=3, n=[77, 901]),
}

#: Run first and not timed, so that imports and compilation are in no figure.
WARM_UP = [
    _study("gram", 1, d=3, m=30),
    _study("spectrum", 1, d=5, m=500),
    _study("risk", 1, d=4, m=300, n=[10, 200], sigma=0.1, estimator=list(ESTIMATORS)),
    _study("linear", 1, design={"decay": {"m": 9, "power_law": 1}}, directions=2, n=9),
    _study("penalty", 1, d=2, m=20, n=30, penalty=PENALTIES),
    _study("bayes", 1, d=2, m=20, n=9),
    _study("greedy", 1, d=2, n=30, terms=2),
    _study("deep", 1, d=2, n=9, epochs=2),
]


def measure(study: dict) -> dict:
    """What `plan` predicts for a study, and what its tasks take in this process. A warning fails a cell."""
    plan = make_plan(parse_config({"results": "results", "studies": {"study": study}}))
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
    for study in WARM_UP:
        measure(study)
    for study in studies:
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            print(json.dumps(pool.submit(measure, study).result()), flush=True)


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
        spread = np.arange(1, TABLE_SHAPE[1] + 1) ** -0.5
        generator = np.random.default_rng(0)
        mixing = spread[:, None] * generator.standard_normal((len(spread), len(spread)))
        np.save(Path(scratch, TABLE), generator.standard_normal(TABLE_SHAPE) @ mixing)
        output = subprocess.check_output(
            [sys.executable, "-m", "benchmarks.wide"],
            input=json.dumps(list(SWEEPS.values())).encode(),
            cwd=scratch,
            env=os.environ | ENVIRONMENT | {"PYTHONPATH": str(ROOT)},
        )
    return [_row(name, json.loads(line)) for name, line in zip(SWEEPS, output.splitlines(), strict=True)]


if __name__ == "__main__":
    _measure_apart(json.load(sys.stdin))
