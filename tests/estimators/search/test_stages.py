from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdlsweep.estimators.costs import Size, search
from mdlsweep.estimators.search.budget import DEFAULT_NODES
from mdlsweep.estimators.search.certificate import certify
from mdlsweep.estimators.search.enumeration import tree_size, walk
from mdlsweep.estimators.search.problem import centred, restricted
from mdlsweep.estimators.search.relaxation import RANK, Relaxation, relax
from mdlsweep.estimators.search.solve import minimise
from mdlsweep.estimators.search.tabu import tabu_search
from tests.estimators.search.problems import SEEDED, about_a_corner, regression, small_problems
from tests.estimators.search.references import box_points

CURVED = small_problems(shapes=("plain", "pulled"), fewest=2).map(lambda problem: about_a_corner(*problem))


def values(problem, points):
    return ((points @ problem.H) * points).sum(axis=1) + 2 * points @ problem.g + problem.offset


def relaxed(problem, sweeps=30):
    return relax(problem, np.zeros((RANK, len(problem.g))), sweeps)


def arbitrary_certificate(problem, seed):
    rng, D = np.random.default_rng(seed), len(problem.g)
    multiplier = problem.H.diagonal() * rng.uniform(-2, 1, D)
    cell = np.floor(rng.uniform(problem.low, problem.high))
    return certify(problem, Relaxation(np.zeros((RANK, D)), multiplier, cell, rng.uniform(0, 0.25, D)))


def about_its_minimiser(H, b, counts):
    return centred(H, b, counts - 1.0, minimise(H, b, counts, DEFAULT_NODES).point.astype(float))


def test_the_centred_slope_is_exact_to_rounding():
    H, b, counts = regression(12, 40, 10**13, seed=0)
    origin = np.rint(np.linalg.solve(H, b))
    exact = [
        float(sum(Fraction(h) * int(z) for h, z in zip(row, origin, strict=True)) - Fraction(b[i]))
        for i, row in enumerate(H)
    ]
    assert np.abs(H @ origin - b - exact).max() > 1e-4
    np.testing.assert_allclose(centred(H, b, counts - 1.0, origin).g, exact, rtol=0, atol=1e-14)


def test_a_restricted_problem_keeps_its_values():
    problem = about_a_corner(*regression(5, 9, 4, seed=0))
    low, high = np.array([2.0, 0, 0, 1, 3]), np.array([2.0, 0, 3, 2, 3])
    free, part = restricted(problem, low, high)
    assert free.tolist() == [2, 3]
    np.testing.assert_allclose(
        values(part, box_points(part.low, part.high)), values(problem, box_points(low, high))
    )


@SEEDED
@given(CURVED, st.integers(0, 99))
def test_any_multipliers_give_an_identity_of_non_negative_terms(problem, seed):
    certificate = arbitrary_certificate(problem, seed)
    points = box_points(problem.low, problem.high)
    x, (weight, a, b, _, _) = points[:, certificate.order], certificate.axes.T
    penalties = weight * (x - a) * (x - b)
    assert (penalties >= 0).all()
    above = ((x @ certificate.columns + certificate.y) ** 2).sum(axis=1) + penalties.sum(axis=1)
    np.testing.assert_allclose(
        certificate.bound + above, values(problem, points), atol=1e-12 * (1 + above.max())
    )


@SEEDED
@given(small_problems(shapes=("plain",), fewest=2), st.integers(0, 99))
def test_a_walk_finds_the_minimum_exactly_when_it_has_room(problem, seed):
    problem = about_a_corner(*problem)
    certificate = arbitrary_certificate(problem, seed)
    least = values(problem, box_points(problem.low, problem.high)).min()
    needed = least - certificate.bound
    margin = 1e-9 * (1 + needed + abs(least))
    for room in (needed + margin, needed + 1e3):
        x, _, complete = walk(certificate, room, 10**6)
        assert complete
        assert problem.value(x) == pytest.approx(least, abs=margin)
    x, visited, complete = walk(certificate, needed - margin, 10**6)
    assert (x, complete) == (None, True)
    assert walk(certificate, needed - margin, visited // 2)[1:] == (visited // 2, False)


@pytest.mark.parametrize("seed", range(4))
def test_the_size_of_a_tree_is_estimated_within_a_factor_of_four(seed):
    problem = about_its_minimiser(*regression(60, 200, 4, seed))
    certificate = certify(problem, relaxed(problem))
    room = -certificate.bound - 1e-9
    visited = walk(certificate, room, 10**8)[1]
    assert visited > 500
    assert visited / 4 < tree_size(certificate, room) < 4 * visited


def test_the_bound_is_nearly_exact_for_a_separable_problem():
    target = np.array([0.1, 1.3, 2.45, -3.0, 7.0])
    problem = about_a_corner(4 * np.eye(5), 4 * target, np.full(5, 4))
    least = 4 * ((np.clip(np.rint(target), 0, 3) - target) ** 2 - target**2).sum()
    assert least - 0.01 < certify(problem, relaxed(problem)).bound <= least


@pytest.mark.parametrize("seed", range(3))
def test_the_bound_is_close_to_the_value_of_the_relaxation(seed):
    problem = about_its_minimiser(*regression(65, 1000, 5, seed))
    relaxation = relaxed(problem)
    V = relaxation.vectors
    relaxed_value = (problem.H * (V.T @ V)).sum() + 2 * problem.g @ V[0]
    least_squares = -problem.g @ np.linalg.solve(problem.H, problem.g)
    assert 0 <= relaxed_value - certify(problem, relaxation).bound < 0.02 * -least_squares
    assert relaxed_value > 0.2 * least_squares


def test_tabu_search_climbs_out_of_a_local_minimum():
    # From (0, 0) either single step costs 0.8, and both together gain 0.2.
    problem = about_a_corner(np.array([[1, -0.9], [-0.9, 1]]), np.array([0.1, 0.1]), np.full(2, 2))
    assert tabu_search(problem, np.zeros(2), 5).tolist() == [1, 1]


@SEEDED
@given(CURVED)
def test_tabu_search_ends_in_the_box_where_no_single_step_helps(problem):
    x = tabu_search(problem, problem.low, 20)
    assert ((problem.low <= x) & (x <= problem.high)).all()
    neighbours = np.clip(x + np.vstack([np.eye(len(x)), -np.eye(len(x))]), problem.low, problem.high)
    assert values(problem, neighbours).min() >= problem.value(x) - 1e-7 * (1 + abs(problem.value(x)))


@pytest.mark.parametrize("nodes", [0, DEFAULT_NODES, 10**15])
def test_the_expected_time_is_finite_and_within_what_the_budget_allows(nodes):
    for D, n in [(1, 1), (65, 100), (230, 3000), (860, 10**9), (10**5, 10**4)]:
        for signal in (1e-9, 3, 1e9):
            assert 0 < search(Size(n, D, 0, [1.0] * D, signal, n, nodes)) < 1e-3 + 1e-6 * D**2 + 1e-7 * nodes


def test_axes_of_one_point_add_nothing_to_the_expected_time():
    def seconds(mu):
        return search(Size(60, len(mu), 0, mu, 100, 60, DEFAULT_NODES))

    assert seconds([0.009] * 500 + [1.0] * 40) == seconds([1.0] * 40) > 10 * seconds([0.009] * 40)
