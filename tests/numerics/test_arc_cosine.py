import math
from decimal import Decimal, localcontext

import numpy as np
import pytest

from mdlsweep.models.relu.hidden_layer import weights
from mdlsweep.numerics.arc_cosine import COEFFICIENTS, fill_remainder, kernel_matrix, off_diagonal_times
from mdlsweep.numerics.rounding import UNIT
from mdlsweep.theory.spectrum import approx_eigenvalues
from tests.models import paper

PI = Decimal("3.1415926535897932384626433832795028842")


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
    x = (1 - np.cos(np.linspace(0.01, np.pi, 429))) / 2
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
@pytest.mark.parametrize("rows", [1, 8, 9, 16, 20, 25, 40, 65, 100])
def test_a_pass_is_right_for_every_mix_of_blocks(precision, error, rows):
    W, V = weights(4, 317, 0), np.random.default_rng(0).standard_normal((rows, 317))
    U = paper.refined(W)
    R = paper.fisher(W) - U.T * approx_eigenvalues(4) @ U
    np.fill_diagonal(R, 0)
    product, squares = off_diagonal_times(W, V, precision)
    np.testing.assert_allclose(product, V @ R, rtol=0, atol=10 * error * np.abs(V @ R).max())
    assert squares == pytest.approx(np.sum(R**2), rel=error, abs=0)


def test_the_whole_matrix_is_that_of_the_angles():
    W = weights(5, 101, 0)
    np.testing.assert_allclose(kernel_matrix(W), paper.fisher(W), rtol=0, atol=1e-15)
