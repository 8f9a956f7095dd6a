import numpy as np
import xarray as xr
from scipy import stats

from mdlsweep.analysis.summary import estimate
from mdlsweep.report.kinds import gram
from mdlsweep.report.troubles import troubles
from mdlsweep.report.wording import number, ratio, with_interval
from mdlsweep.statuses import encode_reasons


def test_numbers_are_short_and_a_ratio_shows_its_side_of_one():
    assert [number(value) for value in (0, 0.02, -300, 1e4, 2e-5)] == ["0", "0.02", "−300", "10⁴", "2×10⁻⁵"]
    assert [ratio(value) for value in (1.046, 0.9996, 1, 1.46)] == ["1.05", "0.9996", "1", "1.5"]


def test_a_mean_comes_with_its_interval_or_says_why_not():
    draws = xr.DataArray([1.0, 2, 3, 4], dims="seed")
    low, high = stats.ttest_1samp(draws, 0).confidence_interval()
    assert with_interval(estimate(draws)) == f"2.5 (95%: {low:.2g} to {high:.2g})"
    assert with_interval(estimate(1000 + draws)) == "1,002.5 (95%: 1,000.4 to 1,004.6)"
    assert with_interval(estimate(draws[:1])) == "1 (one seed, so no interval)"
    assert "too skewed" in with_interval(estimate(xr.DataArray([1.0] * 9 + [99], dims="seed")))


def test_a_share_of_networks_is_given_as_its_counts(small_tree):
    cube = small_tree["gram"].to_dataset()
    count = int((cube.spectral_deviation.sel(d=5, m=1000) <= 0.5).sum())
    assert f"m = 1,000, {count} of 40 networks have ε₁ ≤ 0.5" in gram.REPORT.findings(cube)[0]


def test_cells_are_grouped_by_cause_and_all_accounted_for():
    texts = [f"m = {m} is less than D = {D}, so no" for m in range(1, 16) for D in (20, 35)]
    texts += [*(f"cause {letter}" for letter in "abcdefghijkl"), "", ""]
    status = xr.DataArray([2] * 42 + [1, 0], {"seed": range(44)})
    found = troubles(
        xr.Dataset({"status": status, "reason": encode_reasons(xr.Variable("seed", np.array(texts, object)))})
    )
    assert (found[0].cause, found[0].count) == ("m = 1, …, 15 is less than D = 20 or 35, so no", 30)
    assert (len(found), sum(each.count for each in found), found[-1].state) == (14, 43, "missing")
