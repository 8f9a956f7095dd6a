import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from mdlsweep.estimators.catalogue import CATALOGUE, TWO_STAGE
from mdlsweep.sweep.config.studies import kind_names
from mdlsweep.sweep.keys.fingerprint import ROOT, closure
from mdlsweep.sweep.keys.lock import released
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.maintain import relock

REFERENCE = ROOT / "tests/reference"
OUT_OF_DATE = "the lock is out of date: run `make lock`"


def test_the_lock_is_up_to_date_and_covers_every_method(monkeypatch):
    monkeypatch.chdir(REFERENCE)
    configs, lock = relock.reference_studies(), released()
    today = relock.fingerprints(configs, lock)
    assert today == {name: e["fingerprints"] for name, e in lock.methods.items() if e["fingerprints"]}, (
        OUT_OF_DATE
    )
    assert not any(relock.unstored(key_study(config)).any() for config in configs), OUT_OF_DATE
    public = {"fit_mdl", "Network", "Code", "theory"}
    assert today.keys() >= {*kind_names(), *(f"estimator {name}" for name in CATALOGUE), *public}
    assert closure(["mdlsweep.estimators.fit"]).keys() >= {CATALOGUE[name].module for name in TWO_STAGE}


def test_what_the_lock_remembers_of_a_file_is_what_parsing_it_gives():
    parsed = dict(relock.parse_package())
    known = parsed.keys() & released().parsed.keys()
    assert len(known) > len(parsed) / 2, OUT_OF_DATE
    assert all(parsed[name] == released().parsed[name] for name in known)


SCALED = """
_prepare = prepare
def prepare(cells, inputs):
    evaluate = _prepare(cells, inputs)
    return lambda cell: {name: value * (%s) for name, value in evaluate(cell).items()}
"""
TO_DO = "import mdlsweep; print(mdlsweep.plan('reference/greedy.yaml')['studies']['greedy']['todo'])"


def test_an_edit_is_never_served_stale_and_keeps_its_version_only_if_its_values_stay():
    shutil.copytree(ROOT / "mdlsweep", "mdlsweep")
    shutil.copytree(REFERENCE / "store/greedy", "reference/store/greedy")
    shutil.copytree(REFERENCE / "store/greedy", "users/store/greedy")
    study = {"d": 3, "n": 10, "terms": [1, 20], "atoms": 256, "test_points": 64, "seeds": 1}
    Path("reference/greedy.yaml").write_text(json.dumps({"results": "users", "studies": {"greedy": study}}))
    compute, version = Path("mdlsweep/studies/greedy/compute.py"), released().methods["greedy"]["version"]
    source = compute.read_text()

    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(Path.cwd())}
        return subprocess.check_output([sys.executable, *words], env=environment, text=True).strip()

    compute.write_text(source + SCALED % "1 + 1e-13")
    assert python("-c", TO_DO) == "2"
    assert "gets version" not in python("-m", relock.__name__, "reference")
    assert python("-c", TO_DO) == "0"

    compute.write_text(source + SCALED % "1 + 1e-4 * (cell['terms'] == 20)")
    assert f"greedy gets version {version + 1}: greedy at" in python("-m", relock.__name__, "reference")
    assert python("-c", TO_DO) == "2"
