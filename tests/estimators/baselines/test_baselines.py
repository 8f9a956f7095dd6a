import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge

from mdlsweep.estimators.baselines import gradient_descent, min_norm, ridge
from mdlsweep.estimators.baselines.features import Features
from mdlsweep.estimators.baselines.least_squares import solve
from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.hidden_layer import weights
from mdlsweep.models.relu.network import Network
from tests.estimators.plain import approx_weights, relu_features

SIGMA = 0.3
SHAPES = pytest.mark.parametrize(("n", "m"), [(1, 30), (25, 1100), (40, 40), (1100, 25)])


def problem(n, m, d=3):
    rng = np.random.default_rng(n)
    W, x = weights(d, m, 0), rng.normal(size=(n, d))
    X = relu_features(W, x)
    return Features(W, x), X, X @ W[0] + 1 + SIGMA * rng.normal(size=n)


def assert_near(found, expected, tolerance):
    assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("n", [1, 4, 6, 50])
def test_least_squares_is_scikit_learns_whatever_the_origin(n):
    rng = np.random.default_rng(n)
    features, y, origin = rng.normal(size=(n, 6)), rng.normal(size=n), rng.normal(size=6)
    theta = solve(features.T @ features, (y - features @ origin) @ features, origin, np.geomspace(9, 1, 6))
    assert_near(theta, LinearRegression(fit_intercept=False).fit(features, y).coef_, 1e-9)


@SHAPES
def test_ridge_is_scikit_learns_at_the_most_likely_penalty(n, m):
    sample, X, y = problem(n, m)
    v = ridge.fit(sample, y, SIGMA)
    penalty = (y - X @ v) @ X @ v / (v @ v)
    assert_near(v, Ridge(penalty, fit_intercept=False).fit(X, y).coef_, 1e-8)

    def deviance(p):
        left, singular, _ = np.linalg.svd(X, full_matrices=False)
        variance = SIGMA**2 * (1 + singular**2 / p)
        return np.sum(np.log(variance) + (y @ left) ** 2 / variance)

    assert all(deviance(penalty) < deviance(factor * penalty) for factor in (1e-3, 0.1, 0.99, 1.01, 10, 1e3))


def test_ridge_of_no_signal_is_zero():
    sample, _, y = problem(30, 40)
    assert np.linalg.norm(ridge.fit(sample, 1e-3 * y, SIGMA)) < 1e-10


@pytest.mark.parametrize(
    ("n", "m", "d"),
    [(1, 30, 3), (25, 1100, 3), (1100, 25, 3), (300, 300, 4), (60, 60, 2), (50, 90, 2), (700, 600, 2)],
)
def test_min_norm_is_the_pseudo_inverse_even_if_features_are_dependent(n, m, d):
    sample, X, y = problem(n, m, d)
    assert_near(min_norm.fit(sample, y, SIGMA), np.linalg.pinv(X, 1e-12) @ y, 1e-7)


@SHAPES
def test_gradient_descent_equals_explicit_steps(n, m):
    sample, X, y = problem(n, m)
    rate, stop = gradient_descent.schedule(sample)
    weakest = approx_weights(3)[-1]
    assert (1 - rate * weakest) ** stop <= 0.01 < (1 - rate * weakest) ** (stop - 1)
    v = np.zeros(m)
    for _ in range(stop):
        v -= rate * (X @ v - y) @ X / n
    assert_near(gradient_descent.fit(sample, y, SIGMA), v, 1e-9)


@pytest.mark.parametrize(("n", "m"), [(20, 50), (50, 20)])
def test_progress_is_what_explicit_steps_learn_of_each_direction(n, m):
    sample, X, _ = problem(n, m)
    U = basis(sample.W)
    found = gradient_descent.progress(sample, Network(3, m, 0))
    rate, stop = gradient_descent.schedule(sample)
    V, shares = np.zeros_like(U), []
    for _ in range(stop):
        V -= rate * (V - U) @ X.T @ X / n
        shares.append(np.sum(V * U, axis=1) / np.sum(U * U, axis=1))
    early = found["training_time"] <= 1
    expected = np.array(shares)[np.rint(found["training_time"][early] * stop).astype(int) - 1]
    assert found["training_time"][early][-1] == 1
    np.testing.assert_allclose(found["progress_degree0"][early], expected[:, 0], rtol=1e-8)
    np.testing.assert_allclose(found["progress_degree2"][early], expected[:, 4:].mean(axis=1), rtol=1e-8)


@pytest.mark.parametrize("module", [ridge, min_norm, gradient_descent])
def test_inputs_that_fire_no_unit_give_zero(module):
    sample = Features(np.ones((2, 5)), -np.ones((1, 2)))
    assert not module.fit(sample, np.ones(1), 1.0).any()
