import itertools
import tracemalloc

import numpy as np
import pytest
import xarray as xr

import mdlsweep
from mdlsweep.errors import SweepError
from mdlsweep.statuses import reasons
from mdlsweep.studies.features.model import Draws, FeaturesModel
from tests.support import sweep

ALPHA, SIGMA, N = 2, 0.3, 40
GRID = {
    "d": 2,
    "m": 300,
    "population": 400,
    "directions": 3,
    "n": N,
    "alpha": ALPHA,
    "sigma": SIGMA,
    "seeds": 1,
}
TANH = GRID | {"activation": "tanh", "bias": 0.5, "inputs": "student"}

PLUGIN = """
import numpy as np
import mdlsweep

def activation_mine(z):
    return np.tanh(z)

def activation_short(z):
    return z[0]

def activation_root(z):
    return np.where(z > 0, z, np.nan)

def code_papers(network, n, alpha, sigma):
    assert (network.d, network.m) == (2, 300)
    step = 2 * sigma * np.sqrt(alpha / (n * network.mu))
    return mdlsweep.Code(-network.U, step, np.ceil(2 / step))

def estimator_shrunk(data):
    X = data.features
    return X.T @ np.linalg.solve(X @ X.T + np.eye(len(X)), data.y)

def target_first(weights, rng):
    return np.eye(weights.shape[1])[0]
"""


def cube_of(study, results=None):
    return sweep({"features": study}, results=results)["features"].to_dataset()


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    return {"plugins": str(tmp_path / "mine.py")}


def tanh_features(data, x):
    d, m = data.weights.shape
    return np.sqrt(d / m) * np.tanh(x.values @ data.weights.values * np.sqrt(m / d) + data.biases.values)


def renyi(delta):
    return -ALPHA * np.log(np.mean(np.exp(-(ALPHA - 1) / (2 * ALPHA**2 * SIGMA**2) * delta**2)))


def test_a_cell_is_that_of_a_dense_eigensolver_and_a_search_of_every_point(tmp_path):
    cell = cube_of(TANH, tmp_path).squeeze()
    data = mdlsweep.replay(tmp_path, "features")
    X, sample, v = tanh_features(data, data.population_x), tanh_features(data, data.x), data.v_true.values
    np.testing.assert_array_equal(v, mdlsweep.Network(2, 300, 0).target("principal"))
    np.testing.assert_allclose(data.f_true, sample @ v, atol=1e-12)
    assert np.isin(data.x, data.population_x).all()

    mu, vectors = np.linalg.eigh(X.T @ X / len(X))
    U, step = vectors[:, -3:].T, 2 * SIGMA * np.sqrt(ALPHA / (N * mu[-3:]))
    axes = [s * (np.arange(q) - (q - 1) / 2) for s, q in zip(step, np.ceil(2 / step), strict=True)]
    points = np.array(list(itertools.product(*axes))) @ U
    rss = np.sum((data.y.values - points @ sample.T) ** 2, axis=1)
    best, length = points[rss.argmin()], np.log(len(points))
    np.testing.assert_allclose(data.v_hat, best, atol=1e-8)
    excess = (rss.min() - np.sum((data.y.values - sample @ v) ** 2)) / (2 * SIGMA**2)
    expected = {
        "risk": renyi(X @ (best - v)),
        "null_risk": renyi(X @ v),
        "kl": np.mean((X @ (best - v)) ** 2) / (2 * SIGMA**2),
        "kl_dropped": np.mean((X @ (v - U @ v @ U)) ** 2) / (2 * SIGMA**2),
        "redundancy": (excess + ALPHA * length) / N,
        "trace": mu.sum(),
        "beta": mu[:-3].sum() / mu.sum(),
        "worst_null_risk": mu[-1] / (4 * SIGMA**2),
    }
    assert {name: cell[name].item() for name in expected} == pytest.approx(expected, rel=1e-7)
    sharp = ALPHA * length / N + (np.sqrt(3 * ALPHA / N) + np.sqrt(mu[-4]) / SIGMA) ** 2 / 2
    assert sharp * (1 - 1e-12) <= cell.bound_sharp <= 1.01 * sharp

    np.save(tmp_path / "X.npy", X)
    design = {"X": {"table": str(tmp_path / "X.npy"), "standardize": False}}
    table = sweep({"linear": {"design": design}}, {key: GRID[key] for key in list(GRID)[3:]})["linear"]
    assert cell.bound == pytest.approx(table.bound.item())
    assert set(table.data_vars) - set(cell.data_vars) == {"rows_dropped"}


def test_relu_approaches_the_exact_code_of_risk_as_the_population_grows():
    grid = {
        "d": 2,
        "m": 24,
        "n": 200,
        "alpha": 2,
        "sigma": 0.2,
        "target": "sphere",
        "seeds": 4,
        "replicates": 250,
    }
    features = {"directions": 5, "population": [256, 65536], "replicates": 1}
    studies = {"features": features, "risk": {"estimator": "mdl_exact"}}
    tree = sweep(
        studies | {"large": features | {"kind": "features", "population": 8192, "replicates": 250}}, grid
    )
    ours, large, exact = (
        tree[name].to_dataset().squeeze(drop=True) for name in ("features", "large", "risk")
    )
    for name in ("null_risk", "kl_dropped", "bound"):
        errors = abs(ours[name] / exact[name] - 1).mean("seed").values
        assert errors[1] < min(0.03, errors[0] / 5), name
    difference = large.risk - exact.risk
    error = difference.std() / np.sqrt(difference.size)
    assert abs(difference.mean()) < 3 * error < 0.1 * exact.risk.mean()


def test_users_functions_come_in_by_the_same_doors(tmp_path, plugin):
    labels = {
        "activation": ["tanh", "mine"],
        "target": ["sphere", "first"],
        "estimator": ["mdl", "papers", "shrunk"],
    }
    cube = cube_of(TANH | plugin | labels, tmp_path / "results").squeeze()
    assert (cube.status == 1).all()
    np.testing.assert_allclose(cube.risk.sel(activation="mine"), cube.risk.sel(activation="tanh"), rtol=1e-8)
    for name in ("risk", "redundancy", "resolvability", "kl_dropped"):
        np.testing.assert_allclose(
            cube[name].sel(estimator="papers"), cube[name].sel(estimator="mdl"), rtol=1e-7
        )
    point = {"activation": "tanh", "target": "first", "estimator": "shrunk"}
    data = mdlsweep.replay(tmp_path / "results", "features", **point)
    X, sample = tanh_features(data, data.population_x), tanh_features(data, data.x)
    v = np.linalg.solve(sample.T @ sample + np.eye(300), sample.T @ data.y.values)
    assert cube.risk.sel(point) == pytest.approx(renyi(X @ v - X[:, 0]))


def test_a_mistaken_activation_is_named(plugin):
    cube = cube_of(GRID | plugin | {"activation": ["short", "root", "relu"]}).squeeze()
    found = dict(zip(cube.activation.values, reasons(cube).values, strict=True))
    assert "activation_short must return a real number for each entry" in found["short"]
    assert "activation_root returned values that are not finite" in found["root"]
    assert cube.status.sel(activation="relu") == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"activation": "tahn"}, "did you mean 'tanh'"),
        ({"bias": -1}, "at least 0"),
        ({"inputs": "normal"}, "unknown"),
        ({"estimator": "ridge"}, "network only"),
    ],
)
def test_a_bad_study_is_refused(change, message):
    with pytest.raises(SweepError, match=message):
        cube_of(GRID | change)


def test_awkward_cells_are_ordinary_or_undefined():
    axes = {"m": [1, 6, "inf"], "population": [2, 50], "directions": [1, 3], "n": [1, 9]}
    labels = {"target": ["sphere", "misspecified"], "estimator": ["mdl", "mdl_gaussian", "least_squares"]}
    cube = cube_of(GRID | axes | labels | {"activation": "softplus"})
    absent = np.isinf(cube.m) | (cube.directions > np.minimum(cube.m, cube.population))
    absent = absent | ((cube.m < 5) & (cube.target == "misspecified"))
    assert (cube.status == 1 + absent).all()
    assert (np.isfinite(cube.risk) != absent).all()
    assert cube.bound.sel(target="misspecified").isnull().all()


def test_a_cell_does_not_depend_on_its_batch():
    wider = {"directions": [1, 3, 40], "n": [7, N, 1500], "target": ["principal", "tail"], "replicates": 2}
    alone, cube = cube_of(TANH).drop_vars("reason"), cube_of(TANH | wider).drop_vars("reason")
    names = [name for name in alone.data_vars if not name.startswith("coverage")]
    xr.testing.assert_equal(cube[names].sel({dim: alone[dim] for dim in alone[names].dims}), alone[names])


def test_memory_grows_with_the_width_far_more_slowly_than_the_features():
    def peak(m):
        tracemalloc.start()
        model = FeaturesModel(Draws(2, m, "relu", 0, "gaussian", 1024, 0, {}), 3, N)
        assert all(np.isfinite(value()) for value in model.constants("principal").values())
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(20)
    assert peak(10_000) - peak(1000) < 0.03 * 8 * 1024 * 9000
