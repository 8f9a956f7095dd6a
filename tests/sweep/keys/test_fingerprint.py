import subprocess
import sys

import pytest

from mdlsweep.sweep.config.studies import kind_names, parse_config
from mdlsweep.sweep.keys.fingerprint import analyse, closure
from mdlsweep.sweep.keys.recipes import key_study

SOURCE = """
from mdlsweep.a import b
class C:
    x: int = 1
def f(x, /, *, y=-0.5, z=None) -> str:
    from . import near
    return f"{x!r:>{y}} é {z:.3f}" + str([i for i in x if i], b"", lambda: 1)
"""


def test_a_fingerprint_is_the_same_on_every_python():
    assert analyse(SOURCE).fingerprint == "9de2be057aa415a5"


def test_comments_docstrings_and_layout_do_not_count():
    edited = '"""Module."""\n# Why.\n' + SOURCE.replace("class C:", 'class C:\n\n    """What."""')
    assert analyse(edited.replace("(x, /,", "(\n  x,  /,")).fingerprint == analyse(SOURCE).fingerprint


@pytest.mark.parametrize(
    ("old", "new"), [("-0.5", "0.5"), ("= 1", "= 1.0"), (".3f", ".4f"), ("None", "0"), (" + ", " * ")]
)
def test_any_change_of_meaning_counts(old, new):
    assert analyse(SOURCE.replace(old, new)).fingerprint != analyse(SOURCE).fingerprint


def test_imports_are_followed_from_inside_functions_and_relative_ones_too():
    assert analyse(SOURCE, "mdlsweep.p").imports == {"mdlsweep.a.b", "mdlsweep.p.near"}


@pytest.mark.parametrize("kind", kind_names())
def test_no_cell_depends_on_bounds_plots_or_plumbing(kind):
    outside = ("sweep", "report", "analysis", "cli", "theory.bounds", "theory.concentration")
    for module in closure([f"mdlsweep.studies.{kind}.compute"]):
        assert not module.startswith(tuple(f"mdlsweep.{name}" for name in outside))
        assert not module.endswith((".spec", ".assemble"))


def test_a_cell_depends_on_its_own_estimator_alone():
    study = {"d": 3, "m": 20, "n": 5, "alpha": 2, "seeds": 1, "estimator": ["mdl", "ridge"]}
    recipes = key_study(parse_config({"studies": {"risk": study}}).studies[0]).keys.recipes.values()
    assert [set(recipe["methods"]) for recipe in recipes] == [
        {"risk", f"estimator {e}"} for e in study["estimator"]
    ]
    assert not [name for name in closure(["mdlsweep.studies.risk.compute"]) if name.endswith(".ridge")]


@pytest.mark.parametrize(("line", "uses"), [("mdlsweep.fit_mdl(data)", True), ("pass  # fit_mdl", False)])
def test_a_plugin_depends_on_fit_mdl_only_if_it_calls_it(tmp_path, line, uses):
    (plugin := tmp_path / "mine.py").write_text(f"import mdlsweep\ndef estimator_mine(data):\n    {line}")
    grid = {"d": 3, "m": 20, "n": 5, "alpha": 2, "seeds": 1, "estimator": "mine"}
    linear = {"design": {"a": {"m": 4, "power_law": 1}}, "directions": 2, "plugins": plugin}
    studies = {"risk": {"plugins": plugin}, "linear": linear}
    for study in parse_config({"grid": grid, "studies": studies}).studies:
        (recipe,) = key_study(study).keys.recipes.values()
        assert ("fit_mdl" in recipe["methods"]) == uses


def test_planning_imports_no_heavy_library(tmp_path):
    script = (
        "import sys, mdlsweep.workflow.snakefile as w\n"
        "for name in ('default', 'paper', 'barron'):\n"
        "    w.make_plan(w.parse_config(w.read_config(w.CONFIGS / f'{name}.yaml')))\n"
        "print(sorted({'scipy', 'numba', 'xarray', 'zarr', 'distributed'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "[]\n"
