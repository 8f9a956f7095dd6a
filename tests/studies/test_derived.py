"""What assembly derives, from stored values that are chosen to tell each variable from its neighbours.

In real cubes most coverages are 1 and most bounds on a probability are 0, whichever formula made them.
"""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

from mdlsweep.studies.deep import assemble as deep
from mdlsweep.studies.gram import assemble as gram
from mdlsweep.studies.penalty import assemble as penalty
from mdlsweep.studies.regression.assemble import with_bounds
from mdlsweep.studies.regression.variables import SCALARS
from mdlsweep.sweep.protocol import Settings
from tests.support import sweep


def by_seed(coords, **values):
    """Stored values on one grid point. Each is a list over the seeds, or one number for all of them."""
    columns = np.broadcast_arrays(*(np.atleast_1d(np.asarray(value, float)) for value in values.values()))
    stored = xr.Dataset({name: ("seed", column) for name, column in zip(values, columns, strict=True)})
    return stored.expand_dims({name: [value] for name, value in coords.items()})


def gram_cube(m, trace):
    small = dict.fromkeys(("max_deviation", "spectral_deviation", "lemma1_deviation"), 0.01)
    stored = by_seed({"d": 5, "m": m}, trace=trace, **small).assign_coords(delta=[0.1], epsilon=[0.21])
    return gram.derive(stored, Settings()).squeeze()


def test_each_lemma_has_its_own_bound():
    m = 10**10
    cube = gram_cube(m, 2.5)
    # At d = 5, D is 20 and has 210 pairs, Lemma 1 has 231 pairs, and the constants are 2 and 4.005.
    failure = {
        "lemma1_bound": 2 * 231 / (0.1**2 * m),
        "lemma2_bound": 4.005 * 210 / (0.1**2 * m),
        "lemma3_bound": 4.005 * 210**3 / (0.21**2 * m),
        "assumption1_bound_sharp": (1.4 * 20**2 - 20) / (0.21**2 * m),
    }
    assert {name: 1 - cube[name].item() for name in failure} == pytest.approx(failure, rel=2e-4)


def test_lemma_3_limits_the_trace_from_above_to_epsilon_over_the_pairs():
    cube = gram_cube(1000, 2.5 * (1 + 0.21 / 210 * np.array([-50, 0.99, 1.01, 1.3])))
    assert (cube.lemma3_probability, cube.assumption1_probability) == (0.5, 1)


@pytest.mark.parametrize(
    ("misspecification", "bounded"), [(0, [True, True, True, False]), (0.04, [True, False, False, False])]
)
def test_only_theorem_5_excludes_the_boundary_of_the_ball(misspecification, bounded):
    target = {"target_norm": [0.999, 1, 1 + 1e-15, 1.001], "misspecification": misspecification}
    stored = by_seed(
        {"n": 10, "alpha": 2.0, "sigma": 1.0, "replicate": 0}, **dict.fromkeys(SCALARS, 0.5) | target
    )
    cube = with_bounds(stored.assign_coords(delta=[0.1])).squeeze()
    assert cube.bound.notnull().values.tolist() == cube.bound_sharp.notnull().values.tolist() == bounded


def test_the_top_eigenvector_attains_a_linear_designs_worst_null_risk(tmp_path):
    # Where the top feature is ±2 in every row, the risk is λ·kl, the most that any law can give.
    np.save(tmp_path / "signs.npy", [[2.0, 1.0], [2.0, -1.0], [-2.0, 1.0], [-2.0, -1.0]])
    designs = {
        "normal": {"eigenvalues": [4, 1], "signal_rank": 1},
        "signs": {"table": str(tmp_path / "signs.npy"), "standardize": False, "signal_rank": 1},
    }
    study = {"design": designs, "directions": 1, "n": 5, "alpha": 4, "sigma": 0.5, "seeds": 1}
    cube = sweep({"linear": study})["linear"].to_dataset().squeeze()
    np.testing.assert_allclose(cube.worst_null_risk, [2 * np.log(4), 0.75 * 8])
    np.testing.assert_allclose(cube.null_risk, cube.worst_null_risk)


def test_each_of_a_penaltys_coverages_counts_its_own_event():
    n, sigma, delta, ramp = 10, 0.5, 0.1, np.arange(100.0)
    stored = by_seed(
        {"n": n, "sigma": sigma},
        loss=ramp / 10,
        likelihood_ratio=-1,
        penalty_value=8,
        rss=6,
        loss_overfit=ramp / 5,
        likelihood_ratio_overfit=-4,
        penalty_value_overfit=70,
        least_discrepancy=-ramp,
        duality_gap=1,
    )
    cube = penalty.derive(stored.assign_coords(delta=[delta]), Settings()).squeeze()
    price = np.log(1 / delta)
    observable = (6 / (2 * sigma**2) - stats.chi2.ppf(delta / 2, n) / 2 + 8 + 2 * np.log(2 / delta)) / n
    overfit = (-4 + 70 + 2 * price) / n
    expected = {
        "coverage": np.mean(ramp / 10 <= (-1 + 8 + 2 * price) / n),
        "coverage_observable": np.mean(ramp / 10 <= observable),
        "coverage_overfit": np.mean(ramp / 5 <= overfit),
        "coverage_uniform": np.mean(ramp + 1 <= 2 * price),
        "coverage_printed": np.mean(ramp + 1 <= price),
    }
    assert len(set(expected.values())) == len(expected)
    assert {name: cube[name].item() for name in expected} == pytest.approx(expected)
    np.testing.assert_allclose(cube.bound_overfit, overfit)


def test_each_of_a_deep_networks_shares_counts_its_own_event():
    ramp = np.arange(100.0) / 10
    stored = by_seed(
        {"d": 2, "depth": 1, "n": 10, "sigma": 1.0},
        loss=ramp,
        null_loss=2 * ramp,
        path_norm=1,
        likelihood_ratio=-1,
        rss=40,
    )
    cube = deep.derive(stored.assign_coords(delta=[0.1]), Settings()).squeeze()
    expected = {
        "coverage": np.mean(ramp <= cube.bound.values),
        "coverage_observable": np.mean(ramp <= cube.bound_observable.values),
        "informative": np.mean(cube.bound.values <= 2 * ramp),
    }
    assert len(set(expected.values())) == len(expected)
    assert {name: cube[name].item() for name in expected} == pytest.approx(expected)
