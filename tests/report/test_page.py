"""The report's files. `test_browser.py` reads the page as a reader does."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

from mdlsweep.cli import app
from mdlsweep.report.explorer import explorable
from mdlsweep.report.kinds import KindReport
from mdlsweep.report.page import remove_report, write_report
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.cubes.load import load
from mdlsweep.workflow import driver

PLUGIN = """
def study_line(x):
    return {"y": 2 * x}

def claim_small(cube):
    print("the claim ran")
    return cube.y, LIMIT
"""


def run(folder, limit, **study):
    (folder / "mine.py").write_text(PLUGIN.replace("LIMIT", "5"))
    (folder / "claims.py").write_text(f"def claim_below(cube):\n    return cube.y, {limit}\n")
    plugins = [str(folder / "mine.py"), str(folder / "claims.py")]
    config = {"results": folder / "results", "studies": {"line": {"plugins": plugins, "x": [1, 2], **study}}}
    driver.run(parse_config(config), 0)
    return folder / "results"


def findings(folder):
    return [row["finding"] for row in json.loads((folder / "findings.json").read_bytes())]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(tmp_path_factory.mktemp("page"), 3)


@pytest.fixture
def moved(results, tmp_path):
    return shutil.copytree(results, tmp_path / "moved")


def test_a_users_study_and_claims_are_reported_apart_from_the_papers(results):
    rows = json.loads((results / "findings.json").read_bytes())
    assert [(row["study"], row["finding"]) for row in rows] == [
        ("the paper's claims", "This sweep tests none of the paper's claims."),
        ("your claims", "1 of your claims is violated: below."),
        ("your claims", "small: held at 2 of 2 points."),
        ("your claims", "below: violated at 1 of 2 points, held at 1."),
    ]
    names = {path.name for path in (results / "figures/line").iterdir()}
    assert names == {
        f"{n}.{s}" for n in ("y_against_x", "claim_small", "claim_below") for s in ("png", "pdf")
    }
    pdf = (results / "figures/line/y_against_x.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_a_received_folder_shows_its_claims_without_running_them(results, moved):
    (moved / "findings.json").unlink()
    outcome = CliRunner().invoke(app, ["report", str(moved)])
    assert outcome.exit_code == 0 and "the claim ran" not in outcome.output
    assert findings(moved) == findings(results)
    assert "Their code was not run again" in (moved / "report.html").read_text()


def test_kept_results_of_another_cube_or_a_damaged_file_give_no_verdict(moved):
    tree = load(moved)
    tree["line"].attrs["digest"] = "another"
    write_report(tree, moved)
    assert findings(moved)[2].startswith("small: not tested: its cube has changed")
    (moved / "claims.json").write_text("[1]")
    write_report(tree, moved)
    assert "claims.json is damaged" in findings(moved)[2]


def test_an_edited_claim_is_judged_again(tmp_path):
    assert "violated" in findings(run(tmp_path, 3))[-1]
    assert findings(run(tmp_path, 4))[-1] == "below: held at 2 of 2 points."


@pytest.mark.parametrize(
    ("study", "variable"),
    [
        ({"kind": "gram", "m": 9}, "max_deviation"),
        ({"kind": "greedy", "n": 9, "terms": 1, "atoms": 256, "test_points": 8}, "error"),
    ],
)
def test_any_kind_takes_claims_and_they_recompute_no_cell(tmp_path, study, variable):
    (tmp_path / "claims.py").write_text(f"def claim_small(cube):\n    return cube.{variable}, 99\n")
    config = {"results": tmp_path / "results", "grid": {"d": 2, "seeds": 3}}
    driver.run(parse_config(config | {"studies": {"a": study}}), 0, report=False)
    plan = driver.run(
        parse_config(config | {"studies": {"a": study | {"plugins": tmp_path / "claims.py"}}}), 0
    )
    assert not plan.work and "small: held at 1 of 1 point." in findings(tmp_path / "results")
    assert "claims.py" in (tmp_path / "results/report.html").read_text()  # in the config to rerun


def test_figures_of_a_study_that_is_gone_are_removed_and_nothing_else(moved, tmp_path):
    mine = [moved / "figures/line/poster.png", tmp_path / "outside.png"]
    for path in mine:
        path.write_text("mine")
    index = moved / "figures/.written.json"
    index.write_text(json.dumps([*json.loads(index.read_text()), "../../outside.png"]))
    write_report(xr.DataTree.from_dict({"renamed": load(moved)["line"].to_dataset()}), moved)
    assert list(moved.glob("figures/line/*")) == mine[:1] and len(list(moved.glob("figures/renamed/*"))) == 2
    remove_report(moved)
    assert list(moved.glob("figures/*/*")) == mine[:1] and mine[1].exists()
    assert not (moved / "report.html").exists() and not (moved / "findings.json").exists()


def test_other_processes_write_the_same_page_whatever_the_backend_and_home(results, tmp_path):
    script = """
import sys, xarray, mdlsweep
from mdlsweep.report import page
page.FIGURES_PER_PROCESS = 1
cube = mdlsweep.load(sys.argv[1])["line"].to_dataset()
tree = xarray.DataTree.from_dict(dict.fromkeys("ab", cube))
for cores in (1, 2):
    page.write_report(tree, f"{sys.argv[2]}/{cores}/page", cores=cores)
"""
    (tmp_path / "home").touch()  # nothing can be written under a file
    hostile = {"MPLBACKEND": "module://matplotlib_inline.backend_inline", "HOME": str(tmp_path / "home")}
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG", "MPL"))}
    done = subprocess.run(
        [sys.executable, "-c", script, results, tmp_path],
        env=environment | hostile,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    one, two = (
        re.findall(r'src="data:image/png;[^"]+', (tmp_path / f"{cores}/page/report.html").read_text())
        for cores in (1, 2)
    )
    assert one == two and len(one) == 2


def test_a_huge_cube_is_thinned_and_says_so():
    values = np.random.default_rng(0).normal(size=(3000, 40, 3))
    cube = xr.Dataset({"y": (("x", "z", "seed"), values)}, {"x": np.arange(3000) / 2})
    found = explorable(cube, KindReport(), 1000)
    x, z = (np.frombuffer(base64.b64decode(axis["numbers"])) for axis in found["axes"])
    assert 500 < x.size * z.size <= 1000 and (x[0], x[-1], z[-1]) == (0, 1499.5, 39)
    assert found["thinned"] == f"{x.size} of the 3,000 values of x, {z.size} of the 40 values of z"
    means = np.frombuffer(base64.b64decode(found["variables"][0]["mean"]))
    np.testing.assert_allclose(means, cube.y.sel(x=x).isel(z=z.astype(int)).mean("seed").values.ravel())
