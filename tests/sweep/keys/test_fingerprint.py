import ast
import importlib
import os
import pkgutil
import subprocess
import sys

import pytest
from numba.core.dispatcher import Dispatcher

import mdlsweep
from mdlsweep.numerics.compiling import SHARED
from mdlsweep.sweep.config.studies import kind_names, parse_config
from mdlsweep.sweep.keys import fingerprint
from mdlsweep.sweep.keys.fingerprint import analyse, closure, module_path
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


def test_a_kept_fingerprint_serves_only_the_same_text_and_method(tmp_path, monkeypatch):
    def in_a_new_process():
        fingerprint._recall.cache_clear()
        return fingerprint.module_source("mdlsweep.module")

    parsed, path = [], tmp_path / "mdlsweep/module.py"
    monkeypatch.setattr(fingerprint, "ROOT", tmp_path)
    monkeypatch.setattr(fingerprint, "analyse", lambda *given: parsed.append(1) or analyse(*given))
    path.parent.mkdir()
    for edits, text in enumerate([SOURCE, SOURCE.replace("= 1", "= 2")], 1):
        path.write_text(text)
        os.utime(path, (0, 0))  # the same size and time
        assert in_a_new_process() == in_a_new_process() == analyse(text, "mdlsweep")
        assert len(parsed) == edits
    monkeypatch.setattr(fingerprint, "_METHOD", "another")
    assert in_a_new_process() == analyse(text, "mdlsweep") and len(parsed) == 3

    (kept,) = tmp_path.rglob("*.json")
    kept.write_bytes(kept.read_bytes()[:20])
    assert in_a_new_process() == analyse(text, "mdlsweep")
    kept.unlink()
    kept.parent.rmdir()
    kept.parent.touch()  # a file in the way stops even root
    assert in_a_new_process() == analyse(text, "mdlsweep")


def test_imports_are_followed_from_inside_functions_and_relative_ones_too():
    assert analyse(SOURCE, "mdlsweep.p").imports == {"mdlsweep.a.b", "mdlsweep.p.near"}
    assert "mdlsweep.theory.bounds" in closure(analyse("import mdlsweep as s\ns.theory.bound_tail").imports)


@pytest.mark.parametrize("kind", kind_names())
def test_no_cell_depends_on_bounds_plots_or_plumbing(kind):
    outside = ("sweep", "report", "analysis", "cli", "theory.bounds", "theory.concentration")
    for module in closure([f"mdlsweep.studies.{kind}.compute"]):
        assert not module.startswith(tuple(f"mdlsweep.{name}" for name in outside))
        assert not module.endswith((".spec", ".assemble"))


def test_a_cell_depends_on_its_own_estimator_alone():
    study = {"d": 3, "m": 20, "n": 5, "alpha": 2, "seeds": 1, "estimator": ["mdl", "ridge"]}
    recipes = key_study(parse_config({"studies": {"risk": study}}).studies[0]).keys.recipes.values()
    ridge = [any(module.endswith(".ridge") for module in recipe["code"]) for recipe in recipes]
    assert sorted(ridge) == [False, True]


def test_kernels_use_nothing_from_another_file_which_numbas_cache_would_miss():
    kernels = 0
    for found in pkgutil.walk_packages(mdlsweep.__path__, "mdlsweep."):
        text = module_path(found.name).read_text()
        if "@kernel" not in text and "@helper" not in text:
            continue
        module = importlib.import_module(found.name)
        imports = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ImportFrom)]
        imports = [node for node in imports if node.module not in [f"mdlsweep.numerics.{n}" for n in SHARED]]
        borrowed = {a.asname or a.name for n in imports if n.module.startswith("mdlsweep") for a in n.names}
        for value in vars(module).values():
            if isinstance(value, Dispatcher) and value.py_func.__module__ == found.name:
                kernels += 1
                assert not borrowed & set(value.py_func.__code__.co_names), value
    assert kernels > 5


def test_planning_imports_no_heavy_library(tmp_path):
    script = (
        "import sys, mdlsweep.workflow.snakefile as w\n"
        "for name in ('default', 'paper', 'barron'):\n"
        "    w.make_plan(w.parse_config(w.read_config(w.CONFIGS / f'{name}.yaml')))\n"
        "print(sorted({'scipy', 'numba', 'xarray', 'zarr', 'distributed'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "[]\n"
