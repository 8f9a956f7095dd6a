"""The real studies through Snakemake, the command line and Python."""

import os
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import psutil
import pytest
import xarray as xr
from typer.testing import CliRunner

import mdlsweep
from mdlsweep.cli import app
from mdlsweep.workflow.process import STOPPING
from tests.pipeline.project import PATIENCE, wait_until
from tests.pipeline.real import GRID, STUDIES
from tests.support import sweep

SNAKEMAKE = ["-m", "snakemake", "--cores", 2]
NOTEBOOK = """
import os, distributed, mdlsweep, mdlsweep.studies.toy.double as old
os.replace("mdlsweep/studies/toy/backup", old.__file__)
client = distributed.Client(processes=False, host="tcp://127.0.0.1", dashboard_address="127.0.0.1:0")
mdlsweep.run("sweep.yaml", client)
"""
OWN_SNAKEFILE = """
import mdlsweep

module sweep:
    snakefile: mdlsweep.SNAKEFILE
    config: mdlsweep.read_config("sweep.yaml")

use rule * from sweep as sweep_*

rule mine:
    default_target: True
    input: "results/sweep/toy.zarr"
    output: "copy.json"
    shell: "cp {input}/zarr.json {output}"
"""


def test_a_real_run_gives_right_numbers_and_a_report_and_then_has_nothing_to_do(project):
    project.write({"grid": GRID, "studies": STUDIES, "run": {"shards": 2}})
    command = [*SNAKEMAKE, "--configfile", "sweep.yaml"]
    output = project.python(*command)
    assert output.endswith("Report: results/sweep/report.html\n")
    assert "Warning" not in output
    tree = mdlsweep.load(project.results)
    here = sweep(STUDIES, GRID)
    here.attrs["mdlsweep_commit"] = ""  # the scratch checkout has no history
    xr.testing.assert_identical(tree, here)

    point = {"m": 300, "n": 200, "alpha": 4, "target": "principal", "estimator": "mdl", "seed": 1}
    cell, stored = mdlsweep.replay(project.results, "risk", **point), tree["risk"].sel(point)
    w, error = cell.weights.values, (cell.v_hat - cell.v_true).values
    norms = np.linalg.norm(w, axis=0)
    angle = np.arccos(np.clip(w.T @ w / np.outer(norms, norms), -1, 1))
    fisher = np.outer(norms, norms) * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (2 * np.pi)
    assert stored.kl.item() == pytest.approx(error @ fisher @ error / 2, rel=1e-6)
    leading = tree["spectrum"].eigenvalue.sel(m=300, seed=1).squeeze()
    np.testing.assert_allclose(leading, np.linalg.eigvalsh(fisher)[::-1][:9], rtol=1e-9)

    assert "Nothing to be done" in project.python(*command)
    project.python(*command, "--report", "snakemake.zip")
    assert (
        sum(name.endswith(".png") for name in zipfile.ZipFile(project.root / "snakemake.zip").namelist()) > 3
    )

    page = project.results / "report.html"
    built, cube_time = page.stat().st_mtime_ns, (project.results / "risk.zarr/zarr.json").stat().st_mtime_ns
    project.edit("mdlsweep/report/page.py", "import ", "import  ")
    assert "Computing" not in project.python(*command)
    assert page.stat().st_mtime_ns > built
    assert (project.results / "risk.zarr/zarr.json").stat().st_mtime_ns == cube_time


def test_overrides_are_nested_and_bad_config_is_refused_without_a_traceback(project):
    project.configure(n=7)
    project.run("--config", "studies={toy: {n: [1e3, 10_000]}}", "run={scheduler: null, shards: 1}")
    assert project.cube().n.values.tolist() == [1000, 10000]
    assert [path.name for path in project.results.glob("*.zarr")] == ["toy.zarr"]

    project.computed()
    for text, cause in [
        ("studies: {toy: {d: 2, n: 1, n: 2, seeds: 1}}", "'n' is given twice"),
        ("studies: {toy: {d: 2, n: 1, seeds: 1, megabytes: 1e9}}", "GB of memory"),
    ]:
        (project.root / "sweep.yaml").write_text(text)
        output = project.python(*SNAKEMAKE, "--configfile", "sweep.yaml", fails=True)
        assert cause in output.splitlines()[-1]
        assert "Traceback" not in output
    assert project.computed() == []


def test_a_strange_machine_and_an_odd_folder_change_nothing_and_the_terminal_stays_clean(project):
    results = "a::b/-x [*?] #%41 'it' \"$HOME\" `a`;&\\"
    (project.root / "a").mkdir()
    (project.root / "a/thesis").touch()
    project.write({"results": results, "studies": {"gram": {"d": 2, "m": 9, "seeds": 2}}})
    project.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.env["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    output = project.run(target=None)
    said, findings = output.split("study", 1)
    assert all(" cells" in line for line in said.splitlines() if line.strip("+-| "))
    assert "u03b5" in findings and findings.endswith(f"Report: {results}/report.html\n")
    assert (project.root / "a/thesis").exists()

    # As after a copy from a machine whose clock is ahead.
    page = project.root / results / "report.html"
    page.unlink()
    for path in page.parent.rglob("*"):
        os.utime(path, (time.time() + 3600,) * 2)
    assert project.run(target=None).split("study", 1)[1] == findings
    assert page.exists()


def test_a_run_needs_no_writable_home_or_working_folder(project):
    project.configure()
    project.env |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(project.root / "sweep.yaml"))
    assert project.run(target=None).endswith("Report: results/sweep/report.html\n")
    project.assert_right()
    assert "need it to write to" in project.run(fails=True)


def test_what_snakemake_cannot_do_is_refused_before_any_work(project):
    for results, cause in [("<logs>/r", "<logs>"), ("a{b}", "{")]:
        project.configure(results=results)
        output = project.run(target=None, fails=True)
        assert (
            output == f"error: results: Snakemake cannot take a path with {cause!r} in it, as {results} has\n"
        )
    project.configure()
    output = project.run("--default-storage-provider", "fs", "--default-storage-prefix", "far", fails=True)
    assert output.startswith("error: jobs must see the results folder") and len(output.splitlines()) == 1
    assert not any((project.root / name).exists() for name in ("logs", "<logs>", "results", "far"))


def test_ctrl_c_leaves_one_line_or_none(project):
    project.configure(seeds=200)
    project.order(sleep=0.5)

    def importing():
        return any("numpy" in part.path for part in psutil.Process(run.pid).memory_maps())

    for moment in (importing, project.all_calls):
        run = project.start(*project.command())
        wait_until(moment)
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(PATIENCE) != 0
        said = [line for line in run.output().splitlines() if not line.startswith("Comput")]
        assert said == ([STOPPING] if project.all_calls() else [])


def test_a_dry_run_writes_no_results_and_the_workflow_passes_lint(project):
    assert "compute" in project.python(*SNAKEMAKE, "--dry-run")
    assert "good condition" in project.python(*SNAKEMAKE, "--lint")
    assert not (project.root / "results").exists()


def test_a_users_own_rule_depends_on_a_cube_and_reruns_only_when_that_changes(project):
    (project.root / "own.smk").write_text(OWN_SNAKEFILE)
    command = [*SNAKEMAKE, "--snakefile", "own.smk", "--workflow-profile", "none"]
    # The other study's cube is never asked for, so it stays outdated.
    studies = {"toy": {"d": 2, "n": 1, "seeds": 2}, "other": {"kind": "toy", "d": 2, "n": 1, "seeds": 1}}
    project.write({"studies": studies})
    project.python(*command)
    assert "Nothing to be done" in project.python(*command)
    studies["toy"]["seeds"] = 3
    project.write({"studies": studies})
    project.python(*command)
    assert len(project.computed()) == 3
    assert (project.root / "copy.json").read_text() == (project.results / "toy.zarr/zarr.json").read_text()


def test_a_plain_script_runs_a_sweep_into_the_same_store_and_the_report_follows_an_extension(project):
    project.configure()
    (project.root / "script.py").write_text(
        "import mdlsweep\nprint(mdlsweep.run('sweep.yaml').toy.value.sum().item())"
    )
    assert project.python("script.py").endswith("4.0\n")
    assert "Nothing to be done" in project.run(target=None)
    assert len(project.computed()) == 2

    project.configure(seeds=37)
    assert project.run(target=None).endswith("Report: results/sweep/report.html\n")
    assert "37 cells" in (project.results / "report.html").read_text()


def test_a_long_lived_python_refuses_to_run_code_that_was_replaced_after_its_import(project):
    project.configure()
    toy = project.root / "mdlsweep/studies/toy"
    (toy / "backup").write_text("def apply(seed):\n    return 3 * seed\n")
    os.utime(toy / "backup", (0, 0))
    assert "other code in mdlsweep.studies.toy.double" in project.python("-c", NOTEBOOK, fails=True)
    assert project.computed() == []


def test_init_writes_a_config_that_plans_and_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(app, ["init", "--example", "linear"]).exit_code == 0
    assert "to do (not in the store)" in CliRunner().invoke(app, ["plan", "sweep.yaml"]).output
    again = subprocess.run([sys.executable, "-m", "mdlsweep", "init"], capture_output=True, text=True)
    assert (again.returncode, again.stderr) == (1, "error: sweep.yaml exists already; give another name\n")
