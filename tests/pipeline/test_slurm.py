"""On the throwaway Slurm of `.ci/with-slurm`, and never on a real cluster that happens to be there."""

import math
import os
import re
import subprocess

import pytest
import xarray as xr
from distributed import Client

from tests.pipeline.project import CHECKOUT, PATIENCE, wait_until
from tests.pipeline.real import GRID, STUDIES
from tests.support import sweep

pytestmark = pytest.mark.skipif(
    not os.environ.get("MDLSWEEP_TEST_SLURM"), reason="no test Slurm: run under .ci/with-slurm"
)

PROFILE = [
    *("--workflow-profile", "slurm", "--slurm-status-command", "squeue", "--latency-wait", "2"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
]
#: The manual's recipe at this machine's size, listening on loopback only.
RECIPE = {
    "cores=16": "cores=1",
    "64GB": "2GB",
    "maximum_jobs=20": "maximum_jobs=2",
    '{"dashboard": False': '{"host": "127.0.0.1", "dashboard": False',
    '["--no-dashboard"': '["--host 127.0.0.1", "--no-dashboard"',
    '"my.yaml", client=client': '"sweep.yaml", client=client, report=False',
    "    cluster.adapt": "    print(cluster.scheduler_address, flush=True)\n    cluster.adapt",
}
NOISY = """
import numpy as np

def study_noisy(spread, seed):
    return {"value": 1 + spread * np.random.default_rng(seed).normal()}
"""


def jobs(project, states="all"):
    """This project's Slurm jobs, oldest first."""
    command = ["squeue", "--noheader", f"--states={states}", "--sort=i", "--format=%i|%C|%m|%l|%k|%Z"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    fields = ("id", "cpus", "memory", "time", "comment", "folder")
    found = [dict(zip(fields, line.split("|"), strict=True)) for line in lines]
    return [job for job in found if job["folder"] == str(project.root)]


def others(project):
    until = {"until": {"value": 0.1}, "min": 4, "max": 60}
    noisy = {"plugins": str(project.root / "noisy.py"), "spread": [0.01, 0.2, 0.3, 2], "seeds": until}
    return {"risk": STUDIES["risk"], "noisy": noisy}


def configure(project, seeds, **run):
    toy = {"d": 2, "n": 1, "seeds": seeds}
    (project.root / "noisy.py").write_text(NOISY)
    project.write({"grid": GRID, "studies": {"toy": toy, **others(project)}, "run": run})


def assert_equal_to_a_local_run(project):
    project.assert_right()
    for name, local in sweep(others(project), GRID).children.items():
        xr.testing.assert_equal(project.cube(name), local.to_dataset())


def test_the_profile_survives_a_cancelled_job_and_extends_with_only_the_jobs_that_have_work(project):
    configure(project, seeds=48, shards=2, cpus=3, minutes=20)
    project.order(sleep=1.5)
    command = [
        "-m",
        "mdlsweep",
        "run",
        "sweep.yaml",
        *(f"results/sweep/{s}.zarr" for s in ("toy", "risk", "noisy")),
    ]
    driver = project.start(*command, *PROFILE)
    wait_until(lambda: len(project.all_calls()) >= 10 or driver.poll() is not None)
    # With the memory that it asks for by default, each job works on all three of its CPUs.
    wait_until(lambda: len({call["pid"] for call in project.all_calls()}) == 6, seconds=60)
    (project.root / "sweep.yaml").write_text("studies: {half edited")  # later jobs must not read it
    victim = jobs(project, "running")[0]
    subprocess.run(["scancel", victim["id"]], check=True)
    project.order()
    assert driver.wait(PATIENCE) == 0, driver.output()

    assert_equal_to_a_local_run(project)
    assert 48 <= len(project.computed()) <= 48 + 3  # only the victim's tasks in flight were lost
    computing = [job for job in jobs(project) if "compute" in job["comment"]]
    assert [(job["cpus"], job["time"]) for job in computing] == [("3", "20:00")] * 2 + [("3", "40:00")]
    first, retried = (int(job["memory"].removesuffix("M")) for job in (victim, computing[2]))
    assert retried == math.ceil(1.5 * first)

    before = len(jobs(project))
    configure(project, seeds=49, shards=2)
    project.python(*command, *PROFILE)
    assert project.computed() == [(2, 1, "double", 48)]
    assert [job["comment"].split("_")[1] for job in jobs(project)[before:]] == ["compute", "assemble"]
    project.assert_right()


def test_dask_jobqueue_scales_from_no_workers_and_survives_a_cancelled_job(project):
    configure(project, seeds=24)
    project.order(sleep=1)
    manual = (CHECKOUT / "docs/clusters.md").read_text(encoding="utf-8")
    script = re.search(r"```python\n(import dask\n.*?)```", manual, re.DOTALL)[1]
    for printed, here in RECIPE.items():
        assert printed in script
        script = script.replace(printed, here)
    driver = project.start("-c", script)
    wait_until(lambda: len(project.all_calls()) >= 3 or driver.poll() is not None)
    address = re.search(r"tls://127.0.0.1:\d+", driver.output())[0]
    with pytest.raises(OSError):  # a client without the keys
        Client(address.replace("tls", "tcp"), timeout=2)
    keys = list(project.root.glob(".dask-jobqueue*"))
    assert keys and all(key.stat().st_mode & 0o077 == 0 for key in keys)
    subprocess.run(["scancel", jobs(project, "running")[0]["id"]], check=True)
    project.order()
    assert driver.wait(PATIENCE) == 0, driver.output()
    assert_equal_to_a_local_run(project)
