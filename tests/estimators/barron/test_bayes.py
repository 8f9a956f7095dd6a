import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from mdlsweep.estimators.barron.bayes import CloseMixture, Mixture


@pytest.mark.parametrize("shape", [(1, 2), (7, 16), (33, 45), (64, 1024)])
@pytest.mark.parametrize("scale", [1e-6, 1, 30, 1e6])
def test_the_sum_of_densities_is_scipys(shape, scale):
    rng = np.random.default_rng(0)
    bias, q = scale * rng.standard_normal(shape), scale * rng.random(shape)
    z = np.polynomial.hermite_e.hermegauss(16)[0][:, None, None]
    expected = logsumexp(stats.norm.logpdf(z, bias, np.sqrt(1 + q)) - stats.norm.logpdf(z), axis=1)
    np.testing.assert_allclose(Mixture().plus(bias, q).total, expected, rtol=1e-14, atol=1e-13)


@pytest.mark.parametrize("q", [0.01, 1e6])
def test_both_mixtures_agree_where_both_are_accurate(q):
    rng = np.random.default_rng(0)
    bias, q = rng.standard_normal((9, 4)), q * rng.random((9, 4))
    close = CloseMixture().plus(bias[:2], q[:2]).plus(bias[2:], q[2:])
    np.testing.assert_allclose(close.kl(), Mixture().plus(bias, q).kl(), rtol=1e-10)


def test_a_density_that_is_not_a_number_is_not_dropped():
    bias = np.array([[np.nan, 0, 0], [0, np.nan, 0]])
    assert np.isnan(Mixture().plus(bias, np.zeros((2, 3))).total).sum(axis=0).tolist() == [16, 16, 0]
