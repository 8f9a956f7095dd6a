"""Folders that earlier releases wrote. `0.1.0.tar.xz` is a project that commit 26dd8f0 ran."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import mdlsweep
from mdlsweep.sweep.keys.lock import released
from tests.support import sweep
from tests.sweep.maintain.commands import command
from tests.sweep.releases.seeds import summaries

HERE = Path(__file__).parent
CELLS = {
    **{name: {} for name in ("gram", "spectrum", "bayes", "deep")},
    "risk": {"estimator": "shrunk"},
    "linear": {"design": "table"},
    "penalty": {"penalty": "l1"},
    "greedy": {"terms": 4},
}


def unpack(name, folder, monkeypatch):
    with tarfile.open(HERE / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    monkeypatch.chdir(folder)


@pytest.fixture
def first_release(tmp_path, monkeypatch):
    unpack("0.1.0", tmp_path, monkeypatch)
    return mdlsweep.load("results")


def test_a_run_on_a_folder_of_the_first_release_computes_nothing_and_keeps_its_values(first_release):
    assert list(first_release.children) == list(mdlsweep.read_config("sweep.yaml")["studies"])
    assert first_release.children.keys() == CELLS.keys()
    assert first_release.attrs["mdlsweep_version"] == "0.1.0"
    assert {study["todo"] for study in mdlsweep.plan("sweep.yaml")["studies"].values()} == {0}
    assert "Nothing is outdated" in command("clean", "sweep.yaml")
    config, stored = mdlsweep.read_config("sweep.yaml"), sorted(Path("results/store").rglob("*.cells"))
    after = sweep(config["studies"], config["grid"], "results")
    assert sorted(Path("results/store").rglob("*.cells")) == stored
    for name, cube in first_release.children.items():
        for variable in cube.data_vars:
            xr.testing.assert_allclose(after[name][variable], cube[variable], rtol=1e-9)

    wider = sweep({"gram": {"m": [40, 50]}}, config["grid"], "results")["gram"]  # old and new in one cube
    assert (wider.status == 1).all()
    np.testing.assert_array_equal(wider.trace.sel(m=[40]), first_release["gram"].trace)


def test_every_command_works_on_a_folder_of_the_first_release(first_release):
    for name, at in CELLS.items():
        assert mdlsweep.replay("results", name, seed=1, **at).data_vars
    verified = command("verify", "results")
    assert verified.count("cells recomputed") == len(CELLS) and "older code" not in verified
    assert len(command("export", "results").splitlines()) >= len(CELLS)
    command("report", "sweep.yaml")
    assert "shrunk" in Path("results/report.html").read_text()


def test_its_built_in_cells_need_neither_its_plugin_nor_its_table(first_release):
    Path("mine.py").unlink()
    Path("table.csv").unlink()
    for cube in Path("results").glob("*.zarr"):
        shutil.rmtree(cube)
    assert (mdlsweep.load("results", partial=True)["risk"].status == 1).all()
    assert "v_hat" in mdlsweep.replay("results", "risk", seed=0, estimator="mdl")
    assert "v_hat" in mdlsweep.replay("results", "linear", seed=0, design="decay")
    with pytest.raises(mdlsweep.SweepError, match=r"needs the plugin mine\.py"):
        mdlsweep.replay("results", "risk", seed=0, estimator="shrunk")


def test_cells_of_an_edited_first_release_or_plugin_are_not_current(first_release, monkeypatch):
    Path("mine.py").write_text(Path("mine.py").read_text().replace("data.alpha", "3"))
    assert mdlsweep.plan("sweep.yaml")["studies"]["risk"]["reasons"] == {"code changed: your own file": 2}
    monkeypatch.setitem(released().first_release, "mdlsweep.estimators.ridge", "what the user did not have")
    assert mdlsweep.plan("sweep.yaml")["studies"]["risk"]["todo"] == 4


def test_a_seed_has_the_network_targets_and_data_of_the_first_release():
    assert summaries() == pytest.approx(json.loads((HERE / "seeds.json").read_text()), rel=1e-6, abs=1e-6)


def test_a_folder_of_format_2_opens_whole_with_nothing_beside_it(tmp_path, monkeypatch):
    unpack("format-2", tmp_path, monkeypatch)
    tree = mdlsweep.load("results")
    assert tree["own"]["sum"].values.tolist() == [[3, 4]]
    cell = mdlsweep.replay("results", "risk", estimator="mine", seed=1, trust=True)
    np.testing.assert_array_equal(cell.v_hat, 0.5 * cell.weights[0])
    for name in tree.children:
        shutil.rmtree(f"results/{name}.zarr")
    rebuilt = mdlsweep.load("results", partial=True)
    xr.testing.assert_equal(rebuilt["own"].steps, tree["own"].steps)
    xr.testing.assert_equal(rebuilt["risk"].risk, tree["risk"].risk)
