import math

import numpy as np
import pytest

from mdlsweep.models.relu.hidden_layer import weights
from mdlsweep.models.relu.network import Network, sphere, tail
from mdlsweep.models.relu.wide import CarriedSpan, WideLayers
from mdlsweep.theory.spectrum import limit_eigenvalue, limit_share
from tests.estimators.plain import relu_features
from tests.models import paper


def rows(network):
    """K, and what it leaves of the two targets."""
    U, K, v = network.directions.U, network.directions.K, sphere(network).v
    return np.vstack([K, v - U @ v @ K, tail(network).v])


def layers(d, m, seed):
    span = CarriedSpan(d, m, seed)
    return WideLayers(span, rows(span))


@pytest.mark.parametrize(("d", "m"), [(2, 6), (2, 41_000), (5, 22), (5, 5121), (13, 2049)])
def test_streamed_functions_are_those_of_the_whole_network(d, m):
    x, found = np.random.default_rng(0).standard_normal((30, d)), layers(d, m, 1)
    expected = relu_features(weights(d, m, 1), x) @ rows(Network(d, m, 1)).T
    np.testing.assert_allclose(found.precise(x), expected, rtol=0, atol=1e-10 * np.abs(expected).max())
    np.testing.assert_allclose(found(x), expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(("d", "m", "seeds"), [(2, 300, 100), (5, 25, 40), (5, 400, 30), (10, 500, 12)])
def test_moments_have_their_standard_error_and_the_margins_make_upper_bounds(d, m, seeds):
    scores = []
    for seed in range(seeds):
        W, V, summary = weights(d, m, seed), rows(Network(d, m, seed)), layers(d, m, seed).summary()
        J, U = paper.fisher(W), paper.refined(W)
        miss, outside = V @ J @ V.T - summary.moments, J - J @ U.T @ V[:-2]
        scores.append(miss.diagonal() / summary.errors.diagonal())
        assert np.linalg.eigvalsh(summary.margin - miss)[0] > 0
        rho = np.linalg.norm(outside - U.T @ (V[:-2] @ outside))
        assert rho < summary.rho
        assert m < 300 or summary.rho < rho * (1 + 250 / m)
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.3


def test_the_moments_leave_out_only_the_sum_over_pairs():
    d, m = 3, 60
    W, V = weights(d, m, 0), rows(Network(d, m, 0))
    h = ((W[0] + 1j * W[1]) ** 4).real / np.linalg.norm(W, axis=0) ** 3 * math.sqrt(5 * 7 * 9 / 192)
    rest = paper.beyond_degree_two(W) - limit_eigenvalue(d, 4) * np.outer(h, h)
    kept = paper.fisher(W) - rest + np.diag(rest.diagonal())
    np.testing.assert_allclose(layers(d, m, 0).summary().moments, V @ kept @ V.T, rtol=0, atol=1e-12)


def test_functions_tend_to_those_at_infinite_width_with_the_residual_of_the_diagonal():
    d, m = 4, 20_000
    x = np.random.default_rng(0).standard_normal((500, d))
    limit = layers(d, math.inf, 0)(x)
    residuals = np.array([layers(d, m, seed)(x) - limit for seed in range(6)])
    expected = (1 - limit_share(d)) / 2 * (d + 2) / m
    assert np.mean(residuals[..., :-2] ** 2) == pytest.approx(expected, rel=0.1)
    assert np.mean(residuals[..., -1] ** 2) < 0.01 * np.mean(limit[:, -1] ** 2)


def test_moments_at_infinite_width_are_those_of_its_functions():
    found = layers(3, math.inf, 0)
    table = found(np.random.default_rng(0).standard_normal((100_000, 3)))
    mean = table.T @ table / len(table)
    error = np.sqrt(((table**2).T @ table**2 / len(table) - mean**2) / len(table))
    assert np.all(np.abs(found.summary().moments - mean) <= 4.5 * error + 1e-15)
