import math

import numpy as np
import pytest

from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.fisher.matrix import ALLOWANCE, fisher_matrix, fisher_summary, fisher_times
from mdlsweep.models.relu.hidden_layer import weights
from mdlsweep.theory.spectrum import approx_eigenvalues
from tests.models import paper


def test_j_is_the_second_moment_of_the_features():
    W = weights(3, 6, 0)
    X = np.maximum(np.random.default_rng(0).standard_normal((400_000, 3)) @ W, 0)
    mean = X.T @ X / len(X)
    error = np.sqrt(((X**2).T @ X**2 / len(X) - mean**2) / len(X))
    assert np.all(np.abs(fisher_matrix(W) - mean) < 4.5 * error)
    assert np.any(np.abs(1.05 * fisher_matrix(W) - mean) > 4.5 * error)


def test_corollary_2_holds_with_the_series_of_theorem_3():
    W = weights(6, 12, 1)
    norms = np.linalg.norm(W, axis=0)
    t = (W / norms).T @ (W / norms)
    terms = (math.comb(2 * n, n) / 4**n / (2 * n + 1) / (2 * n + 2) * t ** (2 * n + 2) for n in range(1, 600))
    R, U = np.outer(norms, norms) * sum(terms) / (2 * np.pi), basis(W)
    difference = fisher_matrix(W) - (U.T * approx_eigenvalues(6) @ U + R)
    assert np.abs(difference - np.diag(difference.diagonal())).max() < 1e-15
    assert np.abs(difference).max() < 2e-6  # at t = 1 the series converges like n^−1.5


@pytest.mark.parametrize(
    ("d", "m", "rows"), [(2, 1, 1), (2, 301, 3), (5, 144, 20), (9, 433, 13), (40, 150, 2)]
)
def test_products_and_the_dense_matrix(d, m, rows):
    W, V = weights(d, m, 0), np.random.default_rng(0).standard_normal((rows, m))
    J = paper.fisher(W)
    np.testing.assert_allclose(fisher_matrix(W), J, rtol=0, atol=2e-14 * J.max())
    np.testing.assert_allclose(fisher_times(W, V), V @ J, rtol=0, atol=1e-14)


@pytest.mark.parametrize(("d", "m"), [(2, 6), (2, 700), (5, 21), (5, 257), (5, 1001), (10, 900), (20, 921)])
def test_the_summary_is_accurate_even_off_the_span_and_rho_is_rounded_up(d, m):
    W = weights(d, m, 2)
    J, U = paper.fisher(W), paper.refined(W)
    K = np.linalg.pinv(U).T
    P = np.eye(m) - U.T @ K
    noise, tail = np.random.default_rng(0).standard_normal(m), ((W[0] + 1j * W[1]) ** 4).real
    V = np.vstack([K, noise, noise @ P, tail @ P, K[0] - K[-1], 1e-17 * noise, np.zeros(m)])
    summary, rho = fisher_summary(W, V)
    exact = V @ J @ V.T
    assert np.all(np.abs(summary - exact) <= 2e-7 * np.sqrt(np.outer(exact.diagonal(), exact.diagonal())))
    # The allowance shows in rho, and rounding uses under a quarter of it.
    R = J - U.T * approx_eigenvalues(d) @ U
    excess = (rho**2 - np.sum((P @ J @ P) ** 2)) / np.sum(R**2)
    assert any(excess == pytest.approx(allowed, rel=0.25, abs=0) for allowed in ALLOWANCE.values())


def test_nothing_is_left_when_m_equals_d():
    W = weights(5, 20, 0)
    assert fisher_summary(W, basis(W))[1] == 0
