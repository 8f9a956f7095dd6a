"""The README's example runs, the Python reference is complete, and the manual's links lead somewhere."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import mdlsweep
from mdlsweep.workflow import driver

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
README, REFERENCE = ((ROOT / name).read_text(encoding="utf-8") for name in ("README.md", "docs/python.md"))
#: What the studies ask of a `Network`, and users do not.
INTERNAL = {"directions", "eigenvectors", "target_rows"}


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`|\n    .*", "", prose(page)))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_links_every_page():
    assert set(PAGES) - {ROOT / path for path, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}


def test_the_readmes_example_prints_its_table(tmp_path, monkeypatch, capsys):
    plugin, script = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    (shown,) = re.findall(r"```text\n(.*?)```", README, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(driver, "all_cores", lambda: 0)
    Path("mine.py").write_text(plugin, encoding="utf-8")
    exec(script, {})
    assert capsys.readouterr().out.split() == shown.split()


def section(title):
    return REFERENCE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def named(text):
    return set(re.findall(r"`([\w.]+)(?:\([^`]*\))?`", text))


def public(thing):
    return {name for name in dir(thing) if name[0] != "_"}


def test_the_reference_has_every_public_name():
    assert public(mdlsweep) | {"__version__", "cells.Undefined"} <= named(REFERENCE)
    network = mdlsweep.Network(2, 20, 0)
    fit = mdlsweep.fit_mdl(network.W, network.sample(9)[0], np.zeros(9), alpha=2, sigma=1)
    members = public(mdlsweep.Network(2, 20, 0)) - INTERNAL | public(fit)
    assert members <= named(section("Networks and codes"))


def test_the_reference_has_exactly_the_figures_and_closed_forms():
    theory = {
        name for name in public(mdlsweep.theory) if not inspect.ismodule(getattr(mdlsweep.theory, name))
    }
    assert named(section("`theory`")) - {"mdlsweep.theory"} == theory
    figures = "".join(re.findall(r"^\|.*?\|(.*)", section("`plots`"), re.MULTILINE))
    assert named(figures) - {"mdl"} == set(mdlsweep.plots.__all__)


def test_the_reference_has_the_true_signatures():
    shown = dict(re.findall(r"`(\w+)\(([^`]*)\)`", REFERENCE))
    for owner in (mdlsweep, mdlsweep.Network(2, 20, 0)):
        for name in public(owner) - INTERNAL - {"SweepError"}:
            if callable(function := getattr(owner, name)):
                parameters = inspect.signature(function).parameters.values()
                assert shown[name] == ", ".join(str(p.replace(annotation=p.empty)) for p in parameters)
