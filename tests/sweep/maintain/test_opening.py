"""A results folder that was sent to someone who has none of its files."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import xarray as xr

import mdlsweep
from mdlsweep.sweep.keys.fingerprint import ROOT
from tests.support import sweep
from tests.sweep.maintain.commands import command

GRID = {"d": 2, "m": 9, "n": 5, "alpha": 2, "seeds": 1}
DESIGNS = {"decay": {"m": 4, "power_law": 1}, "table": {"table": "table.csv"}}
STUDIES = {
    "risk": {"plugins": "code/mine.py", "estimator": ["mdl", "mine"]},
    "linear": {"design": DESIGNS, "directions": 1},
    "own": {"plugins": "code/mine.py"},
}
PLUGIN = """
import numpy as np, helper
FILES = ["scale.txt"]
open({ran!r}, "w").close()
def estimator_mine(data): return helper.first(data.weights) * np.loadtxt("scale.txt")
def study_own(d, seed): return {{"value": d + seed}}
"""


@pytest.fixture(params=["sent", "sent.zip"])
def sent(request, tmp_path, monkeypatch):
    Path("author/code").mkdir(parents=True)
    monkeypatch.chdir("author")
    Path("code/mine.py").write_text(PLUGIN.format(ran=str(tmp_path / "ran")))
    Path("code/helper.py").write_text("def first(W): return W[0]")
    Path("scale.txt").write_text("0.5")
    shutil.copy(ROOT / "tests/reference/table.csv", ".")
    tree = sweep(STUDIES, GRID, "results")
    shutil.make_archive(tmp_path / "sent", "zip", ".", "results")
    Path("results").rename(tmp_path / "sent")
    monkeypatch.chdir(tmp_path)
    shutil.rmtree("author")
    Path("ran").unlink()
    monkeypatch.setattr("mdlsweep.plugins.running._copies", {})  # as in a new process
    return request.param, tree


def test_without_trust_no_stored_code_runs_and_all_else_works(sent):
    results, tree = sent
    xr.testing.assert_identical(mdlsweep.load(results), tree)
    assert all(Path(path).is_file() for path in command("export", results).splitlines())
    assert "v_hat" in mdlsweep.replay(results, "risk", estimator="mdl")
    assert "v_hat" in mdlsweep.replay(results, "linear", design="decay")
    said = command("verify", results)
    assert said.count("1 agree (1 bit for bit)") == 2 and said.count("not checked") == 3
    assert "Read its plugins/" in said  # a zip file's unpacked copy is gone by the time that this is read
    assert "not checked" not in command("verify", results, "--at", "estimator=mdl,d=2")
    assert "--trust" in command("verify", results, "--at", "estimator=mine", fails=True)
    for study, at, asked in [
        ("risk", {"estimator": "mine"}, "trust"),
        ("own", {}, "trust"),
        ("linear", {"design": "table"}, "table.csv"),
    ]:
        with pytest.raises(mdlsweep.SweepError, match=asked):
            mdlsweep.replay(results, study, **at)
    assert not Path("ran").exists()


def test_with_trust_and_the_table_every_cell_is_verified(sent):
    results, _ = sent
    Path("scale.txt").write_text("7")  # another's file of that name
    cell = mdlsweep.replay(results, "risk", estimator="mine", trust=True)
    assert (cell.v_hat.values == 0.5 * cell.weights.values[0]).all() and Path("ran").exists()
    Path("table.csv").write_text("a,b\n1,2\n3,5\n4,4\n")
    assert "not the one that was used" in command("verify", results, "--trust")
    shutil.copy(ROOT / "tests/reference/table.csv", ".")
    assert [line.split()[2] for line in command("verify", results, "--trust").splitlines()] == ["2", "2", "1"]
    planned = json.loads(command("plan", results, "--json"))["studies"]
    assert [study["cube"] for study in planned.values()] == ["current"] * 3


@pytest.mark.parametrize("sent", ["sent"], indirect=True)
def test_stored_code_is_not_taken_for_the_users_own(sent, monkeypatch):
    monkeypatch.chdir("sent")
    manifest = json.loads(Path("sweep.json").read_text())
    manifest["config"]["studies"]["own"]["plugins"] = list(manifest["plugins"].values())
    Path("sweep.json").write_text(json.dumps(manifest))
    assert "own: not checked" in command("verify", ".")
    assert not Path("../ran").exists()


@pytest.mark.parametrize("sent", ["sent.zip"], indirect=True)
def test_a_zip_file_reports_beside_itself_and_is_not_changed(sent):
    assert Path(command("report", "sent.zip").split()[-1]) == Path("sent-report/report.html")
    assert "mine" in Path("sent-report/report.html").read_text() and not Path("ran").exists()
    assert "unpack it" in command("clean", "sent.zip", fails=True)
    Path("bad.zip").write_bytes(Path("sent.zip").read_bytes()[:-30])
    assert "cannot unpack" in command("export", "bad.zip", fails=True)


def test_a_folder_names_its_maker_and_keeps_only_the_latest_copies():
    for value in 1, 2:
        Path("mine.py").write_text(f"def study_own(seed): return {{'value': {value}}}")
        tree = sweep({"own": {"plugins": "mine.py", "seeds": 1}}, results="results")
    (copy,) = Path("results/plugins").rglob("*.py")
    assert copy.read_text() == Path("mine.py").read_text()
    head = subprocess.run(
        ["git", "rev-parse", "HEAD"], cwd=ROOT, capture_output=True, text=True
    ).stdout.strip()
    assert tree.attrs["mdlsweep_commit"].removesuffix("-dirty") == head
    assert tree.attrs["mdlsweep_version"] == mdlsweep.__version__
