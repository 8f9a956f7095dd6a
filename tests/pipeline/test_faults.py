"""Kills, failing cells and full disks lose nothing but tasks in flight."""

import json
import os
import random
import resource
import signal
import time
from contextlib import suppress

import psutil
import pytest
import xarray as xr

import mdlsweep
from mdlsweep.statuses import reasons
from tests.pipeline.project import PATIENCE, expected, wait_until


def job_of(project):
    return next(p for p in project.processes() if "mdlsweep.workflow.jobs" in p.cmdline())


def test_the_same_command_resumes_after_any_signal_to_any_process(project):
    kills = [
        lambda driver: os.killpg(driver.pid, signal.SIGINT),
        lambda driver: driver.terminate(),
        lambda driver: driver.kill(),
        lambda driver: job_of(project).kill(),
        lambda driver: os.killpg(driver.pid, signal.SIGKILL),
    ]
    moments = random.Random(0)
    project.configure(seeds=100)
    project.order(sleep=0.3)
    stored = set()
    for kill in kills:
        driver = project.start(*project.command())
        goal = len(project.all_calls()) + moments.randint(3, 6)
        wait_until(lambda goal=goal, driver=driver: len(project.all_calls()) >= goal or driver.poll())
        time.sleep(moments.random() * 0.3)
        kill(driver)
        assert driver.wait(20) != 0
        wait_until(lambda: not project.processes(), seconds=20)
        assert "Traceback" not in driver.output()

        computed = {seed for *_, seed in project.computed()}
        assert not computed & stored
        stored = stored_seeds(project)
        assert len(computed - stored) <= 4  # running, or on their way back, on two workers

    project.order()
    project.run()
    assert {seed for *_, seed in project.computed()} == set(range(100)) - stored
    project.assert_right()


def stored_seeds(project):
    script = "import mdlsweep; c = mdlsweep.load('results/sweep', partial=True).toy.to_dataset().squeeze()\n"
    return set(json.loads(project.python("-c", script + "print(c.seed[c.status == 1].values.tolist())")))


def test_a_cube_is_whole_or_absent_whenever_the_run_is_killed(project):
    project.configure(seeds=40)
    start = time.monotonic()
    project.run()
    whole_run = time.monotonic() - start
    moments = random.Random(1)
    for seeds in range(30, 34):
        project.configure(seeds=seeds)
        driver = project.start(*project.command())
        time.sleep(moments.uniform(0.1, 0.6) * whole_run)
        os.killpg(driver.pid, signal.SIGKILL)
        driver.wait()
        if (project.results / "toy.zarr").exists():
            project.assert_right()
    project.run()
    project.assert_right()
    assert project.cube().sizes["seed"] == 33
    assert len(project.computed()) == 40


def test_a_run_outlives_its_worker_refuses_a_second_run_and_listens_on_loopback_only(project):
    project.configure(seeds=200)
    project.order(sleep=0.5)
    driver = project.start(*project.command())
    wait_until(project.all_calls)
    sockets = [c for p in project.processes() for c in p.net_connections() if c.status == "LISTEN"]
    assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}
    assert 8787 not in {connection.laddr.port for connection in sockets}
    psutil.Process(project.all_calls()[0]["pid"]).kill()
    assert "another run is using results/sweep" in project.run(fails=True)
    project.order()
    assert driver.wait(PATIENCE) == 0, driver.output()
    project.assert_right()


def test_a_cell_that_raises_is_recorded_and_alone_tried_again(project):
    project.configure(n=[1, 2], seeds=3)
    project.order(**{"raise": [2, 1, "double", 1]})
    output = project.run(target=None, fails=True)
    assert "d=2, n=1, method=double, seed=1" in output
    assert "ZeroDivisionError: as ordered" in output
    assert len(project.computed()) == 6
    cube = project.cube().squeeze()
    assert cube.status.values.tolist() == [[1, 3, 1], [1, 1, 1]]
    assert reasons(cube).values[0, 1] == "ZeroDivisionError: as ordered"
    xr.testing.assert_equal(cube.value, expected(project.cube()).squeeze().where(cube.status == 1).T)
    assert "as ordered" in (project.results / "report.html").read_text()
    assert project.plan()["failed"] == 1
    with pytest.raises(mdlsweep.SweepError, match="1 failed cells"):
        mdlsweep.load(project.results)

    project.order()
    project.run()
    assert project.computed() == [(2, 1, "double", 1)]
    project.assert_right()


def test_a_cell_that_kills_every_worker_fails_alone(project):
    project.configure(seeds=4, seconds=0.001)
    project.order(die=[2, 1, "double", 2])
    project.run(cores=1)
    assert project.cube().status.values.ravel().tolist() == [1, 1, 3, 1]


def test_a_full_disk_is_a_clear_error_and_harms_nothing(project):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    project.configure(n={"from": 1, "to": 100, "step": 1}, seeds=40)
    project.order(count=False)
    output = project.python(*project.command(), fails=True, preexec_fn=small_files)
    assert "Stored cells are safe" in output
    assert "Traceback" not in output
    kept = project.plan()["done"]
    assert 0 < kept < 4000

    project.order()
    assert "damaged" not in project.run()
    assert len(project.computed()) == 4000 - kept
    project.assert_right()


def test_a_stopped_slow_plugin_has_used_both_cores_stored_its_cells_and_left_no_copies(project):
    text = "import os, time\ndef study_slow(seed):\n    time.sleep(0.5)\n    return {'process': os.getpid()}"
    (project.root / "slow.py").write_text(text)
    project.write({"studies": {"slow": {"plugins": "slow.py", "seeds": 600}}})
    (scratch := project.root / "tmp").mkdir()
    project.env["TMPDIR"] = str(scratch)

    def processes():
        with suppress(mdlsweep.SweepError, KeyError):
            return set(mdlsweep.load(project.results, partial=True)["slow"]["process"].dropna("seed").values)
        return set()

    driver = project.start(*project.command(target=None))
    wait_until(lambda: time.sleep(1) or len(processes()) == 2)
    assert list(scratch.rglob("slow.plugin.py"))
    driver.terminate()
    assert driver.wait(PATIENCE) != 0
    wait_until(lambda: not project.processes())
    planned = project.plan("slow")
    assert 2 <= planned["done"] < 600 and planned["cpu_seconds"] > 0.4 * planned["todo"]
    assert not list(scratch.rglob("slow.plugin.py"))
