"""Predictions follow measured times. The clock here is the test's own."""

import numpy as np
import pytest

import mdlsweep
from mdlsweep.cells import setting_up
from mdlsweep.sweep.plan.timings import Timings
from mdlsweep.sweep.store.folder import Folder
from tests.support import sweep


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    return now


def predicted(results, studies):
    plan = mdlsweep.plan({"results": results, "studies": studies})
    return sum(study["cpu_seconds"] for study in plan["studies"].values())


def test_a_slower_machine_is_learnt_from_its_store_and_compiling_is_left_out(tmp_path, clock, monkeypatch):
    from mdlsweep.studies.gram import compute

    def studies(**keys):
        return {"gram": {"d": 3, "m": 1000, "seeds": 2} | keys}

    each, prepare = predicted(tmp_path, studies()) / 2, compute.prepare

    def slow(*arguments):
        clock[0] += 7000 * each
        with setting_up():
            clock[0] += 30
        return prepare(*arguments)

    further = predicted(tmp_path, studies(d=9, m=1e7))
    monkeypatch.setattr(compute, "prepare", slow)
    sweep(studies(), results=tmp_path)
    assert predicted(tmp_path, studies(seeds=12)) == pytest.approx(70_000 * each, rel=0.01)
    assert predicted(tmp_path, studies(d=9, m=1e7)) == pytest.approx(7000 * further, rel=0.01)


def test_a_plugin_is_predicted_from_its_own_cells_along_any_axis(tmp_path, clock, monkeypatch):
    from mdlsweep.plugins import Function

    def timed(function, data):
        clock[0] += len(data.y) ** 2 * {"slow": 1.0, "quick": 0.01}[function.label]
        return np.zeros(9)

    (tmp_path / "mine.py").write_text("def estimator_slow(data): pass\ndef estimator_quick(data): pass")
    monkeypatch.setattr(Function, "__call__", timed)
    risk = {"plugins": str(tmp_path / "mine.py"), "d": 2, "m": 9, "n": [2, 4], "alpha": 2, "seeds": 1}
    risk["estimator"] = ["slow", "quick", "ridge"]
    assert not mdlsweep.plan({"results": tmp_path / "r", "studies": {"risk": risk}})["studies"]["risk"][
        "measured"
    ]
    sweep({"risk": risk}, results=tmp_path / "r")
    for more, seconds in [
        ({"seeds": 11}, 10 * 20.2),
        ({"replicates": 3, "estimator": "quick"}, 2 * 0.2),
        ({"n": 16}, 1.01 * 256),
    ]:
        assert predicted(tmp_path / "r", {"risk": risk | more}) == pytest.approx(seconds, rel=0.05)
    assert predicted(tmp_path / "r", {"risk": risk | {"seeds": 11, "estimator": "ridge"}}) < 1


def test_start_up_is_what_a_run_took_beyond_its_cells_and_a_damaged_file_is_passed_over(tmp_path):
    folder, job = Folder(tmp_path), Timings()
    job.learn_step("cells", 40)
    job.write(folder, "a-0")
    Timings.record_run(folder, "a", 47)
    (folder.store / "timings/b.json").write_text("{]")
    plan = mdlsweep.plan({"results": tmp_path, "studies": {"gram": {"d": 2, "m": 9, "seeds": 1}}})
    assert plan["start_up_seconds"] == 7 and 7 < plan["wall_seconds"] < 7.1
