"""On the throwaway Slurm of `.ci/with-slurm`, and never on a real cluster that happens to be there."""

import os
import subprocess

import pytest
import xarray as xr

from tests.pipeline.project import PATIENCE, wait_until
from tests.pipeline.real import GRID, STUDIES
from tests.support import sweep

pytestmark = pytest.mark.skipif(
    not os.environ.get("MDLSWEEP_TEST_SLURM"), reason="no test Slurm: run under .ci/with-slurm"
)

PROFILE = [
    *("--workflow-profile", "slurm", "--slurm-status-command", "squeue", "--latency-wait", "2"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
]
JOBQUEUE = """
import sys, mdlsweep
from dask_jobqueue import SLURMCluster
from distributed import Client

cluster = SLURMCluster(
    cores=1, processes=1, memory="2GB", walltime="00:10:00", worker_extra_args=["--host 127.0.0.1"],
    scheduler_options={"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
)
with cluster, Client(cluster) as client:
    cluster.adapt(minimum=0, maximum=2)
    mdlsweep.run("sweep.yaml", client, report=False)
"""


def jobs(project, states="all"):
    """This project's Slurm jobs, oldest first."""
    command = ["squeue", "--noheader", f"--states={states}", "--sort=i", "--format=%i|%C|%m|%l|%k|%Z"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    fields = ("id", "cpus", "memory", "time", "comment", "folder")
    found = [dict(zip(fields, line.split("|"), strict=True)) for line in lines]
    return [job for job in found if job["folder"] == str(project.root)]


def configure(project, seeds, **run):
    toy = {"d": 2, "n": 1, "seeds": seeds}
    project.write({"grid": GRID, "studies": {"toy": toy, "risk": STUDIES["risk"]}, "run": run})


def assert_equal_to_a_local_run(project):
    project.assert_right()
    local = sweep({"risk": STUDIES["risk"]}, GRID)["risk"].to_dataset()
    xr.testing.assert_equal(project.cube("risk"), local)


def test_the_profile_survives_a_cancelled_job_and_extends_with_only_the_jobs_that_have_work(project):
    configure(project, seeds=24, shards=2, cpus=3, minutes=20, memory_gb=4)
    project.order(sleep=1.5)
    command = ["-m", "mdlsweep", "run", "sweep.yaml", *(f"results/sweep/{s}.zarr" for s in ("toy", "risk"))]
    driver = project.start(*command, *PROFILE)
    wait_until(lambda: len(project.all_calls()) >= 10 or driver.poll() is not None)
    (project.root / "sweep.yaml").write_text("studies: {half edited")  # later jobs must not read it
    victim = jobs(project, "running")[0]
    subprocess.run(["scancel", victim["id"]], check=True)
    project.order()
    assert driver.wait(PATIENCE) == 0, driver.output()

    assert_equal_to_a_local_run(project)
    assert 24 <= len(project.computed()) <= 24 + 3  # only the victim's tasks in flight were lost
    computing = [job for job in jobs(project) if "compute" in job["comment"]]
    asked = [(job["cpus"], job["memory"], job["time"]) for job in computing]
    assert asked == [("3", "4000M", "20:00")] * 2 + [("3", "6000M", "40:00")]
    assert len({call["pid"] for call in project.all_calls()}) > 4  # more workers than two 2-core jobs have

    before = len(jobs(project))
    configure(project, seeds=25, shards=2)
    project.python(*command, *PROFILE)
    assert project.computed() == [(2, 1, "double", 24)]
    assert [job["comment"].split("_")[1] for job in jobs(project)[before:]] == ["compute", "assemble"]
    project.assert_right()


def test_dask_jobqueue_scales_from_no_workers_and_survives_a_cancelled_job(project):
    configure(project, seeds=12)
    project.order(sleep=1)
    driver = project.start("-c", JOBQUEUE)
    wait_until(lambda: len(project.all_calls()) >= 3 or driver.poll() is not None)
    subprocess.run(["scancel", jobs(project, "running")[0]["id"]], check=True)
    project.order()
    assert driver.wait(PATIENCE) == 0, driver.output()
    assert_equal_to_a_local_run(project)
