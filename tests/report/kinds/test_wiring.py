"""Each claim reads its own cells, at its own level of confidence."""

import numpy as np
import pytest
import xarray as xr

from mdlsweep.report.judging.results import check_claims
from tests.support import sweep


def violated(cube):
    table = check_claims(cube)
    return set(table.claim[table.violated > 0])


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    table = tmp_path_factory.mktemp("wiring") / "table.npy"
    np.save(table, np.random.default_rng(0).normal(size=(30, 4)))
    study = {
        "design": {"table": {"table": str(table), "response": 4}},
        "target": ["principal", "response"],
        "estimator": ["mdl", "mdl_odd"],
    }
    grid = {"directions": 2, "n": 50, "alpha": 2, "seeds": 12}
    return sweep({"linear": study | grid})["linear"].to_dataset().load()


@pytest.mark.parametrize(
    ("estimator", "target", "claims"),
    [
        ("mdl", "principal", {"Theorem 2", "Corollary 1"}),
        ("mdl", "response", {"Theorem 5"}),
        ("mdl_odd", "principal", {"Other codes"}),
        ("mdl_odd", "response", {"Other codes"}),
    ],
)
def test_a_wrong_bound_of_a_linear_design_violates_its_own_theorem(linear, estimator, target, claims):
    wrong = (linear.estimator == estimator) & (linear.target == target)
    assert violated(linear.assign(bound=linear.bound.where(~wrong, -1))) == claims


COVERAGES = {
    "coverage": {"penalty": "Confidence, minimiser", "deep": "Path-norm bound"},
    "coverage_observable": {"penalty": "Confidence, observable", "deep": "Observable path-norm bound"},
    "coverage_overfit": {"penalty": "Confidence, over-fit"},
    "coverage_uniform": {"penalty": "Confidence, every estimate"},
}


@pytest.mark.parametrize(("name", "kind"), [(name, kind) for name in COVERAGES for kind in COVERAGES[name]])
def test_a_coverage_just_short_of_one_minus_delta_violates_its_own_claim(name, kind):
    ones = xr.DataArray(np.ones((1, 2)), {"penalty": ["l1"], "seed": [0, 1]})
    names = ("loss", "null_loss", "resolvability", "least_discrepancy", "duality_gap")
    cube = xr.Dataset(
        dict.fromkeys((*names, "bound", "bound_observable", "bound_overfit"), ones)
        | dict.fromkeys(COVERAGES, 0.9)
        | {"seeds_used": 10_000},
        {"n": [10], "delta": [0.1]},
        {"kind": kind},
    )
    assert not violated(cube)
    assert violated(cube.assign({name: 0.88})) == {COVERAGES[name][kind]}
