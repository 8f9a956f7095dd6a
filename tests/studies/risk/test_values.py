"""Each stored number against plain NumPy on what `replay` returns."""

import itertools

import numpy as np
import pytest
from scipy import optimize

import mdlsweep
from mdlsweep.estimators.catalogue import CATALOGUE, TWO_STAGE
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.directions import basis
from mdlsweep.studies.risk.replay import replay
from tests.estimators.plain import (
    approx_weights,
    arc_cosine_kernel,
    grid_axes,
    least_rss,
    monte_carlo_risk,
    relu_features,
)
from tests.studies.risk.batches import INPUTS, cells
from tests.support import sweep

D, M, N, ALPHA, SIGMA = 3, 150, 200, 1.5, 0.4
GRID = {"d": D, "m": M, "n": N, "alpha": ALPHA, "sigma": SIGMA, "seeds": [1], "replicates": [1]}
POINTS = np.random.default_rng(0).normal(size=(200_000, D))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return tmp_path_factory.mktemp("risk")


@pytest.fixture(scope="module")
def cube(results):
    study = GRID | {"target": list(TARGETS), "estimator": list(CATALOGUE)}
    return sweep({"risk": study}, results=results)["risk"].to_dataset().squeeze().load()


def replayed(results, **point):
    data = mdlsweep.replay(results, "risk", **point)
    return (data[name].values for name in ("weights", "x", "y", "v_true", "v_hat"))


def cubic(x, target):
    d = x.shape[1]
    harmonic = (
        np.sqrt((d + 2) * (d + 4) / 24) * (x[:, 0] ** 3 - 3 * x[:, 0] * x[:, 1] ** 2) / np.sum(x**2, axis=1)
    )
    return 0.2 * harmonic * (target == "misspecified")


def code_of(W, estimator):
    """U, K, μ and ε₁."""
    if estimator in ("mdl_exact", "mdl_degree4"):
        values, vectors = np.linalg.eigh(arc_cosine_kernel(W))
        count = {"mdl_exact": 9, "mdl_degree4": 18}[estimator]
        return vectors.T[::-1][:count], vectors.T[::-1][:count], values[::-1][:count], 0.0
    U = basis(W)
    return U, np.linalg.pinv(U).T, approx_weights(len(W)), np.linalg.norm(U @ U.T - np.eye(len(U)), 2)


@pytest.mark.parametrize(("estimator", "target"), list(zip(CATALOGUE, itertools.cycle(TARGETS[::-1]))))
def test_risk_and_kl(cube, results, estimator, target):
    cell = cube.sel(estimator=estimator, target=target)
    W, _, _, v_true, v_hat = replayed(results, estimator=estimator, target=target)
    square = (v_hat - v_true) @ arc_cosine_kernel(W) @ (v_hat - v_true) + 0.04 * (target == "misspecified")
    assert cell.kl == pytest.approx(square / (2 * SIGMA**2), rel=1e-6)
    assert cell.kl_mc_error == 0 and cell.risk <= (1 - 1 / ALPHA) * cell.kl
    outputs = np.vstack(
        [relu_features(W, part) @ np.column_stack((v_hat, v_true)) for part in np.split(POINTS, 400)]
    )
    truth = outputs[:, 1] + cubic(POINTS, target)
    risk, error = monte_carlo_risk(outputs[:, 0] - truth, ALPHA, SIGMA)
    assert abs(cell.risk - risk) < 4 * np.hypot(error, cell.risk_mc_error) < 0.05 * risk
    null, error = monte_carlo_risk(truth, ALPHA, SIGMA)
    assert abs(cell.null_risk - null) < 4 * np.hypot(error, 0.01 * null)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("estimator", ["mdl", "mdl_exact", "mdl_odd", "mdl_degree4"])
def test_chain_and_bounds(cube, results, estimator, target):
    cell = cube.sel(estimator=estimator, target=target)
    W, x, y, v_true, v_hat = replayed(results, estimator=estimator, target=target)
    J, X, (U, K, mu, epsilon1) = arc_cosine_kernel(W), relu_features(W, x), code_of(W, estimator)
    axes = grid_axes(mu, np.sqrt(1 + epsilon1), N, ALPHA, SIGMA, odd=estimator == "mdl_odd")
    length, outside = np.log([len(axis) for axis in axes]).sum(), 0.04 * (target == "misspecified")

    def kl(v):
        return ((v - v_true) @ J @ (v - v_true) + outside) / (2 * SIGMA**2)

    def nearest(theta):
        return (
            np.array([axis[np.abs(axis - t - 1e-11).argmin()] for axis, t in zip(axes, theta, strict=True)])
            @ K
        )

    np.testing.assert_allclose(nearest(U @ v_hat), v_hat, atol=1e-6)
    excess = np.sum((y - X @ v_hat) ** 2) - np.sum((y - X @ v_true - cubic(x, target)) ** 2)
    redundancy = (excess / (2 * SIGMA**2) + ALPHA * length) / N
    c, spare = (1 + epsilon1) * np.sqrt(mu / ALPHA) / SIGMA, 1 + (estimator == "mdl_odd")
    code = ALPHA / N * np.sum((np.log(N) + 1) / 2 + np.log(c) + spare / (c * np.sqrt(N)))
    tail = 2 * (1 + epsilon1) * (np.trace(J) / (1 - epsilon1) - mu.sum()) / SIGMA**2
    P = np.eye(M) - U.T @ K
    stretch = np.linalg.norm(K @ J @ K.T / np.sqrt(np.outer(mu, mu)), 2)
    root = np.sqrt(stretch * len(mu) * ALPHA * SIGMA**2 / N) + np.sqrt(np.linalg.norm(P @ J @ P))
    expected = {
        "code_length": length,
        "even_axes": sum(len(axis) % 2 == 0 for axis in axes),
        "redundancy": redundancy,
        "discrepancy": N * (redundancy - float(cell.risk)),
        "resolvability": kl(nearest(U @ v_true)) + ALPHA * length / N,
        "kl_dropped": kl(np.linalg.solve(K @ J @ K.T, K @ J @ v_true) @ K),
        "bound_code": code,
        "bound_tail": tail,
        "bound_misspecification": outside / (2 * SIGMA**2),
        "bound": code + tail + outside / (2 * SIGMA**2),
        "bound_sharp": ALPHA * length / N + (root**2 + outside) / (2 * SIGMA**2),
        "epsilon1": code_of(W, "mdl")[3],
        "optimality_gap": 0,
    }
    assert {name: float(cell[name]) for name in expected} == pytest.approx(expected, rel=2e-5, abs=1e-12)


def test_baselines_have_no_code_and_no_bound(cube):
    baselines = cube.drop_sel(estimator=list(TWO_STAGE))
    for name in (
        "redundancy",
        "code_length",
        "resolvability",
        "bound",
        "bound_sharp",
        "optimality_gap",
        "coverage",
    ):
        assert baselines[name].isnull().all(), name
    assert baselines.kl_dropped.notnull().any("target").values.tolist() == [False, True, False, False]


def test_least_squares_fits_the_projected_features(cube, results):
    W, x, y, _, v_hat = replayed(results, estimator="least_squares", target="misspecified")
    U = basis(W)
    np.testing.assert_allclose(v_hat, np.linalg.lstsq(relu_features(W, x) @ U.T, y)[0] @ U, atol=1e-6)


@pytest.mark.parametrize("estimator", TWO_STAGE)
def test_fit_mdl_on_a_cells_data_gives_its_estimate(cube, results, estimator):
    W, x, y, _, v_hat = replayed(results, estimator=estimator, target="sphere")
    fit = mdlsweep.fit_mdl(W, x, y, alpha=ALPHA, sigma=SIGMA, estimator=estimator)
    np.testing.assert_allclose(fit.v, v_hat, atol=1e-10)


def test_worst_null_risk_is_nearly_attained(cube, results):
    W, *_ = replayed(results, estimator="mdl", target="sphere")
    values, vectors = np.linalg.eigh(arc_cosine_kernel(W))
    outputs = np.concatenate([relu_features(W, part) @ vectors[:, -1] for part in np.split(POINTS, 400)])
    risk, error = monte_carlo_risk(outputs, ALPHA, SIGMA)
    assert 0.96 * cube.worst_null_risk < risk < cube.worst_null_risk + 4 * error
    top = optimize.brentq(
        lambda mu: mdlsweep.theory.worst_null_risk(ALPHA, SIGMA, mu, D) - cube.worst_null_risk, 0, 9
    )
    assert top == pytest.approx(values[-1], rel=1e-5)


def test_estimate_is_the_minimiser_over_the_whole_grid():
    for n, seed in itertools.product([1, 3, 40, 150], range(5)):
        (cell,) = cells(d=2, m=30, n=n, alpha=1.2, sigma=0.7, seed=seed)
        data = replay(cell, INPUTS)
        W, y = data.weights.values, data.y.values
        X, (_, K, mu, epsilon1) = relu_features(W, data.x.values), code_of(W, "mdl")
        axes = grid_axes(mu, np.sqrt(1 + epsilon1), n, 1.2, 0.7)
        assert np.sum((y - X @ data.v_hat.values) ** 2) == pytest.approx(least_rss(axes, X @ K.T, y))


@pytest.mark.parametrize(("sigma", "n"), [(0.01, 300_000), (1e-7, 3000)])
def test_discrepancy_equals_float64_at_little_noise(tmp_path, sigma, n):
    study = {"d": 4, "m": 40, "n": n, "alpha": 2, "sigma": sigma, "seeds": 1}
    cell = sweep({"risk": study}, results=tmp_path)["risk"].to_dataset().squeeze()
    W, x, y, v_true, v_hat = replayed(tmp_path)
    X = relu_features(W, x)
    ratio = np.sum((y - X @ v_hat) ** 2 - (y - X @ v_true) ** 2) / (2 * sigma**2)
    assert float(cell.discrepancy) == pytest.approx(
        float(ratio + 2 * cell.code_length - n * cell.risk), abs=1e-4
    )
