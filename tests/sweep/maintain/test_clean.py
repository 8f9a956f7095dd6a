import json
from pathlib import Path

import mdlsweep
from mdlsweep.sweep.keys.lock import released
from tests.support import sweep
from tests.sweep.maintain.commands import command

RISK = {"kind": "risk", "d": 2, "m": 9, "n": 5, "alpha": 2, "seeds": 2, "estimator": ["mdl", "mine"]}


def plugin(name, scale):
    Path(name).write_text(f"def estimator_mine(data): return {scale} * data.weights[0]")


def run(name, *files):
    studies = {Path(file).stem: RISK | {"plugins": file} for file in files}
    Path(name).write_text(json.dumps({"results": "results", "studies": studies}))
    sweep(studies, results="results")


def to_do(name):
    return sum(study["todo"] for study in mdlsweep.plan(name)["studies"].values())


def test_files_that_define_one_label_do_not_outdate_each_other():
    for scale, name in enumerate("abc"):
        plugin(f"{name}.py", scale)
    run("one.yaml", "a.py", "b.py")
    run("two.yaml", "c.py")
    for target in "one.yaml", "two.yaml", "results":
        assert "Nothing is outdated" in command("clean", target, "--yes")
    assert to_do("one.yaml") == to_do("two.yaml") == 0


def test_an_edited_files_cells_go_unless_another_config_has_the_same_code():
    plugin("a.py", 1), plugin("b.py", 1)
    run("one.yaml", "a.py"), run("two.yaml", "b.py")
    plugin("a.py", 2)
    run("one.yaml", "a.py")
    assert "Nothing is outdated" in command("clean", "one.yaml", "--yes")
    plugin("a.py", 3)
    assert "risk: 2 cells from before a change in your own file" in command("clean", "one.yaml", "--yes")
    assert (to_do("one.yaml"), to_do("two.yaml")) == (2, 0)
    plugin("a.py", 2)
    assert to_do("one.yaml") == 2


def test_an_earlier_version_goes_and_a_later_one_stays(monkeypatch):
    plugin("a.py", 1)
    run("one.yaml", "a.py")
    entry = released().methods["estimator mdl"]
    monkeypatch.setitem(entry, "version", entry["version"] - 1)
    assert "Nothing is outdated" in command("clean", "one.yaml")
    monkeypatch.setitem(entry, "version", entry["version"] + 2)
    assert "risk: 2 cells from before a change in estimator mdl" in command("clean", "one.yaml")
