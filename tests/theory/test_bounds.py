import math

import numpy as np
import pytest
import xarray as xr
from scipy import integrate, stats

from mdlsweep import theory

MU = np.array([0.9, 0.25, 0.02])
SUMS = len(MU), np.log(MU).sum(), (MU**-0.5).sum()


@pytest.mark.parametrize("epsilon1", [0, 0.3])
def test_terms_are_those_of_equation_13(epsilon1):
    n, alpha, sigma, beta, trace = 70, 1.5, 0.4, 0.03, 2.4
    c = (1 + epsilon1) * np.sqrt(MU / (alpha * sigma**2))
    code = alpha * 3 * (math.log(n) + 1) / (2 * n) + alpha / n * np.sum(np.log(c) + 1 / (c * math.sqrt(n)))
    tail = 2 * (1 + epsilon1) * (beta + epsilon1 / (1 - epsilon1)) * trace / sigma**2
    assert theory.bound_code(n, alpha, sigma, *SUMS, epsilon1) == pytest.approx(code)
    assert theory.bound_tail(sigma, beta, trace, epsilon1) == pytest.approx(tail)


def test_two_spare_points_cover_odd_counts_and_one_does_not():
    n = np.arange(1, 3000)
    counts = np.ceil(np.sqrt(n[:, None] * MU / 2)).astype(int) | 1
    needed = 2 * np.log(counts).sum(axis=1) / n + 3 / n
    assert np.all(needed <= theory.bound_code(n, 2, 1, *SUMS, spare_points=2))
    assert np.any(needed > theory.bound_code(n, 2, 1, *SUMS))


def test_bounds_keep_labels_and_are_nan_without_assumption_1():
    epsilon1, n = xr.DataArray([0.5, 1.0, 3.0], dims="seed"), xr.DataArray([10, 100], dims="n")
    code = theory.bound_code(n, 2, 1, *SUMS, epsilon1)
    assert set(code.dims) == {"n", "seed"}
    assert code.isnull().any("n").values.tolist() == [False, True, True]
    assert theory.bound_tail(1, 0.02, 2.5, epsilon1).isnull().values.tolist() == [False, True, True]


@pytest.mark.parametrize("d", [1, 5])
def test_worst_null_risk_is_that_of_a_radial_function(d):
    alpha, sigma, top = 3, 0.5, 0.9
    rate = (1 - 1 / alpha) / alpha / (2 * sigma**2)
    affinity = integrate.quad(lambda r: math.exp(-rate * top * r * r / d) * stats.chi.pdf(r, d), 0, 20)[0]
    assert theory.worst_null_risk(alpha, sigma, top, d) == pytest.approx(-alpha * math.log(affinity))
