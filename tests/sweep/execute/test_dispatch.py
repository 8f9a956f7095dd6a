"""Users' code that is slow, hangs or crashes, on a real local cluster."""

import os
import pickle
import resource
import textwrap
import threading
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import psutil
import pytest

import mdlsweep
from mdlsweep.sweep.execute import dispatch, process, worker
from mdlsweep.sweep.execute.cluster import local_client
from mdlsweep.sweep.execute.progress import Progress


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, studies, cores=2):
        (tmp_path / "mine.py").write_text("import os, time, numpy as np\n" + textwrap.dedent(text))
        studies = {name: keys | {"plugins": "mine.py"} for name, keys in studies.items()}
        try:
            return mdlsweep.run({"results": "r", "studies": studies}, cores=cores, report=False)
        except mdlsweep.SweepError as error:
            print(error)
            return mdlsweep.load("r", partial=True)

    return run


def test_a_crash_or_any_exception_fails_the_guilty_cell_alone(run, capfd):
    text = """
    def estimator_bad(data):
        n = len(data.y)
        if n == 4:
            __import__("ctypes").string_at(0)
        if n == 5:
            os._exit(3)
        if n == 6:
            raise KeyboardInterrupt
        if n == 7:
            raise BaseException("odd")
        return np.zeros(9)
    """
    risk = {"d": 2, "m": 9, "n": [3, 4, 5, 6, 7, 8], "alpha": 2, "seeds": 1, "estimator": ["bad", "ridge"]}
    cube = run(text, {"risk": risk})["risk"].to_dataset().squeeze()
    assert cube["status"].values.T.tolist() == [[1, 3, 3, 3, 3, 1], [1] * 6]
    reasons = mdlsweep.reasons(cube).sel(estimator="bad").values[1:5]
    for reason, said in zip(
        reasons, ["Segmentation fault", "exit status 3", "KeyboardInterrupt", "odd"], strict=True
    ):
        assert said in reason
    assert "Traceback" not in capfd.readouterr().err
    assert not [child for child in psutil.Process().children() if process.__name__ in str(child.cmdline())]


def test_a_cell_that_hangs_is_named_and_gives_its_neighbours_to_the_other_worker(run, monkeypatch):
    """It was predicted to take no time, and waits until it is named and every other cell is stored."""
    text = """
    def estimator_slow(data):
        while len(data.y) == 4 and os.system('test -e "$GO"'):
            time.sleep(0.05)
        return np.zeros(9)
    """
    said, go = [], os.path.abspath("go")  # noqa: PTH100
    show = Progress.show

    def watch(progress, *arguments):
        show(progress, *arguments)
        if said[1:] and progress._done >= 58:  # what its task did before it is not yet handed in
            open(go, "w").close()  # noqa: PTH123

    monkeypatch.setenv("GO", go)
    monkeypatch.setattr(dispatch, "SLOW", (5, 1.5))
    monkeypatch.setattr(Progress, "say", lambda _, text: said.append(text))
    monkeypatch.setattr(Progress, "show", watch)
    timer = threading.Timer(200, lambda: (said.append("gave up"), open(go, "w").close()))  # noqa: PTH123
    timer.start()
    risk = {"d": 2, "m": 9, "n": list(range(3, 63)), "alpha": 2, "seeds": 1, "estimator": "slow"}
    cube = run(text, {"risk": risk})["risk"]
    timer.cancel()
    assert (cube["status"] == 1).all() and "gave up" not in said
    assert any("far longer than expected: d=2, m=9, n=4," in text for text in said)
    assert said[-1].startswith("Computed 60 cells")


def test_a_long_task_hands_in_its_cells_as_it_goes(run, monkeypatch):
    stored = []
    hear = dispatch.Dispatcher._hear

    def listen(dispatcher, flight, news, tasks):
        if "outcomes" in news:
            stored.append((pickle.loads(news["outcomes"]).stop, len(flight.task.places)))
        hear(dispatcher, flight, news, tasks)

    hasty = "import mdlsweep.sweep.execute.evaluate as e; e.HAND_IN_SECONDS = 0.01\nserve("
    monkeypatch.setattr(process, "PROGRAM", process.PROGRAM.replace("\nserve(", f"\n{hasty}"))
    monkeypatch.setattr(dispatch.Dispatcher, "_hear", listen)
    cube = run("def study_f(k):\n    time.sleep(0.03)\n    return {'k2': k * k}", {"f": {"k": range(24)}}, 1)[
        "f"
    ]
    np.testing.assert_array_equal(cube["k2"], np.arange(24) ** 2)
    assert any(stop < cells for stop, cells in stored)


def test_every_core_is_used_with_few_open_files_and_a_long_temporary_path(run, tmp_path, monkeypatch):
    text = """
    def study_f(k):
        time.sleep(0.2)
        return {"process": os.getpid()}
    """
    (scratch := tmp_path / ("t" * 200)).mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr("tempfile.tempdir", None)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 44, limits[1]))
    try:
        cube = run(text, {"f": {"k": range(12)}}, cores=3)["f"]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(set(cube["process"].values)) == 3
    assert not list(scratch.glob("mdlsweep*"))


def test_a_local_cluster_has_no_port_that_takes_tasks_or_shows_anything():
    def listening():
        return {c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"}

    before = listening()
    with local_client(2) as client:
        addresses = [client.scheduler.address, *client.scheduler_info()["workers"]]
        assert all(address.startswith("inproc://") for address in addresses)
        for host, port in listening() - before:
            assert host == "127.0.0.1"
            for page in (
                "status",
                "health",
                "json/identity.json",
                "info/main/workers.html",
                "api/v1/get_workers",
            ):
                with pytest.raises(urllib.error.HTTPError, match="404"):
                    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                        f"http://{host}:{port}/{page}"
                    )


def test_a_run_stopped_after_its_first_cells_has_kept_their_times(run, monkeypatch):
    def stop(*_):
        raise mdlsweep.SweepError("stopped")

    Path("signal.py").write_text("raise ImportError('a module of the user, with a name of Python')")
    monkeypatch.setattr(Progress, "advance", stop)
    run("def study_f(k):\n    return {'a': k}", {"f": {"k": range(4)}}, 1)
    assert mdlsweep.plan({"results": "r", "studies": {"f": {"k": 9, "plugins": "mine.py"}}})["studies"]["f"][
        "measured"
    ]


def test_a_new_run_ends_the_idle_processes_that_a_killed_one_left_on_a_worker():
    abandoned = worker.processes("killed", {})
    with abandoned.lend(0, 1) as left:
        assert left.differences() == []
    worker.processes("killed", {})
    assert left.alive
    worker.processes("next", {})
    assert not left.alive


def test_a_worker_that_cannot_start_a_process_is_not_taken_for_a_lost_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.executable", str(tmp_path / "gone"))
    config = {"results": tmp_path, "studies": {"gram": {"d": 2, "m": 9, "seeds": 1}}}
    with local_client(1) as client, pytest.raises(mdlsweep.SweepError, match=r"cannot start a process.*gone"):
        mdlsweep.run(config, client)
