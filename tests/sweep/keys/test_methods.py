from dataclasses import replace

import pytest

from mdlsweep.plugins import find
from mdlsweep.sweep.keys.fingerprint import closure, digest
from mdlsweep.sweep.keys.lock import released
from mdlsweep.sweep.keys.methods import Describer, difference
from mdlsweep.sweep.protocol import Recipe

GRAM = "mdlsweep.studies.gram.compute"


def methods(recipe, **locked):
    return Describer(GRAM, replace(released(), methods=locked))(recipe)["methods"]


def test_only_the_code_that_the_lock_names_has_its_version():
    code = closure([GRAM])
    assert methods(Recipe({}), gram={"version": 3, "fingerprints": [digest(code)]}) == {"gram": 3}
    assert methods(Recipe({}), gram={"version": 3, "fingerprints": ["before an edit"]}) == {"gram": code}


def test_what_a_plugin_computes_with_is_among_its_methods(tmp_path):
    (path := tmp_path / "mine.py").write_text(
        "import mdlsweep\ndef study_it(d): return mdlsweep.Network(d, 9, 0), mdlsweep.SweepError"
    )
    found = methods(Recipe({}, functions=(find([path])["study_it"],)))
    assert found.keys() == {"gram", "Network"} and "mdlsweep.numerics.streams" in found["Network"]


@pytest.mark.parametrize(("old", "new"), [([], ["a"]), (["a"], []), (["a"], ["a", "b"]), (["a"], ["b"])])
def test_a_cell_with_more_less_or_other_code_of_a_users_is_another_cell(old, new):
    was, now = ({"methods": {"risk": 0}, "settings": {}, "sources": sources} for sources in (old, new))
    assert difference(was, now) == "code changed: your own file"
