"""The commands pass on the right options, and refuse wrong ones briefly."""

import pytest
from snakemake.utils import available_cpu_count as cpu_count
from typer.testing import CliRunner

from mdlsweep.cli import app
from tests.support import sweep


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
        (".", "is a folder"),
    ],
)
def test_a_wrong_command_starts_nothing(run, line, cause):
    result, started = run(line)
    message = f"{result.output}{result.exception}"
    assert cause in message and len(message.splitlines()) < 5 and not started


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_file_stands_for_its_folder_only_if_it_was_run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sweep({"gram": {"d": 3, "m": 50, "seeds": 2}}, results="results/my")
    for seeds in (2, 3):
        (tmp_path / "my.yaml").write_text(f"studies: {{gram: {{d: 3, m: 5e1, seeds: {seeds}}}}}")
        result = CliRunner().invoke(app, [command, "my.yaml"])
        assert result.exit_code == 0 if seeds == 2 else "not what was last run" in str(result.exception)
