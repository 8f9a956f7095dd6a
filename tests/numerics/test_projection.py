import numpy as np
import pytest

from mdlsweep.numerics.projection import Projection
from tests.estimators.plain import relu_features


@pytest.mark.parametrize(
    ("d", "m", "count", "n"), [(2, 1, 1, 1), (3, 257, 5, 25), (10, 1031, 69, 97), (40, 7, 2, 200)]
)
def test_projection_equals_float64_on_odd_shapes(d, m, count, n):
    rng = np.random.default_rng(m)
    W, V, x = rng.normal(size=(d, m)), rng.normal(size=(count, m)), rng.normal(size=(n, d))
    scale = np.linalg.norm(x, axis=1).max() * np.linalg.norm(W) / np.sqrt(d)
    np.testing.assert_allclose(Projection(W, V)(x), relu_features(W, x) @ V.T, rtol=0, atol=3e-6 * scale)


def test_a_row_depends_on_no_other_input_or_output():
    rng = np.random.default_rng(0)
    W, V, x = rng.normal(size=(4, 600)), rng.normal(size=(9, 600)), rng.normal(size=(150, 4))
    assert np.array_equal(Projection(W, V)(x)[101:104, 3:5], Projection(W, V[3:5])(x[101:104]))


@pytest.mark.parametrize("zero", [[1], [0, 1, 2]])
def test_zero_rows_keep_their_columns(zero):
    rng = np.random.default_rng(1)
    W, V, x = rng.normal(size=(3, 20)), rng.normal(size=(3, 20)), rng.normal(size=(5, 3))
    V[zero] = 0
    np.testing.assert_allclose(Projection(W, V)(x), relu_features(W, x) @ V.T, atol=1e-5)
