import json
import shutil
from pathlib import Path

import pytest
import xarray as xr

import mdlsweep
from mdlsweep.sweep.maintain import merge
from tests.support import sweep
from tests.sweep.maintain.commands import command

GRID = {"d": 2, "m": 9, "n": 5, "alpha": 2}
STUDIES = {"spectrum": {}, "risk": {"plugins": "mine.py", "estimator": ["mdl", "mine"]}}


def run(results, seeds, scale="1"):
    Path("mine.py").write_text(f"import os\ndef estimator_mine(data): return {scale} * data.weights[0]")
    config = {"results": "ours", "grid": GRID | {"seeds": 4}, "studies": STUDIES}
    Path("s.yaml").write_text(json.dumps(config))
    return sweep(STUDIES, GRID | {"seeds": seeds}, results)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def to_do():
    return sum(study["todo"] for study in mdlsweep.plan("s.yaml")["studies"].values())


def test_merged_folders_give_the_cubes_of_one_run_and_stay_as_they_were():
    run("a", [1, 2]), run("b", [3, 9]), run("ours", [0, 1])
    before = contents("a")
    said = command("merge", "s.yaml", "a", shutil.make_archive("b", "zip", ".", "b"))
    assert "a: 3 cells were new, 3 were here already, 0 were outdated, and 0 were in disagreement" in said
    assert "b.zip: 6 cells were new" in said
    assert to_do() == 0 and contents("a") == before
    merged = contents("ours/store")
    assert command("merge", "s.yaml", "a", "b").count(": 0 cells were new, 6 were here already") == 2
    assert contents("ours/store") == merged
    xr.testing.assert_identical(run("ours", 4), run("whole", 4))


def test_cells_of_other_code_are_counted_and_left():
    run("a", 4, scale="2"), run("ours", 1)
    assert "6 cells were new, 2 were here already, 4 were outdated" in command("merge", "s.yaml", "a")
    assert to_do() == 3


def test_a_disagreement_keeps_our_cell_and_bars_its_like(monkeypatch):
    monkeypatch.setenv("SCALE", "2")
    run("a", 4, scale := "float(os.environ['SCALE'])")
    monkeypatch.setenv("SCALE", "1")
    run("ours", 1, scale)
    said = command("merge", "s.yaml", "a", fails=True)
    assert "6 cells were new, 2 were here already, 0 were outdated, and 1 were in disagreement" in said
    assert "estimator=mine" in said and "3 more were left out" in said
    xr.testing.assert_identical(run("ours", 4, scale), run("whole", 4, scale))


def test_an_interrupted_merge_is_finished_by_the_next_and_damage_is_not_taken_in(monkeypatch):
    run("a", 4)
    (damaged,) = Path("a/store/spectrum").iterdir()
    damaged.write_bytes(damaged.read_bytes()[:-1])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(merge, "add_segment", lambda *given, add=merge.add_segment: (add(*given), 1 / 0))
        command("merge", "s.yaml", "a")
    said = command("merge", "s.yaml", "a")
    assert "8 were here already" in said and "is damaged" in said and 0 < to_do() <= 4
    xr.testing.assert_identical(run("ours", 4), run("whole", 4))


@pytest.mark.parametrize(
    ("source", "message"), [("nowhere", "holds no cells"), ("ours", "own results folder")]
)
def test_a_bad_source_is_refused_before_any_is_taken(source, message):
    run("a", 2), run("ours", 1)
    assert message in command("merge", "s.yaml", "a", source, fails=True)
    assert to_do() == 9
