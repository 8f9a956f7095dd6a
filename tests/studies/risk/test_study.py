"""The theorems over many samples, awkward cells, and what a cell's value may depend on."""

import tracemalloc

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import mdlsweep
from mdlsweep.errors import SweepError
from mdlsweep.estimators.baselines.gradient_descent import CHECKPOINTS
from mdlsweep.estimators.catalogue import CATALOGUE, TWO_STAGE
from mdlsweep.models.relu import TARGETS
from mdlsweep.statuses import reasons
from mdlsweep.studies.regression.assemble import with_bounds
from mdlsweep.studies.risk.spec import KIND, RiskSettings
from tests.studies.risk.batches import cells, evaluate, grid
from tests.support import sweep

EVERYTHING = {"target": list(TARGETS), "estimator": list(CATALOGUE)}


def risk_cube(**study):
    return sweep({"risk": study})["risk"].to_dataset().load()


def peak_bytes(**axes):
    evaluate(cells(estimator=grid(**axes)["estimator"]))  # imports and compiles
    tracemalloc.start()
    evaluate(cells(**axes))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_the_chain_of_inequalities_holds_in_the_mean():
    study = {"d": 3, "m": 400, "n": [5, 300], "alpha": 1.5, "seeds": 2, "replicates": 24}
    cube = risk_cube(**study, target=list(TARGETS), estimator=list(TWO_STAGE))
    assert (cube.status == 1).all() and (cube.optimality_gap == 0).all()
    for excess in (cube.risk - cube.redundancy, cube.redundancy - cube.resolvability):
        assert (excess.mean("replicate") <= 3.5 * excess.std("replicate", ddof=1) / np.sqrt(24)).all()
    assert (cube.resolvability <= cube.bound_sharp).all()
    assert (cube.resolvability <= cube.bound).drop_sel(estimator="mdl_gaussian").all()
    assert (cube.kl_dropped <= cube.kl).all() and (cube.null_risk <= cube.worst_null_risk).all()
    assert (cube.coverage_high >= 1 - cube.delta).all()
    assert not cube.even_axes.sel(estimator="mdl_odd").any() and cube.even_axes.sel(estimator="mdl").any()


def test_coverage_counts_discrepancies_above_the_floor():
    dims, discrepancy = ("seed", "replicate"), np.array([[-7.0, -5.0, 0.0], [-3.0, np.nan, 9.0]])
    stored = xr.Dataset(
        {name: (dims, np.full((2, 3), 0.5)) for name in KIND.scalars}
        | {"redundancy": (dims, 0.5 + discrepancy / 10)},
        {"n": [10], "alpha": [2.0], "sigma": [1.0], "delta": [0.01, 0.05, 0.2, 0.9]},
    )
    cube = with_bounds(stored).squeeze()
    assert cube.coverage.values.tolist() == [1, 0.8, 0.6, 0.4]
    intervals = [stats.binomtest(k, 5).proportion_ci() for k in (5, 4, 3, 2)]
    np.testing.assert_allclose(np.column_stack((cube.coverage_low, cube.coverage_high)), intervals)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_cells_are_ordinary():
    cube = risk_cube(
        d=2, m=[4, 5, 7, 30], n=[1, 4], alpha=[1.001, 50], sigma=[0.01, 100], seeds=1, **EVERYTHING
    )
    undefined = (
        (cube.m < 5)
        | ((cube.m == 5) & (cube.target == "tail"))
        | ((cube.m < 7) & (cube.estimator == "mdl_degree4"))
    )
    assert (cube.status == 1 + undefined).all()
    assert all("less than D = 5" in reason for reason in reasons(cube).sel(m=4).values.ravel())
    assert (np.isfinite(cube.risk) == ~undefined).all()
    assert not (cube.risk > (1 - 1 / cube.alpha) * cube.kl * (1 + 1e-9)).any() and not (cube.risk < 0).any()
    assert not (cube.resolvability > cube.bound_sharp).any()
    mdl = cube.sel(estimator="mdl", target="principal", m=[5, 7, 30])
    assert (mdl.epsilon1 >= 1).any() and (mdl.bound.isnull() == (mdl.epsilon1 >= 1)).all()
    assert mdl.bound_sharp.notnull().all() and not mdl.code_length.sel(sigma=100).any()


@pytest.mark.parametrize("exact", [True, False])
def test_a_value_depends_on_no_other_cell(exact):
    batch = cells(
        m=40, n=[9, 1030, 2100], alpha=[1.5, 3], sigma=[0.3, 1], replicate=[0, 1], exact=exact, **EVERYTHING
    )
    batch = batch if exact else batch[::7]
    for cell, values in list(zip(batch, evaluate(batch), strict=True))[:: 23 if exact else 9]:
        np.testing.assert_equal(evaluate([cell])[0], values, str(cell))


def test_a_search_that_stops_early_bounds_its_distance_from_the_optimum():
    batch = cells(d=6, m=100, n=40, sigma=0.1, replicate=list(range(6)))
    gaps = []
    for proved, stopped in zip(
        evaluate(batch), evaluate([c | {"search_nodes": 0} for c in batch]), strict=True
    ):
        gaps.append(stopped["optimality_gap"])
        assert proved["optimality_gap"] == 0
        assert -1e-9 < 40 * (stopped["redundancy"] - proved["redundancy"]) <= gaps[-1] + 1e-9
    assert any(gaps)


def test_gradient_descent_learns_the_groups_in_order_and_only_it_adds_checkpoints():
    study = {"d": 4, "m": 300, "n": 2000, "alpha": 2, "seeds": 1}
    cube = risk_cube(**study, estimator=["mdl", "gradient_descent"]).squeeze()
    assert cube.progress_degree2.dims == ("checkpoint",) and cube.sizes["checkpoint"] == len(CHECKPOINTS)
    stop = cube.swap_dims(checkpoint="training_time").isel(
        training_time=int(np.argmax(cube.training_time.values == 1))
    )
    assert stop.progress_degree0 > stop.progress_degree2 > 0.95 and stop.progress_degree4 < 0.3
    assert "checkpoint" not in risk_cube(**study).dims


@pytest.mark.parametrize(
    ("estimator", "change", "affected"),
    [
        ("mdl", {"exact_width": 10**6}, [False, True]),
        ("ridge", {"exact_width": 10}, [True, False]),
        ("mdl_odd", {"search_nodes": 5}, [True, True]),
        ("least_squares", {"search_nodes": 5}, [False, False]),
    ],
)
def test_a_setting_reaches_only_the_cells_that_it_affects(estimator, change, affected):
    points = cells(m=[100, 10**5], target="tail", estimator=estimator)
    assert [
        KIND.recipe(p, RiskSettings()) != KIND.recipe(p, RiskSettings(**change)) for p in points
    ] == affected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimator": "mdl_exct"}, "did you mean 'mdl_exact'"),
        ({"target": "Principle"}, "did you mean 'principal'"),
        ({"estimator": "code"}, "'code' is unknown"),
        ({"exact_width": 1.5}, "exact_width"),
    ],
)
def test_bad_labels_and_settings_are_refused(change, message):
    with pytest.raises(SweepError, match=message):
        risk_cube(d=2, m=10, n=5, alpha=2, seeds=1, **change)


@pytest.mark.parametrize(
    "axes",
    [
        {"d": 6, "m": 3000, "sigma": 1e-4, "search_nodes": 0},
        {"d": 4, "m": 700, "n": 700, "estimator": ["ridge", "min_norm", "gradient_descent"]},
    ],
)
def test_memory_stays_within_its_estimate(axes):
    assert 1e7 < peak_bytes(**axes) < KIND.cost(grid(**axes), RiskSettings()).bytes


@pytest.mark.parametrize("estimator", ["mdl", "ridge"])
def test_neither_memory_nor_planning_grows_with_the_replicates(estimator):
    axes = {"d": 4, "n": 1500, "m": 50, "estimator": estimator}
    assert peak_bytes(**axes, replicate=list(range(30))) < 1.2 * peak_bytes(**axes, replicate=[0, 1])
    few, many = (KIND.cost(grid(**axes) | {"replicate": range(k)}, RiskSettings()) for k in (10**3, 10**12))
    assert many.bytes == few.bytes and many.seconds == pytest.approx(1e9 * few.seconds, rel=0.05)


def test_a_baseline_that_cannot_fit_is_refused_at_planning(tmp_path):
    with pytest.raises(SweepError, match="memory"):
        mdlsweep.run(
            {
                "studies": {
                    "risk": {"d": 5, "m": 10**6, "n": 10**6, "alpha": 2, "seeds": 1, "estimator": "ridge"}
                },
                "results": tmp_path,
            }
        )
