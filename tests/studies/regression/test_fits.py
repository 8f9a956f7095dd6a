"""The core that `risk`, `linear` and `features` share: what its caches and its cells' keys hold."""

import itertools

import numpy as np
import pytest
import xarray as xr

from mdlsweep.estimators.catalogue import CATALOGUE, TWO_STAGE
from mdlsweep.estimators.interface import load
from mdlsweep.studies.regression.variables import variables
from mdlsweep.studies.risk.compute import prepare
from mdlsweep.studies.risk.spec import AXES, KIND, RiskSettings
from mdlsweep.sweep.config.axes import Axis, whole
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.keys.fingerprint import closure
from tests.studies.risk.batches import INPUTS, cells, evaluate
from tests.support import sweep


@pytest.mark.parametrize("label", CATALOGUE)
def test_an_entry_describes_its_estimator(label):
    assert type(load(CATALOGUE[label].module, label)).__name__ == CATALOGUE[label].sort


@pytest.mark.parametrize("label", CATALOGUE)
def test_a_key_holds_the_search_only_for_a_code_and_never_the_catalogue(label):
    recipe = KIND.recipe(cells(estimator=label)[0], RiskSettings())
    modules = closure(["mdlsweep.studies.risk.compute", *itertools.chain(*recipe.methods.values())])
    assert any(".search." in module for module in modules) == (label in TWO_STAGE)
    assert CATALOGUE[label].module in modules and "mdlsweep.estimators.catalogue" not in modules


def test_a_plugin_that_calls_fit_mdl_depends_on_every_code():
    assert {CATALOGUE[label].module for label in TWO_STAGE} <= set(closure(["mdlsweep.estimators.fit"]))


def test_no_order_of_cells_and_no_shared_axis_changes_a_value():
    axes = {
        "m": [20, 30],
        "seed": [0, 1],
        "n": [9, 40],
        "alpha": [2, 3],
        "sigma": [0.5, 1],
        "replicate": [0, 1],
    }
    batch = cells(d=2, **axes, target=["sphere", "tail"], estimator=["mdl_gaussian", "ridge"])
    # A walk that changes one coordinate at a time, so that each cache meets each change alone.
    rng, walk = np.random.default_rng(0), [batch[0]]
    for _ in range(120):
        near = [cell for cell in batch if sum(cell[axis] != walk[-1][axis] for axis in cell) == 1]
        walk.append(near[rng.integers(len(near))])
    for cell, values in zip(walk, evaluate(walk), strict=True):
        np.testing.assert_equal(values, evaluate([cell])[0], str(cell))


def test_a_users_estimator_runs_only_when_its_cell_is_asked_for():
    calls = []

    def counted(data):
        calls.append(data.alpha)
        return np.zeros(40)

    counted.name = "estimator_counted"
    batch = cells(estimator="counted", alpha=[2, 3, 4])
    compute = prepare(
        batch, {"estimators": INPUTS["estimators"] | {"counted": ("mdlsweep.estimators.interface", counted)}}
    )
    for done, cell in enumerate(batch, 1):
        compute(cell)
        assert calls == [2, 3, 4][:done]


def test_every_variable_lies_on_a_new_axis():
    axes = (Axis("new", whole(0), "an axis that nothing else knows of"), *AXES)
    assert all(
        "new" in v.dims for v in variables(axes, same_truth=(), same_code=(), same_distance=()).values()
    )


CODED = {"estimator": ["mdl", "mdl_odd", "least_squares"], "n": 6, "alpha": 2, "seeds": 1}
NETWORK = CODED | {"d": 2, "target": ["sphere", "tail", "misspecified"]}
GRIDS = {
    "risk": NETWORK | {"m": [3, 5, 9], "estimator": ["mdl", "mdl_degree4", "ridge"]},
    "features": NETWORK | {"m": [3, 5, "inf"], "population": 20, "directions": [2, 6]},
    "linear": CODED
    | {
        "design": {"two": {"eigenvalues": [2, 0, 1]}},
        "directions": [1, 3],
        "target": ["sphere", "tail", "response"],
    },
}


UNDEFINED = {
    "risk": [{"m": 5, "target": "tail"}, {"m": 5, "estimator": "mdl_degree4"}, {"m": 3}],
    "features": [{"m": 5, "target": "tail"}, {"directions": 6}, {"m": "inf"}],
    "linear": [{"target": "response"}, {"directions": 3}],
}


@pytest.mark.parametrize("kind", GRIDS)
def test_a_value_does_not_depend_on_whether_the_grid_has_a_defined_cell(kind):
    parts = {f"part{i}": GRIDS[kind] | part | {"kind": kind} for i, part in enumerate(UNDEFINED[kind])}
    tree = sweep({kind: GRIDS[kind], **parts})
    whole = tree[kind].to_dataset().drop_vars("reason")
    for name in parts:
        part = tree[name].to_dataset().drop_vars("reason")
        assert (part.status == 2).all() and part.bound.isnull().all()
        xr.testing.assert_equal(part, whole.sel(part.coords))


@pytest.mark.parametrize("kind", ["risk", "linear"])
def test_just_the_undefined_cells_have_their_own_method(kind):
    (study,) = parse_config({"results": "unused", "studies": {kind: GRIDS[kind]}}).studies
    status = sweep({kind: GRIDS[kind]})[kind].status.values
    for index in np.ndindex(status.shape):
        methods = study.kind.recipe(study.point(index), study.settings).methods
        assert ("partly defined regression" in methods) == (status[index] == 2)


@pytest.mark.parametrize(
    "body",
    [
        "from mdlsweep.cells import Undefined; raise Undefined('why')",
        "import mdlsweep.cells; raise mdlsweep.cells.Undefined('why')",
        "pass  # Undefined",
    ],
)
def test_so_do_the_cells_of_a_plugin_that_can_call_them_undefined(tmp_path, body):
    (tmp_path / "mine.py").write_text(f"def estimator_mine(data): {body}")
    methods = KIND.recipe(cells(estimator="mine")[0], RiskSettings(plugins=tmp_path / "mine.py")).methods
    assert ("partly defined regression" in methods) == ("raise" in body)
