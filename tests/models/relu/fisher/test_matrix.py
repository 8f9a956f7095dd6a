import math
from decimal import Decimal, localcontext

import numpy as np
import pytest

from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.fisher.matrix import ALLOWANCE, fisher_matrix, fisher_summary, fisher_times
from mdlsweep.models.relu.network import weights
from mdlsweep.numerics.arc_cosine import COEFFICIENTS, fill_remainder, off_diagonal_times
from mdlsweep.numerics.rounding import UNIT
from mdlsweep.theory.spectrum import approx_eigenvalues
from tests.models import paper

PI = Decimal("3.1415926535897932384626433832795028842")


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


def exact_remainder(t):
    """r(t) to 30 digits, with arcsin from four halvings of the angle and its Taylor series."""
    with localcontext(prec=40):
        t = Decimal(float(t))
        sine = t
        for _ in range(4):
            sine /= (2 + 2 * (1 - sine * sine).sqrt()).sqrt()
        angle = 16 * sum(math.comb(2 * n, n) * sine ** (2 * n + 1) / 4**n / (2 * n + 1) for n in range(16))
        return float(((1 - t * t).sqrt() + t * angle - 1 - t * t / 2) / (2 * PI))


@pytest.mark.parametrize(("precision", "relative"), [(np.float64, 1e-13), (np.float32, 1e-6)])
def test_the_polynomial_is_as_exact_as_the_proof_supposes(precision, relative):
    x = (1 - np.cos(np.linspace(0.01, np.pi, 405))) / 2
    t = np.r_[np.sqrt(x * (2 - x)), -1, -0.3, 1 - 1e-15].astype(precision)
    exact, tile = np.array([exact_remainder(value) for value in t]), t[None].copy()
    squares = fill_remainder(tile, np.ones(1, precision), np.ones_like(t), COEFFICIENTS[precision])
    assert tile[0] == pytest.approx(exact, rel=relative, abs=0)
    assert squares == pytest.approx(exact @ exact, rel=relative, abs=0)
    if precision is np.float64:
        assert np.abs(tile[0] - exact).max() < 18 * UNIT


def test_shapes_that_a_kernel_would_overrun_are_refused():
    with pytest.raises(ValueError, match="length 29"):
        off_diagonal_times(weights(3, 30, 0), np.ones((2, 29)), np.float64)
    with pytest.raises(ValueError, match="whole vectors"):
        fill_remainder(np.zeros((2, 13)), np.ones(2), np.ones(13), COEFFICIENTS[np.float64])


@pytest.mark.parametrize(("precision", "error"), [(np.float64, 1e-13), (np.float32, 2e-6)])
@pytest.mark.parametrize("rows", [1, 8, 9, 16, 20, 25, 40, 65])
def test_a_pass_is_right_for_every_mix_of_blocks(precision, error, rows):
    W, V = weights(4, 317, 0), np.random.default_rng(0).standard_normal((rows, 317))
    U = paper.refined(W)
    R = paper.fisher(W) - U.T * approx_eigenvalues(4) @ U
    np.fill_diagonal(R, 0)
    product, squares = off_diagonal_times(W, V, precision)
    np.testing.assert_allclose(product, V @ R, rtol=0, atol=10 * error * np.abs(V @ R).max())
    assert squares == pytest.approx(np.sum(R**2), rel=error, abs=0)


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
