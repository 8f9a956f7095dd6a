import math
from fractions import Fraction

import numpy as np
import pytest

from mdlsweep.models.relu.fisher.eigenvalues import leading_eigenpairs
from mdlsweep.models.relu.fisher.wide import infinite_eigenvalues, pair_error, wide_eigenvalues, wide_rest
from mdlsweep.models.relu.gram import GramStream
from mdlsweep.models.relu.hidden_layer import weights
from mdlsweep.theory.spectrum import directions
from tests.models import paper


def misses(d, m, seeds):
    """The exact eigenvalues less those from G, and the errors that are stated for them."""
    found = [wide_eigenvalues(d, m, GramStream(d, seed).at(m)) for seed in range(seeds)]
    exact = [leading_eigenpairs(weights(d, m, seed), directions(d)).values for seed in range(seeds)]
    values, errors = np.swapaxes(found, 0, 1)
    return exact - values, errors


@pytest.mark.parametrize(
    ("d", "m", "seeds"),
    [
        (2, 5, 200),
        (2, 300, 400),
        (3, 9, 50),
        (5, 20, 40),
        (5, 1000, 30),
        (10, 65, 10),
        (10, 1500, 6),
        (20, 230, 2),
    ],
)
def test_the_statistical_error_is_never_exceeded_and_is_not_idle(d, m, seeds):
    miss, errors = misses(d, m, seeds)
    assert 0.08 < np.max(np.abs(miss) / errors) < 0.6


def test_the_diagonal_removes_the_bias_and_leaves_an_error_of_the_scale_that_theory_gives():
    miss = misses(4, 1000, 60)[0] / pair_error(4, 1000)
    by_seed = miss.mean(axis=1)
    assert abs(by_seed.mean()) < 3 * by_seed.std() / math.sqrt(60) < 0.4  # the correction is 6 of these units
    assert 1 < miss.std() < 1.6


def test_the_error_covers_the_rounding_of_g_where_that_is_most_of_it(monkeypatch):
    monkeypatch.setattr("mdlsweep.models.relu.fisher.wide.PAIR_MARGIN", 0)
    d, m = 2, 2**21
    w = weights(d, m, 0)
    r = np.hypot(*w)
    U = np.array([r / 2**0.5, *w, (w[0] ** 2 - w[1] ** 2) / r, 2 * w[0] * w[1] / r])
    values, errors = wide_eigenvalues(d, m, GramStream(d, 0).at(m))
    assert np.all(np.abs(values - wide_eigenvalues(d, m, U @ U.T)[0]) < errors / 2)


@pytest.mark.parametrize(("d", "count"), [(3, 3000), (41, 903)])
def test_eigenvalues_at_infinite_width_are_within_their_errors_of_exact_fractions(d, count):
    # For odd d, Γ(d/2)²/π is rational.
    value = d**2 * math.prod(Fraction(2 * k - 1, 2 * k) for k in range(1, (d + 1) // 2)) ** 2 / 4
    exact, degree = [value] + [Fraction(1, 4)] * d, 0
    while len(exact) < count:
        value, degree = value * Fraction(degree - 1, d + degree + 1) ** 2, degree + 2
        exact += [float(value)] * (math.comb(d + degree - 1, degree) - math.comb(d + degree - 3, degree - 2))
    values, errors = infinite_eigenvalues(d, count)
    assert np.all(np.abs(values - np.array(exact[:count], float)) <= errors)
    assert np.all(errors < 1e-11 * values)


def with_norms(d, norms, seed):
    W = np.random.default_rng(seed).standard_normal((d, len(norms)))
    return W / np.linalg.norm(W, axis=0) * norms


@pytest.mark.parametrize("d", [2, 6])
def test_the_scale_of_the_error_is_the_standard_deviation_of_the_sum_over_pairs(d):
    m = 500
    norms = np.full(m, (d * (d + 2) / m**2) ** 0.25)  # with the mean fourth power of a unit's
    terms = np.triu(paper.beyond_degree_two(with_norms(d, norms, 0)), 1) * np.outer(norms, norms) / d
    assert 2 * np.linalg.norm(terms) == pytest.approx(pair_error(d, m), rel=0.02)  # they are uncorrelated


def test_without_its_margin_rho_squared_is_the_mean_given_the_norms(monkeypatch):
    monkeypatch.setattr("mdlsweep.models.relu.fisher.wide._REST_MARGIN", 0)
    d, norms = 3, np.linspace(0.2, 1, 12)
    squares = [np.sum(paper.beyond_degree_two(with_norms(d, norms, seed)) ** 2) for seed in range(500)]
    found = wide_rest(d, len(norms), np.sum(norms**2), np.sum(norms**4)) ** 2
    assert abs(found - np.mean(squares)) < 3 * np.std(squares) / math.sqrt(500) < 0.025 * found
