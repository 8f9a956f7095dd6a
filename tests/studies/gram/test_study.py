import numpy as np
import pytest
import xarray as xr
from scipy.stats import binomtest

import mdlsweep
from mdlsweep import theory
from mdlsweep.errors import SweepError
from mdlsweep.models.relu.hidden_layer import weights
from mdlsweep.studies.gram.assemble import derive
from mdlsweep.studies.gram.compute import deviations
from mdlsweep.studies.gram.replay import replay
from mdlsweep.studies.gram.spec import KIND
from mdlsweep.sweep.protocol import Settings
from tests.models import paper
from tests.support import sweep

GRID = {"d": [2, 5], "m": [3, 1001, 100_000], "seeds": 30, "delta": [0.02, 0.1], "epsilon": [0.05, 0.35]}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return tmp_path_factory.mktemp("gram")


@pytest.fixture(scope="module")
def cube(results):
    return sweep({"gram": GRID}, results=results)["gram"].to_dataset()


def lemma1_holds(W, delta):
    d = len(W)
    v0, rows, gammas, pairs = paper.unrefined(W)
    xi = 3 / (d + 2)
    first = [v0, *rows, *pairs]
    return (
        all(abs(v @ v - 1) <= delta for v in [v0, *rows])
        and all(abs(v @ v - 1) <= delta + xi for v in pairs + gammas)
        and all(abs(v @ w) <= delta for v in first for w in first + gammas if v is not w)
        and all(
            abs(v @ w + 1 / (d - 1)) <= delta + xi / (d - 1) for v in gammas for w in gammas if v is not w
        )
    )


@pytest.mark.parametrize(("d", "m"), [(2, 3), (5, 3), (5, 1001), (2, 100_000)])
def test_cells_follow_from_their_replayed_weights(cube, results, d, m):
    W = mdlsweep.replay(results, "gram", d=d, m=m, seed=4)["weights"]
    assert W.dims == ("input", "unit")
    U, cell = paper.refined(W.values), cube.sel(d=d, m=m, seed=4)
    E, trace = U @ U.T - np.eye(len(U)), np.sum(W.values**2) / 2
    expected = {
        "max_deviation": np.abs(E).max(),
        "spectral_deviation": np.linalg.norm(E, 2),
        "frobenius_deviation": np.linalg.norm(E),
        "trace": trace,
        "beta": 1 - theory.approx_eigenvalues(d).sum() / trace,
    }
    assert {name: cell[name].item() for name in expected} == pytest.approx(expected, rel=2e-6, abs=2e-8)


@pytest.mark.parametrize(("d", "m"), [(2, 2), (2, 50), (3, 4), (5, 10), (5, 300), (8, 5)])
def test_lemma1_deviation_is_the_least_delta_of_its_event(d, m):
    for seed in range(12):
        W = weights(d, m, seed)
        U = paper.refined(W)
        least = deviations(d, U @ U.T)["lemma1_deviation"]
        assert lemma1_holds(W, least + 1e-9)
        assert not lemma1_holds(W, least - 1e-9)


def test_probabilities_count_each_event(cube):
    pairs = cube.d * (cube.d + 1) * (cube.d + 2) * (cube.d + 3) / 8
    assumption1 = cube.spectral_deviation <= cube.epsilon
    small_trace = cube["trace"] <= cube.d / 2 * (1 + cube.epsilon / pairs)
    events = {
        "lemma1": cube.lemma1_deviation <= cube.delta,
        "lemma2": cube.max_deviation <= cube.delta,
        "lemma3": assumption1 & small_trace & (cube.beta <= 0.023 + cube.epsilon / pairs),
        "assumption1": assumption1,
    }
    for name, event in events.items():
        xr.testing.assert_allclose(cube[f"{name}_probability"], event.mean("seed").transpose("d", "m", ...))
    assert (cube.lemma3_probability < cube.assumption1_probability).any()
    cell = cube.sel(d=5, m=1001, epsilon=0.35)
    interval = binomtest(round(30 * cell.assumption1_probability.item()), 30).proportion_ci()
    assert 0 < interval.low < interval.high < 1
    assert (cell.assumption1_probability_low, cell.assumption1_probability_high) == pytest.approx(interval)


def test_bounds_stand_below_the_probabilities(cube):
    assert (cube.status == 1).all()
    for event, bound in [("lemma1", "bound"), ("lemma2", "bound"), ("assumption1", "bound_sharp")]:
        assert cube[f"{event}_{bound}"].max() > 0.1
        assert not (cube[f"{event}_{bound}"] > cube[f"{event}_probability_high"]).any()
    assert cube.lemma3_bound.sel(d=2).isnull().all()
    assert cube.lemma2_bound.sel(d=5, m=100_000, delta=0.1) == theory.lemma2_bound(5, 100_000, 0.1)


def test_only_finished_seeds_count(cube):
    stored = cube[list(KIND.scalars)].where((cube.seed < 7) & (cube.m > 3))
    derived = derive(stored.assign_coords(delta=cube.delta, epsilon=cube.epsilon), Settings())
    assert derived.seeds_used.sel(d=5).values.tolist() == [0, 7, 7]
    assert derived.lemma2_probability.sel(d=5, m=100_000, delta=0.1) == 1
    for suffix in ("", "_low", "_high"):
        assert derived[f"lemma2_probability{suffix}"].sel(m=3).isnull().all()


def test_a_cell_does_not_depend_on_the_grid(cube):
    alone = sweep({"gram": {"d": 5, "m": [777, 100_000], "seeds": [9]}})["gram"]
    for name in KIND.scalars:
        assert alone[name].sel(m=100_000).item() == cube[name].sel(d=5, m=100_000, seed=9).item()


def test_memory_is_flat_in_m_and_a_replay_that_cannot_fit_is_refused():
    small, large = (KIND.cost({"d": [5], "m": [m]}, Settings()) for m in (10**4, 10**12))
    assert small.bytes == large.bytes
    with pytest.raises(SweepError, match="GB"):
        replay({"d": 5, "m": 10**12, "seed": 0}, {})


def test_at_infinite_width_every_event_holds(cube):
    found = sweep({"gram": GRID | {"d": 5, "m": [1001, "inf"]}})["gram"].to_dataset()
    assert np.array_equal(found.max_deviation.sel(d=5, m=1001), cube.max_deviation.sel(d=5, m=1001))
    limit = found.sel(m=np.inf)
    assert (limit.spectral_deviation == 0).all()
    assert (limit["trace"] == 2.5).all()
    assert (limit.lemma1_deviation < 1e-15).all()
    for name in ("lemma1", "lemma2", "lemma3"):
        assert (limit[f"{name}_probability"] == 1).all()
        assert (limit[f"{name}_bound"] == 1).all()
    with pytest.raises(SweepError, match="no weights"):
        replay({"d": 5, "m": np.inf, "seed": 0}, {})


def test_probabilities_follow_a_relative_width(cube):
    found = sweep({"gram": GRID | {"m": {"per_D": [50.05]}}})["gram"].to_dataset().sel(d=5).squeeze()
    for name in ("lemma3_probability", "assumption1_probability", "lemma2_bound"):
        assert np.array_equal(found[name], cube[name].sel(d=5, m=1001))
