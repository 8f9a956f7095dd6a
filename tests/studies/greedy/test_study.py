import numpy as np
import pytest
import xarray as xr
from scipy import optimize
from sklearn.linear_model import orthogonal_mp

import mdlsweep
from mdlsweep.errors import SweepError
from tests.support import sweep

NOISE, N, ATOMS = 0.02, 120, 300
SETTINGS = {"atoms": ATOMS, "noise": NOISE, "test_points": 200}
EVERY = {"target": ["sparse", "dense", "outside"], "method": ["relaxed", "stepwise", "omp"]}
GRID = {"d": 3, "n": N, "terms": {"from": 1, "to": 12, "step": 1}, "seeds": [1]}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("greedy")
    return folder, sweep({"greedy": SETTINGS | EVERY}, GRID, folder)["greedy"].to_dataset().squeeze()


def atoms_at(x, atoms):
    return np.maximum(x.values @ atoms.values[:, :-1].T + atoms.values[:, -1], 0)


def function(data, name, x):
    return atoms_at(x, data[f"{name}_atoms"]) @ data[f"{name}_weights"].values


def test_matching_pursuit_and_its_constants_follow_from_scikit_learn(results):
    folder, cube = results
    cube = cube.sel({"target": "dense", "method": "omp"})
    data = mdlsweep.replay(folder, "greedy", target="dense", method="omp", terms=12)
    train, test = atoms_at(data.x, data.dictionary), atoms_at(data.x_test, data.dictionary)
    norms = np.linalg.norm(train, axis=0)
    train, test = (values[:, norms > 0] / norms[norms > 0] for values in (train, test))

    def path(y):
        weights = np.column_stack(
            [0 * train[0], orthogonal_mp(train, y, n_nonzero_coefs=12, return_path=True)]
        )
        errors = np.clip(test @ weights, -1, 1).T - function(data, "target", data.x_test)
        return np.mean((y - (train @ weights).T) ** 2, axis=1), np.mean(errors**2, axis=1)

    (error, test_error), (training_error, risk) = path(data.f_true.values), path(data.y.values)
    expected = {"error": error, "test_error": test_error, "training_error": training_error, "test_risk": risk}
    for name, values in expected.items():
        np.testing.assert_allclose(cube[name], values[1:], rtol=1e-7)
    k, last = np.arange(13), cube.sel(terms=12)
    selected = np.argmin(N * training_error / (2 * NOISE**2) + k * (np.log(ATOMS) + np.log(N) / 2))
    assert 0 < last.selected_terms == selected < 12
    # With its implied constant, each inequality is an equality.
    first = np.min(test_error[1:] + k[1:] * 4 / N * last.constant_terms.item() ** 2 * np.log(N))
    second = 4 * last.constant_variation.item() * np.sqrt(np.log(3) / N)
    assert [first, second] == pytest.approx([risk[selected]] * 2)
    assert cube.null_risk == pytest.approx(risk[0])


@pytest.mark.parametrize(("target", "method"), [("sparse", "relaxed"), ("outside", "stepwise")])
def test_bounds_follow_from_the_replayed_functions(results, target, method):
    folder, cube = results
    cell = cube.sel({"target": target, "method": method, "terms": 5})
    data = mdlsweep.replay(folder, "greedy", target=target, method=method, terms=5)
    assert np.abs(data.target_weights).sum() == pytest.approx(1)
    np.testing.assert_allclose(np.abs(data.dictionary).sum("parameter"), 1)
    f = function(data, "target", data.x)
    assert cell.error == pytest.approx(np.mean((f - function(data, "fit", data.x)) ** 2))
    assert cell.training_error == pytest.approx(
        np.mean((data.y.values - function(data, "noisy_fit", data.x)) ** 2)
    )

    dictionary, own = atoms_at(data.x, data.dictionary), atoms_at(data.x, data.target_atoms)
    unit = dictionary / np.maximum(np.sqrt(np.mean(dictionary**2, axis=0)), 1e-300)
    products = own.T @ unit / N
    weights = data.target_weights.values * products.max(axis=1)
    g, variation = unit[:, products.argmax(axis=1)] @ weights, np.abs(weights).sum()
    best = optimize.minimize_scalar(lambda t: np.mean((f - t * g) ** 2) + 4 * (t * variation) ** 2 / 8)
    assert cell.bound_comparison == pytest.approx(best.fun)
    assert cell.bound_variation == pytest.approx(
        variation**2 / 5 if target == "sparse" else np.nan, nan_ok=True
    )
    assert np.allclose(f, g) == (target == "sparse")


def test_bounds_hold_in_every_run_however_awkward():
    grid = {"d": 2, "n": [1, 2, 20], "terms": [1, 2, 3, 10, 40], "seeds": 2}
    cube = sweep({"greedy": SETTINGS | EVERY}, grid)["greedy"].to_dataset()
    assert (cube.status == 1).all()
    assert (cube.error <= cube.bound_comparison + 1e-15).all()
    assert (cube.error <= cube.bound_variation).drop_sel(target="outside").all()
    assert (cube.error.diff("terms") < 1e-15).all()
    assert cube.training_error.sel({"terms": 40, "method": ["stepwise", "omp"]}).max() < 1e-20
    assert (cube.constant_terms.isnull() == (cube.n == 1)).all()


@pytest.mark.parametrize("method", EVERY["method"])
def test_a_cell_does_not_depend_on_its_batch(results, method):
    point = {"target": "outside", "method": method, "terms": 7}
    alone = sweep({"greedy": SETTINGS | point}, GRID)["greedy"].to_dataset().squeeze()
    xr.testing.assert_equal(alone, results[1].sel(point))


def test_a_dictionary_too_small_for_the_targets_is_refused():
    with pytest.raises(SweepError, match="at least 256"):
        sweep({"greedy": {"atoms": 100}}, GRID)
