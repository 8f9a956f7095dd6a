import numpy as np
import pytest
import xarray as xr
from scipy import stats

from mdlsweep.analysis.summary import estimate, paired_difference, summarise, too_skewed
from mdlsweep.errors import SweepError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def risk():
    values = np.random.default_rng(0).normal(size=(2, 6, 3)) + np.arange(6)[:, None]
    coordinates = {"estimator": ["a", "b"], "seed": range(6), "replicate": range(3)}
    return xr.DataArray(values, coordinates, name="risk", attrs={"units": "nat"})


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_the_interval_is_students_over_seeds_and_not_over_cells(risk, confidence):
    test = stats.ttest_1samp(risk.values[0].mean(axis=1), 0)
    mean = risk.values[0].mean()
    expected = [mean, mean / test.statistic, *test.confidence_interval(confidence), 6]
    summary = summarise(risk, confidence=confidence)
    np.testing.assert_allclose(summary.sel(estimator="a"), expected)
    assert list(summary.statistic) == ["mean", "se", "low", "high", "count"]
    assert (summary.name, summary.attrs) == ("risk", {"units": "nat"})


def test_each_network_can_be_summarised_over_its_replicates(risk):
    se = summarise(risk, over="replicate").sel(statistic="se")
    np.testing.assert_allclose(se, stats.sem(risk.values, axis=2))


def test_a_subset_of_seeds_is_averaged_only_on_request(risk):
    risk[0, 5] = np.nan
    np.testing.assert_array_equal(summarise(risk).sel(estimator="a"), [np.nan] * 4 + [5])
    assert summarise(risk).sel(estimator="b").notnull().all()
    assert summarise(risk, skipna=True)[0, 0] == pytest.approx(risk.values[0, :5].mean())


def test_a_subset_of_replicates_is_biased_too(risk):
    risk[0, 5, 0] = np.nan
    np.testing.assert_array_equal(summarise(risk).sel(estimator="a"), [np.nan] * 4 + [5])


def test_one_seed_has_a_mean_and_no_interval(risk):
    summary = summarise(risk.isel(seed=[2], estimator=0))
    np.testing.assert_allclose(summary, [risk.values[0, 2].mean(), np.nan, np.nan, np.nan, 1])


def test_trees_and_lazy_cubes_give_the_same_numbers(risk):
    cube = xr.Dataset({"risk": risk, "level": ("estimator", [1.0, 2.0]), "status": risk.astype(int)})
    lazy = summarise(xr.DataTree.from_dict({"study": cube.chunk(seed=2)}))["study"]
    assert lazy["risk"].chunks is not None
    assert set(lazy.data_vars) == {"risk", "level"}
    np.testing.assert_allclose(lazy["risk"], summarise(risk))
    np.testing.assert_array_equal(lazy["level"], [1, 2])


def test_a_paired_difference_is_the_paired_t_test(risk):
    first, second = risk.values.mean(axis=2)
    expected = stats.ttest_rel(first, second).confidence_interval()
    for difference in paired_difference(risk, "a", "b"), paired_difference(risk.to_dataset(), "a", "b").risk:
        np.testing.assert_allclose(difference.sel(statistic=["low", "high"]), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda risk: summarise(risk, confidence=95), "between 0 and 1"),
        (lambda risk: summarise(risk, over="estimator"), "'seed' or 'replicate'"),
        (lambda risk: summarise(risk.sel(seed=0)), "no dimension 'seed'"),
        (lambda risk: paired_difference(risk, "a", "c"), "'c' is not in the cube, which has a; b"),
        (lambda risk: paired_difference(risk, 1, 2, dim="alpha"), "no axis 'alpha'"),
    ],
)
def test_bad_input_is_named(risk, call, message):
    with pytest.raises(SweepError, match=message):
        call(risk)


@pytest.fixture
def stopped(risk):
    """Estimator a stopped after 4 seeds, and b after 6."""
    skipped = risk.seed >= xr.DataArray([4, 6], {"estimator": ["a", "b"]})
    return risk.where(~skipped).assign_coords(skipped=skipped)


def test_skipped_seeds_are_left_out_but_a_failed_one_still_refuses_the_mean(stopped):
    seeds = stopped.values[0, :4].mean(axis=1)
    expected = [seeds.mean(), stats.sem(seeds), *stats.ttest_1samp(seeds, 0).confidence_interval(), 4]
    for data in (stopped, stopped.chunk(seed=2), stopped.fillna(7)):
        np.testing.assert_allclose(summarise(data).sel(estimator="a"), expected)
    np.testing.assert_allclose(summarise(stopped.to_dataset()).risk.sel(estimator="a"), expected)
    stopped[0, 1, 0] = np.nan
    np.testing.assert_array_equal(summarise(stopped).sel(estimator="a"), [np.nan] * 4 + [3])


def test_a_pair_is_compared_on_the_seeds_that_both_have(stopped):
    first, second = stopped.values[:, :4].mean(axis=2)
    expected = [*stats.ttest_rel(second, first).confidence_interval(), 4]
    for found in paired_difference(stopped, "b", "a"), paired_difference(stopped.to_dataset(), "b", "a").risk:
        np.testing.assert_allclose(found.sel(statistic=["low", "high", "count"]), expected)


def test_a_study_without_seeds_passes_through_a_trees_summary(risk):
    plain = risk.isel(seed=0, replicate=0, drop=True).to_dataset()
    tree = summarise(xr.DataTree.from_dict({"plain": plain, "random": risk.to_dataset()}))
    assert tree["plain"].to_dataset().equals(plain) and "statistic" in tree["random"].dims


def test_skewed_draws_are_doubted_and_normal_ones_seldom():
    random = np.random.default_rng(0)
    normal, heavy = random.normal(size=(2000, 20)), random.lognormal(sigma=2.5, size=(2000, 20))
    expected = stats.skew(heavy, axis=1) ** 2 > 20 / 8
    np.testing.assert_array_equal(too_skewed(heavy), expected)
    assert expected.mean() > 0.9 and too_skewed(normal).mean() < 0.01
    events = xr.DataArray([[1.0] * 6, [0, 1] * 3], dims=["point", "seed"])
    assert estimate(events).doubtful.values.tolist() == [True, False]  # 6 of 6 is not 1 ± 0
