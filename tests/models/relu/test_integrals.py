"""The risk integral against quadrature: on a circle for d = 2, and in closed form for a linear error."""

import numpy as np
import pytest

from mdlsweep.models.relu.integrals import layer_error
from mdlsweep.models.relu.network import Network, Target
from tests.estimators.plain import arc_cosine_kernel, relu_features

ONE_COLUMN = np.array([-1.0])


def layer_integrals(*arguments):
    return layer_error(*arguments).integrals


def with_test_points(W, seed):
    """The network W, at the test points of another seed."""
    network = Network(*W.shape, seed)
    vars(network)["W"] = W
    return network


def scores(estimates, truth):
    return np.array([(estimate.value - truth) / estimate.error for estimate in estimates])


def assert_calibrated(z):
    """The errors are unbiased, and of the stated size within what so many draws can tell."""
    assert abs(z.mean()) < 4 / np.sqrt(len(z))
    assert abs(np.sqrt(np.mean(z**2)) - 1) < 4 / np.sqrt(2 * len(z))


@pytest.mark.parametrize(
    ("alpha", "sigma", "exact"), [(1.001, 1, True), (2, 1, True), (4, 0.03, True), (2, 1, False)]
)
def test_standard_error_is_calibrated_on_a_circle(alpha, sigma, exact):
    W, v = Network(2, 30, 0).W, np.random.default_rng(1).normal(size=30) / 3
    angle = np.linspace(0, 2 * np.pi, 100_000, endpoint=False)
    square = (relu_features(W, np.column_stack((np.cos(angle), np.sin(angle)))) @ v) ** 2
    truth = -alpha * np.log(np.mean(1 / (1 + (1 - 1 / alpha) / alpha * square / sigma**2)))
    estimates = [
        layer_integrals(with_test_points(W, seed), Target(v), 0 * v, exact).risk(ONE_COLUMN, alpha, sigma)
        for seed in range(120)
    ]
    assert_calibrated(scores(estimates, truth))
    assert all(estimate.error <= 0.01 * estimate.value for estimate in estimates)


def linear_error(d):
    """A network and an output layer whose function is x₁, as relu(x₁) − relu(−x₁)."""
    W, v = Network(d, d * d + 3, 0).W.copy(), np.zeros(d * d + 3)
    W[:, 0], W[:, 1], v[:2] = np.eye(d)[0], -np.eye(d)[0], (1, -1)
    return W, v


@pytest.mark.parametrize(("sigma", "draws"), [(100, 120), (0.5, 120), (0.01, 40)])
def test_standard_error_is_calibrated_for_a_gaussian_error(sigma, draws):
    W, v = linear_error(8)
    estimates = [
        layer_integrals(with_test_points(W, seed), Target(v), 0 * v, True).risk(ONE_COLUMN, 2, sigma)
        for seed in range(draws)
    ]
    assert_calibrated(scores(estimates, np.log1p(1 / (4 * sigma**2))))


@pytest.mark.parametrize("sigma", [1e-4, 1e-6, 1e-8])
def test_risk_stays_right_where_no_test_point_is_near_the_zero_of_the_error(sigma):
    W, v = linear_error(8)
    risk = layer_integrals(with_test_points(W, 0), Target(v), 0 * v, True).risk(ONE_COLUMN, 2, sigma)
    assert abs(risk.value - np.log1p(1 / (4 * sigma**2))) < 3 * risk.error < 0.1 * risk.value


def test_estimated_mean_square_is_calibrated():
    W, v = Network(4, 200, 0).W, np.random.default_rng(2).normal(size=200)
    estimates = [
        layer_integrals(with_test_points(W, seed), Target(v), 0 * v, False).mean_square(ONE_COLUMN)
        for seed in range(100)
    ]
    assert_calibrated(scores(estimates, v @ arc_cosine_kernel(W) @ v))


def test_a_function_that_is_not_homogeneous_is_integrated_at_gaussian_points():
    network = Network(3, 12, 0)
    constant = Target(np.zeros(12), lambda x: np.full(len(x), 0.5), np.nan)
    integrals = layer_integrals(network, constant, np.zeros(12), True)
    assert integrals.mean_square(ONE_COLUMN).value == pytest.approx(0.25)
    assert integrals.risk(ONE_COLUMN, 4, 0.1).value == pytest.approx(0.75 * 0.25 / 0.02)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_error_beyond_float32_is_refused():
    integrals = layer_integrals(Network(3, 12, 0), Target(np.full(12, 1e60)), np.zeros(12), True)
    with pytest.raises(OverflowError, match="too large"):
        integrals.risk(ONE_COLUMN, 2, 1)


def test_no_error_has_no_risk():
    integrals = layer_integrals(Network(3, 12, 0), Target(np.ones(12)), np.ones(12), True)
    assert integrals.risk(ONE_COLUMN, 2, 1) == (0, 0)
