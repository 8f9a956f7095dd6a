import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlsweep.estimators.codes.code import fit_code, two_stage_code
from mdlsweep.estimators.mdl_odd import odd_code
from tests.estimators.plain import grid_axes, least_rss


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 60), st.booleans())
def test_code_and_estimate_equal_brute_force(seed, n, odd):
    rng = np.random.default_rng(seed)
    mu, (radius, alpha), sigma = rng.uniform(0.01, 1, 3), rng.uniform(1, 2, 2), rng.uniform(0.5, 2)
    axes = grid_axes(mu, radius, n, alpha, sigma, odd)
    code = (odd_code if odd else two_stage_code)(mu, radius, n, alpha, sigma)
    assert code.length == pytest.approx(sum(np.log(len(axis)) for axis in axes))

    origin, features, y = rng.normal(size=3), rng.normal(size=(n, 3)) * np.sqrt(mu), rng.normal(size=n)
    nearest = [axis[np.abs(axis - value).argmin()] for axis, value in zip(axes, origin, strict=True)]
    np.testing.assert_allclose(code.nearest(origin), nearest, atol=1e-12)

    theta, gap = fit_code(
        code, features.T @ features, (y - features @ origin) @ features, origin, sigma, 10**6
    )
    assert gap == 0
    assert np.sum((y - features @ theta) ** 2) == pytest.approx(least_rss(axes, features, y))


def test_a_whole_ratio_gains_no_point_from_rounding():
    counts = [two_stage_code(np.ones(1), 1.0, 3 * k * k, 3.0, 0.1).counts[0] for k in range(1, 200)]
    assert counts == [10 * k for k in range(1, 200)]


def test_rounding_does_not_decide_the_tie_at_zero():
    code = two_stage_code(np.ones(3), 1.0, 7, 2.0, 1.0)
    assert code.counts.tolist() == [2, 2, 2]
    assert np.all(code.nearest(np.array([-1e-15, 0, 1e-15])) > 0)
