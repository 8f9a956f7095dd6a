"""The steps of a run, taken in this process."""

import json
import os
from pathlib import Path

import pytest
import xarray as xr
from hypothesis import example, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import mdlsweep
from mdlsweep.cli import app
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.workflow import driver
from mdlsweep.workflow.installation import ROOT
from tests.support import sweep

GRAM = {"d": 2, "m": 9, "seeds": 2, "delta": 0.5, "epsilon": 0.5}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(path, report=False, **config):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps({"studies": {"gram": GRAM}} | config))
    driver.run(parse_config(mdlsweep.read_config(path)), 0, report=report)


PIECES = [
    *"a :*?[]{}$'\"\\#%&;|~-é\n",
    "::",
    "<logs>",
    "file:",
    "zip://",
    "s3:",
    "$HOME",
    "`a`",
    "%41",
    ".zarr",
]
NAMES = st.lists(st.sampled_from(PIECES), max_size=3).map(lambda pieces: "a" + "".join(pieces))


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(NAMES, NAMES | NAMES.map(lambda name: name[1:] + "a"))
@example("a::b", "a")
@example("a*", "a::b")
@example("a[a]", "file:a")
def test_any_path_is_a_plain_local_path(tmp_path_factory, working, results):
    top = tmp_path_factory.mktemp("top")
    home = top / "in" / working
    root = home / results
    home.mkdir(parents=True)
    for bystander in (top / "in/a", home / "a", top / "a"):
        if bystander != root:
            bystander.mkdir(parents=True, exist_ok=True)
            (bystander / "thesis").write_text("mine")

    def outside():
        return {
            path: path.read_bytes() for path in top.rglob("*") if path.is_file() and root not in path.parents
        }

    before = outside()
    os.chdir(home)
    given_as = f"./{results}" if results.startswith("~") else results
    for seeds in (2, 3):
        driver.run(
            parse_config({"results": given_as, "studies": {"gram": GRAM | {"seeds": seeds}}}), 0, report=False
        )
    assert (root / "gram.zarr/zarr.json").is_file()
    for path in (given_as, root):
        assert mdlsweep.load(path)["gram"].trace.count() == 3
    for form in ("csv", "parquet", "netcdf"):
        assert CliRunner().invoke(app, ["export", "--format", form, "--", given_as]).exit_code == 0
    assert {path.suffix for path in (root / "export").iterdir()} == {".csv", ".parquet", ".nc"}
    assert outside() == before


def test_a_path_that_leaves_a_link_goes_where_the_system_says(tmp_path):
    (tmp_path / "far/deep").mkdir(parents=True)
    Path("link").symlink_to("far/deep")
    sweep({"gram": GRAM}, results="link/../results")
    assert Path("far/results/gram.zarr").exists() and not Path("results").exists()


@pytest.mark.parametrize("results", ["a\0b", "x" * 300, "sweep.yaml/below"])
def test_an_impossible_path_is_refused_by_name(results):
    with pytest.raises(mdlsweep.SweepError, match="results: "):
        run("sweep.yaml", results=results)
    assert os.listdir() == ["sweep.yaml"]  # noqa: PTH208


def test_two_files_of_one_name_do_not_share_a_default_folder():
    run("x/s.yaml")
    with pytest.raises(mdlsweep.SweepError, match=r"results/s holds the sweep of x/s.yaml.*Give y/s.yaml"):
        run("y/s.yaml", studies={"gram": GRAM | {"m": 11}})
    assert mdlsweep.load("results/s")["gram"].m == 9
    run(Path("x/s.yaml").absolute())
    run("y/s.yaml", results="results/other")
    Path("x/s.yaml").unlink()  # as when the file was moved
    run("y/s.yaml")


def test_without_a_report_a_current_one_stays_and_an_outdated_one_goes_with_its_figures():
    studies = {"gram": GRAM | {"m": [9, 20]}}
    run("my.yaml", report=True, studies=studies)
    figures = Path("results/my/figures/gram")
    (figures / "mine.png").write_text("mine")
    files = [Path("results/my/report.html"), Path("results/my/findings.json"), *figures.glob("*.pdf")]
    run("my.yaml", studies=studies)
    assert len(files) > 2 and all(map(Path.exists, files))
    run("my.yaml")
    assert not any(map(Path.exists, files))
    assert [path.name for path in figures.iterdir()] == ["mine.png"]


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("my.yaml", '"seeds": 2', '"seeds": 3', "linear: its keys changed"),
        ("table.csv", "3,5", "3,6", "linear: the file behind a design changed"),
        ("own.py", "m * k", "m + k", "own: code changed: your own file"),
        ("mine.py", "0 *", "1 *", "linear: code changed: your own file"),
    ],
)
def test_a_file_stands_for_its_folder_only_while_all_is_as_it_was_run(file, old, new, cause):
    Path("table.csv").write_text("a,b\n1,2\n3,5\n-1,4\n0,1\n")
    Path("mine.py").write_text("def estimator_zero(data):\n    return 0 * data.features[0]\n")
    Path("own.py").write_text("def study_own(d, m, seed, k=2):\n    return {'size': m * k}\n")
    own = {"plugins": "own.py", "d": 2, "m": {"per_D": 3}, "seeds": {"until": {"size": 0.1}, "max": 4}}
    design = {"design": {"t": {"table": "table.csv"}}, "directions": 1, "n": 5, "alpha": 2, "seeds": 2}
    run("my.yaml", studies={"linear": design | {"plugins": "mine.py", "estimator": "zero"}, "own": own})
    Path("my.yaml").write_text(Path("my.yaml").read_text().replace('"n": 5', '"n": [5e0]'))
    assert CliRunner().invoke(app, ["export", "my.yaml"]).exit_code == 0
    Path(file).write_text(Path(file).read_text().replace(old, new))
    for command in ("export", "report"):
        error = CliRunner().invoke(app, [command, "my.yaml"]).exception
        assert f"last run in results/my ({cause})" in str(error)


@pytest.mark.parametrize(("cpus", "cores", "workers"), [(None, 5, 5), (3, 5, 3), (8, 5, 5)])
def test_python_takes_as_many_cores_as_it_is_given_and_run_cpus_allows(monkeypatch, cpus, cores, workers):
    from mdlsweep.sweep.execute.shard import compute_shard

    asked = []

    def in_this_process(folder, run, shard, where):
        asked.append(where)
        compute_shard(folder, run, shard, 0)

    monkeypatch.setattr("mdlsweep.sweep.execute.shard.compute_shard", in_this_process)
    config = {"studies": {"gram": GRAM}, "run": {"cpus": cpus}}
    assert mdlsweep.plan(config)["studies"]["gram"]["todo"] == 2 and not Path("results").exists()
    assert mdlsweep.run(config, cores=cores, report=False)["gram"].trace.count() == 2
    assert asked == [workers] and mdlsweep.plan(config)["studies"]["gram"]["todo"] == 0
    with pytest.raises(mdlsweep.SweepError, match="cores: must be at least 1"):
        mdlsweep.run(config, cores=0)


def test_the_recipe_for_a_width_prints_what_it_says(monkeypatch, capsys):
    monkeypatch.setattr(driver, "all_cores", lambda: 0)
    code = (ROOT / "docs/recipes.md").read_text().split("```python\n")[1].split("```")[0]
    exec(code, {})
    assert code.endswith(f"# {capsys.readouterr().out}")


def test_cubes_built_by_several_processes_are_those_built_by_one(monkeypatch):
    studies = {name: {"kind": "gram"} | GRAM for name in "ab"}
    alone = sweep(studies, results="results")
    monkeypatch.setattr(driver, "CUBES_PER_PROCESS", 1)
    folder = driver.Folder(Path("results"))
    for name in driver.stage_cubes(folder, 2, list(studies)):
        assert not folder.cube(name).exists()
        folder.staged(name).rename(folder.cube(name))
    xr.testing.assert_identical(mdlsweep.load("results"), alone)
