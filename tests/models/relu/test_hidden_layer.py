import numpy as np
import pytest

from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.hidden_layer import correlate, predict, weights
from tests.estimators.plain import relu_features
from tests.models import paper


def test_weights_have_variance_one_over_m():
    W = weights(5, 20_000, 0)
    assert W.shape == (5, 20_000)
    assert abs(20_000 * np.mean(W**2) - 1) < 4 * np.sqrt(2 / W.size)


def test_a_wider_network_extends_a_narrower_one():
    assert weights(3, 1200, 7)[:, :300] * 2 == pytest.approx(weights(3, 300, 7), rel=1e-15)
    assert not np.allclose(weights(3, 300, 7), weights(3, 300, 8))


@pytest.mark.parametrize("d", [2, 3, 10])
def test_the_basis_is_that_of_corollary_2(d):
    W = weights(d, 37, 0)
    U = basis(W)
    assert pytest.approx(paper.refined(W), abs=1e-14) == U
    assert (U**2).sum(axis=0) == pytest.approx((W**2).sum(axis=0) * (d + 3) / 2)


@pytest.mark.parametrize("rows", [(), (3,)])
def test_tiled_products_equal_whole_ones(rows):
    rng = np.random.default_rng(0)
    W, x = rng.normal(size=(3, 700)), rng.normal(size=(300, 3))
    V, y, X = rng.normal(size=(*rows, 700)), rng.normal(size=(*rows, 300)), relu_features(W, x)
    np.testing.assert_allclose(predict(W, V, x), X @ V.T, atol=1e-11)
    np.testing.assert_allclose(correlate(W, x, y), y @ X, atol=1e-11)
