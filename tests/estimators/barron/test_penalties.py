"""Kraft integrals and risk validity, by numerical integration over one or two responses."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from mdlsweep.estimators.barron.penalties import L1, Bic, Fisher, Ridge
from mdlsweep.models.barron.samples import CompressedSample

SIGMA, TAU = 0.7, 1.3
X = np.array([[1.0, 0.4], [-0.3, 0.9]])


def sample(X):
    return CompressedSample(len(X), X, np.zeros((4, len(X))), np.zeros(len(X)))


def log_integral(code_length, n, reach, points):
    """log ∫ exp(−code_length(y)) dy over n responses, by the trapezium rule."""
    axis, step = np.linspace(-reach, reach, points, retstep=True)
    return logsumexp([-code_length(np.array(y)) for y in itertools.product(axis, repeat=n)]) + n * np.log(
        step
    )


def gaussian_length(residual):
    return np.sum(residual**2 / (2 * SIGMA**2) + np.log(2 * np.pi * SIGMA**2) / 2, axis=-1)


def criterion(penalty, X):
    def code_length(y):
        fit = penalty.fit(y, SIGMA**2)
        return gaussian_length(y - X @ fit.v) + fit.penalty

    return code_length


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("X", [X, X[:1], X[:, :1]])
def test_ridge_kraft_integral(X, k):
    penalty = Ridge(sample(X), SIGMA, TAU, k)
    assert penalty.log_kraft == pytest.approx(log_integral(criterion(penalty, X), len(X), 10, 31), abs=1e-6)
    assert penalty.log_kraft == 0 if k == 1 else penalty.log_kraft < 0


def test_fisher_kraft_integral():
    def full_model(y):
        v = np.linalg.solve(X.T @ X + (SIGMA / TAU) ** 2 * np.eye(2), X.T @ y)
        information = np.log(2 / (2 * np.pi)) + np.linalg.slogdet(X.T @ X / (2 * SIGMA**2))[1] / 2
        return gaussian_length(y - X @ v) + information + v @ v / (2 * TAU**2) + np.log(2 * np.pi * TAU**2)

    penalty = Fisher(sample(X), SIGMA, TAU)
    assert penalty.log_kraft == pytest.approx(log_integral(full_model, 2, 10, 31), abs=1e-6)
    assert penalty.log_kraft < log_integral(criterion(penalty, X), 2, 9, 31) < penalty.log_kraft_bound


def test_bic_kraft_integral():
    orthogonal, radius = np.array([[1.0, 0.3], [-0.6, 0.5]]), 2

    def full_model(y):
        v = np.clip(np.linalg.solve(orthogonal, y), -radius, radius)
        return gaussian_length(y - orthogonal @ v) + np.log(2)

    # A multiple of the first column, added to the second, changes none of the nested models.
    mixed = orthogonal @ [[1, 0.8], [0, 1]]
    penalty = Bic(sample(mixed), SIGMA, radius)
    assert penalty.log_kraft == pytest.approx(log_integral(full_model, 2, 7, 41), abs=1e-3)
    assert penalty.log_kraft < log_integral(criterion(penalty, mixed), 2, 7, 41) < penalty.log_kraft_bound


def test_l1_is_a_valid_code():
    penalty = L1(sample(X[:1]), SIGMA)
    measured = log_integral(criterion(penalty, X[:1]), 1, 8, 81)
    # With one response the criterion is Huber's function, with a slope of √(2c)/σ.
    slope, log_z = np.sqrt(2 * np.log(8)), 2 * np.log(9 / 7)
    huber = log_integral(
        lambda z: np.where(abs(z) < slope, z**2 / 2, slope * (abs(z) - slope / 2))[0], 1, 15, 601
    )
    assert measured == pytest.approx(huber - np.log(2 * np.pi) / 2 - 2 * log_z, abs=1e-3)
    assert measured < penalty.log_kraft_bound == pytest.approx(-log_z)


def mean_exp_half_shortfall(penalty, X, f):
    """E exp(−min_v T/2) over the noise. T is LR + pen − n·loss, and `fit` only finds its minimiser."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    total = 0
    for index in itertools.product(range(30), repeat=len(X)):
        y = f + SIGMA * nodes[list(index)]
        fit = penalty.fit(2 * y - f, 2 * SIGMA**2)
        ratio = gaussian_length(y - X @ fit.v) - gaussian_length(y - f)
        discrepancy = ratio + fit.penalty - np.sum((X @ fit.v - f) ** 2) / (4 * SIGMA**2)
        total += np.prod(weights[list(index)] / weights.sum()) * np.exp(-discrepancy / 2)
    return total


def test_risk_validity_is_exact_for_ridge_and_fails_without_doubling():
    f = np.zeros(2)
    assert mean_exp_half_shortfall(Ridge(sample(X), SIGMA, TAU, 2), X, f) == pytest.approx(1, abs=1e-6)
    assert mean_exp_half_shortfall(Ridge(sample(X), SIGMA, TAU, 1), X, f) > 1.1
    assert mean_exp_half_shortfall(Ridge(sample(X), SIGMA, TAU, 2), X, f + 1) < 1


@pytest.mark.parametrize("f", [0.0, 2.0])
def test_l1_is_risk_valid(f):
    assert mean_exp_half_shortfall(L1(sample(X[:1]), SIGMA), X[:1], np.array([f])) < 1
