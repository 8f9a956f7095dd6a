import itertools

import numpy as np
import pytest
import xarray as xr
from scipy import integrate, optimize, stats
from scipy.special import logsumexp

import mdlsweep
from tests.support import sweep

SIGMA, TAU, M = 0.3, 0.7, 150
# The sizes lie on both sides of a block's end, and of the change from factors to a covariance matrix.
GRID = {"d": 3, "m": M, "n": [1, 63, 64, 200, 201], "sigma": SIGMA, "tau": TAU, "seeds": [2]}
STUDY = {"bayes": {"target": ["principal", "misspecified"], "test_points": 6}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bayes")
    return folder, sweep(STUDY, GRID, folder)["bayes"].to_dataset().squeeze()


def replayed(folder, **point):
    data = mdlsweep.replay(folder, "bayes", **point)
    X, X_test = (np.maximum(x.values @ data.weights.values, 0) for x in (data.x, data.x_test))
    return data, X, X_test


def predictives(X, y, X_new):
    """The predictive means and standard deviations after 0, …, n examples, each by a fit of its own."""
    rows = []
    for k in range(len(y) + 1):
        cross = TAU**2 * X_new @ X[:k].T
        weights = np.linalg.solve(TAU**2 * X[:k] @ X[:k].T + SIGMA**2 * np.eye(k), cross.T).T
        variance = SIGMA**2 + TAU**2 * np.sum(X_new**2, axis=1) - np.sum(weights * cross, axis=1)
        rows.append((weights @ y[:k], np.sqrt(variance)))
    return np.array(rows).transpose(1, 0, 2)


def kl(f, means, scales):
    """KL from N(f, σ²) to the equal mixture of these normals, by numerical integration."""
    y = f + SIGMA * np.linspace(-9, 9, 91)
    truth = stats.norm.logpdf(y, f, SIGMA)
    mixture = logsumexp(stats.norm.logpdf(y[:, None], means, scales), axis=1) - np.log(np.size(means))
    return integrate.trapezoid(np.exp(truth) * (truth - mixture), y)


def test_risks_match_refitting_at_every_step(results):
    folder, cube = results
    data, X, X_test = replayed(folder, n=200, target="misspecified")
    means, scales = predictives(X, data.y.values, X_test)
    f = data.f_test.values
    each = np.log(scales / SIGMA) + (SIGMA**2 + (means - f) ** 2) / (2 * scales**2) - 0.5
    np.testing.assert_allclose(X_test @ data.v_hat.values, means[-1])
    for n in (1, 63, 64, 200):
        cell = cube.sel(n=n, target="misspecified")
        last = [kl(f[i], means[n, i], scales[n, i]) for i in range(6)]
        assert cell.kl == pytest.approx(np.mean(last))
        assert cell.kl_mc_error == pytest.approx(stats.sem(last))
        assert cell.kl_of_mean == pytest.approx(np.mean((means[n] - f) ** 2) / (2 * SIGMA**2))
        assert cell.prior_kl == pytest.approx(each[0].mean())
        assert cell.time_average_kl == pytest.approx(each[: n + 1].mean())
        mixed = np.mean([kl(f[i], means[: n + 1, i], scales[: n + 1, i]) for i in range(6)])
        assert cell.averaged_kl == pytest.approx(mixed, rel=1e-4)


def test_code_lengths_obey_the_chain_rule(results):
    folder, cube = results
    data, X, _ = replayed(folder, n=201, target="principal")
    y, length = data.y.values, cube.code_length.sel(target="principal")
    for n in GRID["n"]:
        joint = stats.multivariate_normal(cov=TAU**2 * X[:n] @ X[:n].T + SIGMA**2 * np.eye(n))
        assert length.sel(n=n) == pytest.approx(-joint.logpdf(y[:n]))
        excess = length.sel(n=n).item() + stats.norm.logpdf(y, data.f_true, SIGMA)[:n].sum()
        assert cube.redundancy.sel(n=n, target="principal") == pytest.approx(excess / n)
    means, scales = predictives(X[:63], y[:63], X[63:64])
    step = -stats.norm.logpdf(y[63], means[-1, 0], scales[-1, 0])
    assert length.sel(n=64) - length.sel(n=63) == pytest.approx(step)


def test_time_average_risk_is_the_redundancy_of_one_more_example(results):
    folder, cube = results
    data, X, _ = replayed(folder, n=201, target="principal")
    for n in (1, 63, 64, 200):
        s, vectors = np.linalg.eigh(TAU**2 * X[: n + 1].T @ X[: n + 1] / SIGMA**2)
        theta = data.v_true.values @ vectors
        redundancy = np.sum(np.log1p(s) + (theta**2 / TAU**2 - 1) * s / (1 + s)) / 2
        assert cube.time_average_risk.sel(n=n, target="principal") == pytest.approx(redundancy / (n + 1))


@pytest.mark.parametrize("m", [1, 2])
def test_the_mixture_and_its_bounds_by_numerical_methods(tmp_path, m):
    grid = GRID | {"d": 2, "m": m, "n": 5, "target": "sphere"}
    cell = sweep({"bayes": {"test_points": 2}}, grid, tmp_path)["bayes"].to_dataset().squeeze()
    data, X, _ = replayed(tmp_path)
    axis, step = np.linspace(-6, 6, 241, retstep=True)
    v = np.array(list(itertools.product(axis, repeat=m)))
    joint = stats.norm.logpdf(data.y.values, v @ X.T, SIGMA).sum(1) + stats.norm.logpdf(v, 0, TAU).sum(1)
    assert cell.code_length == pytest.approx(-logsumexp(joint) - m * np.log(step))

    angles = np.linspace(0, 2 * np.pi, 20_000, endpoint=False)
    on_circle = np.maximum(np.column_stack([np.cos(angles), np.sin(angles)]) @ data.weights.values, 0)
    J, truth = 2 * on_circle.T @ on_circle / len(angles), data.v_true.values
    # By Gibbs's principle, the least over Q is −log E_prior exp(−(n + 1)·KL), over n + 1.
    tilted = stats.norm.logpdf(v, 0, TAU).sum(1) - 6 * np.sum((v - truth) @ J * (v - truth), 1) / (
        2 * SIGMA**2
    )
    assert cell.bound_gaussian == pytest.approx(-(logsumexp(tilted) + m * np.log(step)) / 6)

    def side(h, mu, theta):
        mass = stats.norm.cdf(theta + h, 0, TAU) - stats.norm.cdf(theta - h, 0, TAU)
        return mu * h**2 / (2 * SIGMA**2) - np.log(mass) / 6

    mu, vectors = np.linalg.eigh(J)
    sides = [
        optimize.minimize_scalar(side, bounds=(1e-3, 9), args=a)
        for a in zip(mu, truth @ vectors, strict=True)
    ]
    assert cell.bound_box == pytest.approx(sum(found.fun for found in sides))


def test_bounds_include_the_misspecification():
    grid = GRID | {"m": 12, "n": 2000, "sigma": 0.05, "target": "misspecified"}
    cell = sweep({"bayes": {"test_points": 2}}, grid)["bayes"].to_dataset().squeeze()
    assert 0 < cell.bound_gaussian - 0.2**2 / (2 * 0.05**2) < 0.05
    assert 0 < cell.bound_box - cell.bound_gaussian < 0.05


def test_ridge_as_a_code_has_the_mixtures_length(results):
    ridge = sweep({"penalty": {"penalty": "ridge_code"}}, GRID)["penalty"]
    np.testing.assert_allclose(ridge.redundancy.squeeze(), results[1].redundancy.sel(target="principal"))


def test_a_cell_does_not_depend_on_its_batch(results):
    alone = sweep({"bayes": {"target": "principal", "test_points": 6}}, GRID | {"n": 200})["bayes"]
    xr.testing.assert_equal(alone.to_dataset().squeeze(), results[1].sel(n=200, target="principal"))


def test_under_huge_noise_every_risk_is_that_of_predicting_0(tmp_path):
    """The data then teach nothing, and a predictive's KL is f*²/(2σ²)."""
    grid = GRID | {"m": 12, "n": 70, "sigma": [1e5, 1e8, 9e8], "target": "principal"}
    cube = sweep({"bayes": {"test_points": 6}}, grid, tmp_path)["bayes"].to_dataset().squeeze()
    data, _, _ = replayed(tmp_path, sigma=9e8)
    for name in ("kl", "prior_kl", "time_average_kl", "averaged_kl"):
        np.testing.assert_allclose(2 * cube.sigma**2 * cube[name], np.mean(data.f_test**2), rtol=1e-3)
    scaled = cube.time_average_risk * cube.sigma**2
    np.testing.assert_allclose(scaled, scaled[0], rtol=1e-5)
    np.testing.assert_allclose(2 * scaled, np.mean(data.f_true**2), rtol=0.05)
    assert ((cube.bound_gaussian > 0) & (cube.bound_gaussian < cube.bound_box)).all()


@pytest.mark.parametrize("kind", ["bayes", "penalty"])
def test_an_infinite_width_is_undefined(kind):
    cube = sweep({kind: {}}, GRID | {"m": [12, "inf"], "n": 3})[kind]
    assert (cube.status == 1 + np.isinf(cube.m)).all()


def test_awkward_cells_keep_the_order_of_risks_and_bounds():
    grid = {"d": 2, "m": [3, 20], "n": [1, 70], "sigma": [0.01, 100], "tau": [1e-3, 100], "seeds": 1}
    study = {"target": ["principal", "sphere"], "test_points": 8, "exact_width": 3}
    cube = sweep({"bayes": study}, grid)["bayes"].to_dataset()
    assert (cube.status == 1 + ((cube.m == 3) & (cube.target == "principal"))).all()
    assert cube.bound_box.sel(m=20).isnull().all()
    cube = cube.sel(target="sphere")
    assert (cube.averaged_kl <= cube.time_average_kl + 1e-14).all()
    assert (cube.averaged_kl > 0).all()
    assert (cube.bound_gaussian < cube.bound_box).sel(m=3).all()
