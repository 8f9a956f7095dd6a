import numpy as np
import pytest
from scipy.special import logsumexp

from mdlsweep.numerics.log_sum import log_gaussian_sum


@pytest.mark.parametrize("shape", [(1, 1), (3, 33), (40, 70)])
def test_the_sum_equals_scipys(shape):
    rng = np.random.default_rng(0)
    nodes, (bias, offset, scale) = np.linspace(-6, 6, 5), 3 * rng.standard_normal((3, *shape))
    expected = logsumexp(offset - scale**2 * (nodes[:, None, None] - bias) ** 2, axis=1)
    np.testing.assert_allclose(
        log_gaussian_sum(nodes, bias, offset, -(scale**2)), expected, rtol=1e-13, atol=1e-12
    )
