import numpy as np
import pytest

from mdlsweep.models.relu.network import correlate, predict
from tests.estimators.plain import relu_features


@pytest.mark.parametrize("rows", [(), (3,)])
def test_tiled_products_equal_whole_ones(rows):
    rng = np.random.default_rng(0)
    W, x = rng.normal(size=(3, 700)), rng.normal(size=(300, 3))
    V, y, X = rng.normal(size=(*rows, 700)), rng.normal(size=(*rows, 300)), relu_features(W, x)
    np.testing.assert_allclose(predict(W, V, x), X @ V.T, atol=1e-11)
    np.testing.assert_allclose(correlate(W, x, y), y @ X, atol=1e-11)
