"""The code and the references in the docs on analysis are true."""

import contextlib
import io
import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
import yaml
from matplotlib import pyplot
from typer.testing import CliRunner

from mdlsweep.cli import app
from mdlsweep.report.judging.results import COLUMNS, check_claims
from tests.support import sweep

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def first_sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    (text,) = blocks("tutorial.md", "yaml")
    (folder / "first.yaml").write_text(text)
    sweep(**yaml.safe_load(text), results=folder / "results/first")
    return folder


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("page", ["tutorial.md", "analysis.md"])
def test_the_examples_run_and_print_what_they_say(page, first_sweep, monkeypatch):
    monkeypatch.chdir(first_sweep)
    pyplot.switch_backend("agg")
    names = {}
    for code in blocks(page, "python"):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(code, names)
        assert set(re.findall(r"^# (.*)", code, re.MULTILINE)) <= set(output.getvalue().splitlines())
    pyplot.close("all")
    for line in "".join(blocks(page, "sh")).splitlines():
        if not line.startswith("mdlsweep run"):  # the fixture has run it, without Snakemake
            result = CliRunner().invoke(app, shlex.split(line)[1:])
            assert result.exit_code == 0, result.output


def test_the_reference_of_variables_is_current():
    page = runpy.run_path(str(DOCS / "variables.py"))["page"]()
    assert (DOCS / "variables.md").read_text() == page, "run: python docs/variables.py"


def test_every_claim_and_column_is_documented(small_tree):
    text = (DOCS / "report.md").read_text()
    names = [*check_claims(small_tree).claim, *(f"`{name}`" for name in COLUMNS)]
    assert [name for name in names if name not in text] == []


def test_the_papers_sweep_is_valid_and_has_replicates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = ROOT / "config/paper.yaml"
    plan = json.loads(CliRunner().invoke(app, ["plan", str(config), "--json"]).stdout)
    studies = yaml.safe_load(config.read_text())["studies"]
    assert plan["studies"].keys() == studies.keys()
    assert all(study["replicates"] > 1 for study in studies.values() if "n" in study)
