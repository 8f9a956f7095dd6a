import numpy as np
import pytest
import xarray as xr
from scipy import integrate, special

from mdlsweep import theory
from mdlsweep.theory.spectrum import limit_eigenvalues


@pytest.mark.parametrize("d", [2, 3, 5, 10, 40])
@pytest.mark.parametrize("degree", range(7))
def test_limits_are_the_funk_hecke_integrals(d, degree):
    def integral(f):
        return integrate.quad(lambda angle: f(angle) * np.sin(angle) ** (d - 2), 0, np.pi, epsabs=1e-13)[0]

    def weighted(angle):
        kappa = (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (2 * np.pi)
        at, at_pole = special.eval_jacobi(degree, (d - 3) / 2, (d - 3) / 2, [np.cos(angle), 1])
        return kappa * at / at_pole

    expected = d * integral(weighted) / integral(lambda angle: 1)
    assert theory.limit_eigenvalue(d, degree) == pytest.approx(expected, rel=1e-6, abs=1e-12)


@pytest.mark.parametrize("d", [2, 5, 10])
def test_limits_sum_to_the_trace(d):
    degrees = np.arange(400)
    masses = theory.limit_eigenvalue(d, degrees) * theory.multiplicity(d, degrees)
    assert masses.sum() == pytest.approx(d / 2, rel=1e-6)
    assert theory.limit_share(d) == pytest.approx(masses[:3].sum() / (d / 2))


@pytest.mark.parametrize("d", [2, 3, 6])
def test_ranks_list_the_limits_in_descending_order(d):
    degrees = np.arange(13)
    limits = np.repeat(theory.limit_eigenvalue(d, degrees), theory.multiplicity(d, degrees).astype(int))
    expected = np.sort(limits[limits > 0])[::-1]
    assert theory.limit_eigenvalue_at_rank(d, np.arange(len(expected)) + 1) == pytest.approx(expected, abs=0)


def test_the_approximation_is_eq_12():
    expected = [11 / (4 * np.pi)] + [1 / 4] * 5 + [1 / (14 * np.pi)] * 14
    assert theory.directions(5) == 20
    assert theory.approx_eigenvalues(5) == pytest.approx(expected)
    assert theory.approx_eigenvalue(5, np.arange(1, 22)) == pytest.approx([*expected, np.nan], nan_ok=True)
    assert sum(expected) / 2.5 == pytest.approx(theory.APPROX_SHARE)


def test_labels_are_kept():
    d, degree = xr.DataArray([5, 10], {"d": [5, 10]}), xr.DataArray([0, 2], {"degree": [0, 2]})
    limits = theory.limit_eigenvalue(d, degree=degree)
    assert (limits.dims, limits.dtype) == (("d", "degree"), float)
    assert limits.sel(d=5, degree=2) == pytest.approx(25 / 1024)


@pytest.mark.parametrize("d", [2, 3, 10])
def test_the_squares_of_all_limit_eigenvalues_sum_to_the_mean_square_of_the_kernel(d):
    def integral(f):
        return integrate.quad(lambda angle: f(angle) * np.sin(angle) ** (d - 2), 0, np.pi, epsrel=1e-13)[0]

    square = integral(lambda a: (d * (np.sin(a) + (np.pi - a) * np.cos(a)) / (2 * np.pi)) ** 2)
    rest = square / integral(np.ones_like) - np.sum(limit_eigenvalues(d) ** 2)
    assert theory.limit_rest(d) ** 2 == pytest.approx(rest, rel=1e-7)
