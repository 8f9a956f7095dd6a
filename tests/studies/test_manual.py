"""The worked examples of docs/extending.md run as printed, and answer their questions."""

import contextlib
import re
from pathlib import Path

import numpy as np
import pytest
import yaml

import mdlsweep
from mdlsweep.plugins import find
from tests.support import sweep

MANUAL = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
PLUGIN, CONFIGS = (re.findall(f"```{language}\n(.*?)```", MANUAL, re.S) for language in ("python", "yaml"))
NAMES = ("estimator", "target", "code", "study", "activation", "files")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    (folder / "mine.py").write_text("\n\n".join(PLUGIN), encoding="utf-8")
    np.save(folder / "trained.npy", np.cos(np.arange(100)))
    return folder


@pytest.fixture(scope="module")
def cubes(folder):
    studies = {}
    for name, config in zip(NAMES, CONFIGS, strict=True):
        ((kind, study),) = yaml.safe_load(config)["studies"].items()
        studies[f"of_{name}"] = study | {"kind": kind}
    with contextlib.chdir(folder):
        tree = sweep(studies, results=folder / "results")
    return {name: tree[f"of_{name}"].to_dataset().squeeze().load() for name in NAMES}


def test_every_cell_is_computed(cubes):
    assert all((cube.status == 1).all() for cube in cubes.values())


def test_the_estimator_has_a_risk_and_no_code(cubes):
    shrunk = cubes["estimator"].sel(estimator="shrunk")
    assert shrunk.redundancy.isnull().all() and (shrunk.kl.mean("seed").diff("n") < 0).all()


def test_the_wave_has_no_bound(cubes):
    wave = cubes["target"].sel(target="wave")
    assert wave.redundancy.notnull().all() and wave.bound.isnull().all()


def test_degree_2_pays_only_with_many_examples(cubes):
    code = cubes["code"]
    saving = mdlsweep.paired_difference(code.redundancy, "linear", "mdl").sel(statistic="mean")
    assert saving.sel(n=300) < 0 < saving.sel(n=30_000)
    assert (code.optimality_gap == 0).all()


def test_the_whitened_features_tend_to_orthonormal(cubes):
    study = cubes["study"]
    assert (study.condition.sel(n=20) > 3).all() and (abs(study.singular_values.sel(n=2000) - 1) < 0.25).all()


def test_the_claim_is_judged(cubes, folder):
    sides = find([folder / "mine.py"])["claim_rate"](cubes["code"])
    table = mdlsweep.check(*sides, name="rate")
    assert (table.checked == 4).all() and table.violated.max() == 1  # the small code stops improving


def test_silu_has_the_bounds_of_any_design(cubes):
    assert (cubes["activation"].resolvability <= cubes["activation"].bound_sharp).all()


def test_the_declared_file_is_the_target(cubes, folder):
    v = np.cos(np.arange(100))
    with contextlib.chdir(folder):
        np.testing.assert_allclose(mdlsweep.replay("results", "of_files").v_true, v / np.linalg.norm(v))
    assert cubes["files"].resolvability <= cubes["files"].bound
