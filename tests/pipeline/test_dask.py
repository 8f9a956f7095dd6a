"""On a scheduler and workers that run as separate processes."""

import itertools
import json
import os
import socket
from contextlib import closing

import pytest
import xarray as xr
from distributed import Client

from tests.pipeline.project import PATIENCE, Project, wait_until
from tests.pipeline.real import GRID, STUDIES
from tests.support import sweep

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
WITHOUT_MDLSWEEP = "import sys; sys.modules['mdlsweep'] = None; from dask.__main__ import main; main()"
CLIENT = """
import distributed, mdlsweep
mdlsweep.run("sweep.yaml", distributed.Client(scheduler_file="scheduler.json"), report=False)
"""


@pytest.fixture
def scheduler(project):
    """The file of a scheduler that has no mdlsweep."""
    file = project.root / "scheduler.json"
    project.start("-c", WITHOUT_MDLSWEEP, "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file)
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    return file


def start_worker(home, scheduler, name, *options, python=("-m", "dask")):
    address = json.loads(scheduler.read_text())["address"]
    worker = home.start(*python, "worker", address, *LOOPBACK, "--no-nanny", "--name", name, *options)
    wait_until(lambda: "Registered to" in worker.output())
    return worker


def test_workers_with_no_shared_disk_join_and_die_and_the_cubes_are_the_local_ones(
    project, scheduler, tmp_path
):
    (project.root / "table.csv").write_text("a,b\n1,2\n3,5\n-1,4\n0,1\n")
    linear = {"design": {"mine": {"table": "table.csv"}}, "directions": 2}
    studies = {"toy": {"d": 2, "n": 1, "seeds": 30}, **STUDIES, "linear": linear}
    project.write({"grid": GRID, "studies": studies, "run": {"scheduler": "scheduler.json"}})
    with closing(Project(tmp_path / "elsewhere")) as remote:
        remote.order(sleep=0.5)
        remote.env["OPENBLAS_NUM_THREADS"] = "2"
        cubes = [f"results/sweep/{name}.zarr" for name in studies]
        driver = project.start("-m", "mdlsweep", "run", "sweep.yaml", *cubes)
        wait_until(lambda: "Computing" in driver.output() or driver.poll())
        first = start_worker(remote, scheduler, "first", "--nthreads", 1)
        wait_until(lambda: len(remote.all_calls()) >= 3)
        first.kill()
        remote.order()
        start_worker(remote, scheduler, "second", "--nthreads", 2)
        assert driver.wait(PATIENCE) == 0, driver.output()
        assert {call["threads"] for call in remote.all_calls()} == {1}
        assert not remote.results.exists()

    project.assert_right()
    linear["design"]["mine"]["table"] = str(project.root / "table.csv")
    for name, cube in sweep({**STUDIES, "linear": linear}, GRID).children.items():
        xr.testing.assert_equal(project.cube(name), cube.to_dataset())


def test_workers_with_other_code_or_none_are_refused_by_name(project, scheduler, tmp_path):
    project.configure()
    bare = start_worker(project, scheduler, "bare", python=("-c", WITHOUT_MDLSWEEP))
    good = start_worker(project, scheduler, "good")
    output = project.python("-c", CLIENT, fails=True)
    assert project.all_calls() == []
    assert "worker bare" in output
    assert "cannot import mdlsweep" in output
    for worker in (bare, good):
        worker.terminate()
        worker.wait()

    with closing(Project(tmp_path / "elsewhere")) as remote:
        remote.edit("mdlsweep/studies/toy/double.py", "2 * seed", "3 * seed")
        driver = project.start("-c", CLIENT)
        wait_until(lambda: "Computing" in driver.output())
        start_worker(remote, scheduler, "latecomer")
        assert driver.wait(PATIENCE) != 0
        assert "worker latecomer" in driver.output()
        assert "other code in mdlsweep.studies.toy.double" in driver.output()
        assert remote.all_calls() == []
    assert project.plan()["done"] == 0


def test_large_tasks_take_turns_on_a_worker_and_one_too_large_is_refused(project, scheduler):
    start_worker(project, scheduler, "only", "--nthreads", 3, "--memory-limit", "4GB")
    project.configure(seeds=4, megabytes=2000)
    project.order(sleep=0.3)
    project.python("-c", CLIENT)
    spans = sorted(call["span"] for call in project.all_calls())
    assert len(spans) == 4
    assert all(earlier[1] <= later[0] for earlier, later in itertools.pairwise(spans))

    project.configure(seeds=5, megabytes=5000)
    assert "needs 5.3 GB of memory, and the largest worker" in project.python("-c", CLIENT, fails=True)


def test_a_scheduler_that_is_unreachable_or_dies_ends_the_run(project, scheduler):
    start_worker(project, scheduler, "only", "--nthreads", 1)
    project.configure(seeds=200, run={"scheduler": "scheduler.json"})
    project.order(sleep=0.2)
    driver = project.start(*project.command())
    wait_until(lambda: len(project.all_calls()) >= 3)
    next(p for p in project.processes() if "scheduler" in p.cmdline()).kill()
    assert driver.wait(PATIENCE) != 0
    assert "lost the Dask scheduler" in driver.output()
    assert "Traceback" not in driver.output()

    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        project.configure(seeds=200, run={"scheduler": f"tcp://127.0.0.1:{unheard.getsockname()[1]}"})
        assert "cannot reach a Dask scheduler" in project.run(fails=True)


def test_a_cell_that_holds_the_gil_does_not_silence_its_worker(project, scheduler):
    """As LAPACK does for hours on a wide network. A scheduler drops a worker that it does not hear from."""
    worker = start_worker(project, scheduler, "only", "--nthreads", 1)
    project.configure(seeds=1)
    project.order(hold_gil=300)
    driver = project.start("-c", CLIENT)
    wait_until(project.all_calls)
    with Client(scheduler_file=str(scheduler), set_as_default=False) as client:
        assert list(client.run(os.getpid).values()) == [worker.pid]
    assert driver.poll() is None and project.plan()["done"] == 0  # so it answered during the cell
