import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlsweep.estimators.codes.paper import mdl, mdl_odd
from mdlsweep.models.directions import Directions, EigenvectorModel
from tests.estimators.plain import grid_axes, least_rss


def paper_code(mu, radius, n, alpha, sigma, estimator=mdl):
    U = np.eye(len(mu))
    return estimator.code(EigenvectorModel(len(mu), Directions(U, U, U, mu, radius**2 - 1)), n, alpha, sigma)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 60), st.booleans())
def test_code_and_estimate_equal_brute_force(seed, n, odd):
    rng = np.random.default_rng(seed)
    mu, (radius, alpha), sigma = rng.uniform(0.01, 1, 3), rng.uniform(1, 2, 2), rng.uniform(0.5, 2)
    axes = grid_axes(mu, radius, n, alpha, sigma, odd)
    code = paper_code(mu, radius, n, alpha, sigma, mdl_odd if odd else mdl)
    assert code.length(np.zeros(3)) == pytest.approx(sum(np.log(len(axis)) for axis in axes))

    origin, features, y = rng.normal(size=3), rng.normal(size=(n, 3)) * np.sqrt(mu), rng.normal(size=n)
    nearest = [axis[np.abs(axis - value).argmin()] for axis, value in zip(axes, origin, strict=True)]
    np.testing.assert_allclose(code.reference_point(origin), nearest, atol=1e-12)

    theta, gap = code.fit(
        features.T @ features, (y - features @ origin) @ features, origin, alpha, sigma, 10**6
    )
    assert gap == 0
    assert np.sum((y - features @ theta) ** 2) == pytest.approx(least_rss(axes, features, y))


def test_a_whole_ratio_gains_no_point_from_rounding():
    counts = [paper_code(np.ones(1), 1.0, 3 * k * k, 3.0, 0.1).points[0] for k in range(1, 200)]
    assert counts == [10 * k for k in range(1, 200)]


def test_rounding_does_not_decide_the_tie_at_zero():
    code = paper_code(np.ones(3), 1.0, 7, 2.0, 1.0)
    assert code.points.tolist() == [2, 2, 2]
    assert np.all(code.reference_point(np.array([-1e-15, 0, 1e-15])) > 0)
