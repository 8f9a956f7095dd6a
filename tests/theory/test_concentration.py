import numpy as np
import pytest
import xarray as xr
from scipy.special import gammaln

from mdlsweep import theory
from tests.models import paper


def unrefined_rows(W):
    v0, rows, gammas, pairs = paper.unrefined(W)
    return np.array([v0, *rows, *gammas, *pairs])


@pytest.mark.parametrize("d", [2, 5, 8])
@pytest.mark.parametrize(
    ("rows", "constant"), [(paper.refined, theory.lemma2_constant), (unrefined_rows, theory.lemma1_constant)]
)
def test_constants_are_the_largest_simulated_variance(d, rows, constant):
    rng, variances = np.random.default_rng(d), []
    for _ in range(20):
        psi = rows(rng.standard_normal((d, 25_000)))
        variances.append(psi**2 @ (psi**2).T / 25_000 - (psi @ psi.T / 25_000) ** 2)
    mean, error = np.mean(variances, axis=0), np.std(variances, axis=0, ddof=1) / np.sqrt(20)
    top = np.unravel_index(mean.argmax(), mean.shape)
    assert abs(mean[top] - constant(d)) < 4 * error[top] < 0.05 * constant(d)


@pytest.mark.parametrize("d", [5, 6, 10, 20, 40])
def test_constants_are_exact(d):
    def moment(*powers):  # E Π s_i^(2 p_i) on the sphere, whose squared coordinates are Dirichlet
        p = np.array(powers)
        return np.exp(np.sum(gammaln(p + 0.5) - gammaln(0.5)) + gammaln(d / 2) - gammaln(d / 2 + p.sum()))

    def variance(c):  # by the cumulants of Σ c_i z_i², given Σ c_i = 0
        fourth = (48 * np.sum(c**4) + 12 * np.sum(c**2) ** 2) * moment(1, 1, 1, 1)
        return d * (d + 2) * fourth - (d * 2 * np.sum(c**2) * moment(1, 1)) ** 2

    gammas = (np.sqrt(d) * np.eye(d) - 1 / np.sqrt(d)) / np.sqrt(2)
    pair = d**3 * (d + 2) * moment(2, 2) - (d**2 * moment(1, 1)) ** 2
    refined = np.sqrt(1 + 2 / d) * (gammas[0] - gammas[-1] / (np.sqrt(d) + 1))
    with_row = (d + 2) / 2 * (d**2 * moment(3) - 2 * d * moment(2) + moment(1))  # v^(γ)·W_γ
    assert theory.lemma2_constant(d) == pytest.approx(max(variance(refined), (1 + 2 / d) ** 2 * pair))
    assert theory.lemma1_constant(d) == pytest.approx(max(2, with_row, variance(gammas[0]), pair))


def test_the_mean_square_deviation_is_that_of_simulated_networks():
    rng = np.random.default_rng(0)
    U = paper.refined(rng.standard_normal((3, 4000 * 50)) / np.sqrt(50)).reshape(9, 4000, 50)
    squares = ((np.einsum("isj,ksj->sik", U, U) - np.eye(9)) ** 2).sum(axis=(1, 2))
    error, expected = squares.std() / np.sqrt(4000), theory.mean_square_deviation(3, 50)
    assert abs(squares.mean() - expected) < 4 * error < 0.05 * expected


def test_bounds_are_as_printed():
    C, C_bar = theory.lemma1_constant(5), theory.lemma2_constant(5)
    assert 1 - theory.lemma1_bound(5, 1e6, 0.1) == pytest.approx(C * (6 * 7 * 44 / 8) / 1e4)
    assert 1 - theory.lemma2_bound(5, 1e6, 0.1) == pytest.approx(C_bar * (5 * 6 * 7 * 8 / 8) / 1e4)
    assert 1 - theory.lemma3_bound(5, 1e10, 0.1) == pytest.approx(C_bar * 210**3 / 1e8)
    assert 1 - theory.assumption1_bound_sharp(5, 1e6, 0.1) == pytest.approx(540 / 1e4)
    assert theory.lemma3_bound(5, 1000, 0.1) == 0


@pytest.mark.parametrize(
    ("bound", "width"),
    [
        (theory.lemma1_bound, theory.lemma1_width),
        (theory.lemma2_bound, theory.lemma2_width),
        (theory.lemma3_bound, theory.lemma3_width),
        (theory.assumption1_bound_sharp, theory.assumption1_width_sharp),
    ],
)
def test_a_width_is_the_least_that_reaches_the_probability(bound, width):
    d, threshold = xr.DataArray([5, 7], dims="d"), xr.DataArray([0.13, 0.37], dims="threshold")
    m = width(d, threshold, 0.71)
    assert m.dims == ("d", "threshold")
    assert (bound(d, m, threshold) >= 0.71).all()
    assert (bound(d, m - 1, threshold) < 0.71).all()
    assert np.isnan(bound(4, 1e9, 0.1)) == (bound is not theory.assumption1_bound_sharp)
    with pytest.raises(ValueError, match="probability"):
        width(5, 0.1, 95)


def test_a_large_d_does_not_overflow():
    assert theory.lemma3_width(np.array([1000]), 1, 0.5) == pytest.approx(2 * 14 * 1.2575e11**3, rel=0.02)
    assert theory.lemma1_constant(np.array([1000])) == pytest.approx(14, rel=0.02)
