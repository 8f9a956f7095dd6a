"""The commands pass on the right options, and refuse wrong ones briefly."""

from pathlib import Path

import pytest
from snakemake.utils import available_cpu_count as cpu_count
from typer.testing import CliRunner

import mdlsweep
from mdlsweep.cli import app
from mdlsweep.workflow.installation import PROFILES
from mdlsweep.workflow.launch import _profile


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Invoke the command, and give its result and the arguments that Snakemake would get."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.yaml").write_text("studies: {gram: {d: 3, m: 50, seeds: 2}}")
    started = []
    monkeypatch.setattr("snakemake.cli.args_to_api", lambda arguments, _: started.append(arguments))
    return lambda line: (CliRunner().invoke(app, ["run", *line.split()]), started)


@pytest.mark.parametrize(
    ("line", "cores"), [("my.yaml", cpu_count()), ("--cores 3 my.yaml", 3), ("my.yaml -n --cores=3", 3)]
)
def test_cores_may_come_anywhere(run, line, cores):
    _, (arguments,) = run(line)
    assert arguments.cores == cores


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("my.yaml --coers 2", "unrecognized arguments: --coers"),
        ("my.yaml --cores 0", "positive whole number"),
        ("-n my.yaml", "config file first"),
        ("my.yaml --config d=3", "nest the rest, as in 'grid={d: 3}'"),
        ("my.yaml --config grid", "nest the rest"),
        ("my.yaml --workflow-profile slrum", "no profile 'slrum'"),
        ("my.yaml --directory my.yaml", "my.yaml is not a folder"),
        ("my.yaml --set-resources x", "snakemake --help"),
        ("my.yaml --profile nope", "profile"),
        (".", "is a folder"),
    ],
)
def test_a_wrong_command_starts_nothing(run, line, cause):
    result, started = run(line)
    message = f"{result.output}{result.exception}"
    assert cause in message and len(message.splitlines()) < 5 and not started


@pytest.mark.parametrize("folder", ["default", "slurm", "profiles/default", "profiles/slurm"])
def test_a_folder_named_like_a_profile_is_not_taken_for_one(run, folder):
    Path(folder).mkdir(parents=True)
    Path(folder, "notes.yaml").touch()
    if folder.endswith("default"):
        Path(folder, "config.yaml").write_text("keep-going: false")
    _, (arguments,) = run("my.yaml")
    assert arguments.keep_going and arguments.nolock
    assert _profile("slurm") == str(PROFILES / "slurm")


def test_a_profile_that_the_user_names_is_theirs_and_a_killed_run_still_resumes(run):
    Path("profiles/slurm").mkdir(parents=True)
    Path("profiles/slurm/config.yaml").write_text("jobs: 7")
    result, (arguments,) = run("my.yaml --workflow-profile slurm")
    assert arguments.jobs == 7 and arguments.nolock and arguments.rerun_incomplete and not result.output


def test_the_version_is_the_packages():
    assert CliRunner().invoke(app, ["--version"]).output == f"mdlsweep {mdlsweep.__version__}\n"


def test_a_read_only_working_folder_is_run_without_snakemake(run, monkeypatch):
    Path("results").mkdir()
    monkeypatch.setattr("os.access", lambda path, _: Path(path).absolute() != Path.cwd())  # root may write
    monkeypatch.setattr("mdlsweep.workflow.process.on_stop", lambda _: None)
    monkeypatch.setattr("mdlsweep.workflow.driver.all_cores", lambda: 0)
    result, started = run("my.yaml")
    assert result.output.endswith("Report: results/my/report.html\n") and not started
    assert sorted(path.name for path in Path().iterdir()) == ["my.yaml", "results"]
    assert "is read-only" in str(run("my.yaml -n")[0].exception)
