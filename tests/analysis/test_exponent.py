import numpy as np
import pytest
import xarray as xr
from scipy import stats

from mdlsweep.analysis.exponent import fit_exponent
from mdlsweep.errors import SweepError

N = np.array([10, 30, 100, 1000, 5000])


def curves(values):
    return xr.DataArray(values, {"seed": range(len(values)), "n": N})


def test_a_level_shared_by_a_seeds_cells_does_not_widen_the_interval():
    fit = fit_exponent(curves(np.array([[1], [5], [20]]) * N**-0.75), "n")
    assert (fit.low, fit.value, fit.high) == pytest.approx((-0.75, -0.75, -0.75))
    assert str(fit) == "−0.750 (95%: −0.750 to −0.750; n from 10 to 5,000)"


def test_the_interval_is_the_jackknife_over_seeds():
    values = np.random.default_rng(0).gamma(4, size=(7, 5)) / N

    def slope(rows):
        return np.polyfit(np.log(N), np.log(rows.mean(axis=0)), 1)[0]

    pseudovalues = [7 * slope(values) - 6 * slope(np.delete(values, seed, axis=0)) for seed in range(7)]
    half = stats.t.ppf(0.975, 6) * stats.sem(pseudovalues)
    fit = fit_exponent(curves(values), "n")
    assert (fit.low, fit.value, fit.high) == pytest.approx(slope(values) + np.array([-half, 0, half]))


def test_the_window_leaves_out_points_that_a_seed_lacks():
    values = np.ones((2, 1)) / N
    values[0, -1] = np.nan
    assert fit_exponent(curves(values), "n", (30, 1e9)).window == (30, 1000)
    assert fit_exponent(curves(values), "n", (1000, 1e9)) is None


def test_one_seed_gives_no_interval():
    assert str(fit_exponent(curves(np.ones((1, 1)) / N), "n")) == "−1.00 (one seed; n from 10 to 5,000)"


def test_all_other_axes_are_fitted_at_once():
    values = np.random.default_rng(0).gamma(4, size=(2, 3, 6, 5)) / N
    values[1, 2, 0, 1:] = np.nan
    data = xr.DataArray(values, {"d": [2, 3], "estimator": list("abc"), "seed": range(6), "n": N})
    fits = fit_exponent(data, "n", (30, 1e9))
    for d, estimator in [(2, "a"), (2, "c"), (3, "b")]:
        one, fit = (
            fit_exponent(data.sel(d=d, estimator=estimator), "n", (30, 1e9)),
            fits.sel(d=d, estimator=estimator),
        )
        means = data.sel(d=d, estimator=estimator).mean("seed")
        assert fit.value == pytest.approx(np.polyfit(np.log(N[1:]), np.log(means[1:]), 1)[0])
        assert fit.to_array().values == pytest.approx([one.value, one.low, one.high, 30, 5000])
    assert fits.sel(d=3, estimator="c").to_array().isnull().all()


def test_a_relative_axis_is_fitted_by_its_ratio_or_its_value_and_infinity_is_left_out():
    m = xr.DataArray([[10, 21, np.inf], [30, 59, np.inf]], {"d": [2, 3], "m_per_D": [1, 2, 3]})
    data = (1 / m).fillna(0).clip(1e-9).assign_coords(m=m)
    np.testing.assert_allclose(fit_exponent(data, "m").value, -1)
    assert fit_exponent(data.sel(d=2), "m_per_D", (1, 2)).value == pytest.approx(-np.log2(2.1))


def test_each_point_uses_its_own_seeds_and_the_interval_covers():
    random, seeds = np.random.default_rng(0), np.array([12, 16, 24, 40, 60])
    shared, own = random.gamma(9, size=(3000, 60, 1)), random.gamma(9, size=(3000, 60, 5))
    data = xr.DataArray(shared * own / N, {"trial": range(3000), "seed": range(60), "n": N})
    skipped = data.seed >= xr.DataArray(seeds, {"n": N})
    fits = fit_exponent(data.where(~skipped).assign_coords(skipped=skipped), "n")
    means = [data.values[0, :count, place].mean() for place, count in enumerate(seeds)]
    assert fits.value[0] == pytest.approx(np.polyfit(np.log(N), np.log(means), 1)[0])
    assert 0.94 < ((fits.low < -1) & (fits.high > -1)).mean() < 0.975
    assert fit_exponent(data.where(~skipped)[0], "n") is None  # not known to be skipped


def test_what_is_no_numerical_axis_is_refused():
    with pytest.raises(SweepError, match="'m' is not a numerical axis among seed, n"):
        fit_exponent(curves(np.ones((2, 5))), "m")
