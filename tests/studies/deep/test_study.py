import itertools

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import mdlsweep
from tests.support import sweep

SIGMA, N = 0.2, 40
STUDY = {"deep": {"width": 6, "depth": [1, 3], "epochs": 60, "test_points": 20_000, "delta": 0.1}}
GRID = {"d": 2, "n": N, "sigma": SIGMA, "seeds": 2}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deep")
    return folder, sweep(STUDY, GRID, folder)["deep"].to_dataset().squeeze()


def sum_over_paths(weights, biases):
    total = 0
    for first in range(len(weights)):
        later = weights[first + 1 :]
        sources = [*weights[0], biases[0]] if first == 0 else [biases[first]]
        for source, path in itertools.product(sources, np.ndindex(*map(len, biases[first:]))):
            total += abs(
                source[path[0]] * np.prod([w[i, j] for w, i, j in zip(later, path, path[1:], strict=False)])
            )
    return total


@pytest.mark.parametrize("depth", [1, 3])
def test_values_follow_from_the_replayed_network(results, depth):
    folder, cube = results
    cell, data = cube.sel(depth=depth, seed=1), mdlsweep.replay(folder, "deep", depth=depth, seed=1)
    weights, biases = (
        [data[f"{kind}_{i + 1}"].values for i in range(depth + 1)] for kind in ("weights", "biases")
    )

    def error(x):
        h = x
        for w, b in zip(weights, biases, strict=True):
            out = h @ w + b
            h = np.maximum(out, 0)
        return out[:, 0] - np.abs(x) @ [1, -1]

    y, f, V = data.y.values, data.f_true.values, sum_over_paths(weights, biases)
    fit = f + error(data.x.values)
    ratio = np.sum(stats.norm.logpdf(y, f, SIGMA) - stats.norm.logpdf(y, fit, SIGMA))

    def bound(ratio, delta):
        width = np.sqrt(2 * np.log(2 ** (depth + 2) * 3 / delta)) + np.sqrt(2 * np.log(1 / delta))
        return ratio / N + V * width / (SIGMA * np.sqrt(N)) + 2 * np.log(1 / delta) / N

    expected = {
        "path_norm": V,
        "loss": np.mean((fit - f) ** 2) / (4 * SIGMA**2),
        "null_loss": np.mean(f**2) / (4 * SIGMA**2),
        "likelihood_ratio": ratio,
        "bound": bound(ratio, 0.1),
        "bound_observable": bound(
            np.sum((y - fit) ** 2) / (2 * SIGMA**2) - stats.chi2.ppf(0.05, N) / 2, 0.05
        ),
    }
    assert {name: cell[name].item() for name in expected} == pytest.approx(expected)
    losses = error(np.random.default_rng(0).uniform(-1, 1, (100_000, 2))) ** 2 / (4 * SIGMA**2)
    assert cell.test_loss == pytest.approx(
        losses.mean(), abs=3 * np.hypot(cell.test_loss_mc_error.item(), stats.sem(losses))
    )


def test_networks_over_fit_and_the_bound_is_then_vacuous():
    cube = sweep({"deep": {"width": 24, "epochs": 150}}, GRID)["deep"]
    assert (cube.likelihood_ratio < -N / 4).all()  # it has fitted half of the noise, or more
    assert (cube.coverage == 1).all()
    assert (cube.informative == 0).all()


def test_the_bound_says_something_of_a_small_network_on_much_data():
    grid = GRID | {"n": 5000, "sigma": 0.01, "seeds": 1}
    cube = sweep({"deep": {"width": 16, "depth": 1, "epochs": 60}}, grid)["deep"]
    assert (cube.informative == 1).all()


def test_a_cell_does_not_depend_on_its_batch(results):
    alone = sweep({"deep": STUDY["deep"] | {"depth": 3}}, GRID)["deep"].to_dataset().squeeze()
    xr.testing.assert_equal(alone, results[1].sel(depth=3))


def test_awkward_cells_are_ordinary():
    grid = {"d": 2, "n": 1, "sigma": [0.01, 100], "seeds": 1}
    cube = sweep({"deep": {"width": [1, 4], "depth": 4}}, grid)["deep"]
    assert np.isfinite(cube.bound_observable).all()
