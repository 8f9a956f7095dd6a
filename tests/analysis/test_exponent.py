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


def test_other_axes_are_refused():
    with pytest.raises(SweepError, match="select a slice"):
        fit_exponent(curves(np.ones((2, 5))).expand_dims(d=[2, 3]), "n")
