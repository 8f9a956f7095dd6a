import numpy as np
import pytest
import xarray as xr
from scipy import stats

from mdlsweep.analysis.summary import paired_difference, summarise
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
