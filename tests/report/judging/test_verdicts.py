import numpy as np
import pytest
import xarray as xr
from scipy import stats

from mdlsweep.report.judging.verdicts import (
    Verdict,
    always_at_most,
    event_at_least,
    mean_at_most,
    mean_within,
    probability_at_least,
)

pytestmark = pytest.mark.filterwarnings("error")

UNCHECKED, HELD, VACUOUS, UNDECIDED, VIOLATED = Verdict


def cells(values):
    values = np.asarray(values, dtype=float)
    return xr.DataArray(values, dims=["point", "seed", "replicate"][: values.ndim])


def noise(*shape):
    return cells(np.random.default_rng(0).normal(size=shape))


def verdicts(judgements):
    (judgement,) = judgements
    return judgement.verdict.values.tolist()


def test_an_exact_inequality_allows_only_rounding_and_the_stated_error():
    measured, bound = (
        cells([1, 2 + 1e-12, 2.001, 2.001, 1, 9, np.nan, 1]),
        cells([2, 2, 2, 2, 8, 8, 2, np.nan]),
    )
    tolerance = cells([0, 0, 0, 0.01, 0, 0, 0, 0])
    judgements = always_at_most(measured, bound, tolerance=tolerance, vacuous_above=5)
    assert verdicts(judgements) == [HELD, HELD, VIOLATED, HELD, VACUOUS, VIOLATED, UNCHECKED, UNCHECKED]
    assert judgements[0].slack[0] == 2


def test_a_mean_is_judged_by_one_sided_t_tests_with_bonferroni_for_violations():
    measured = noise(400, 8) + cells(np.linspace(-3, 8, 400))
    above, below = (
        stats.ttest_1samp(measured, 0, axis=1, alternative=side).pvalue for side in ("greater", "less")
    )
    expected = np.select([above < 0.001 / 400, below <= 0.025], [VIOLATED, HELD], UNDECIDED)
    assert set(expected) == {HELD, UNDECIDED, VIOLATED}
    assert verdicts(mean_at_most(measured, 0, ratio=False)) == expected.tolist()


def test_a_bound_met_with_equality_at_many_points_is_not_violated():
    for judgement in mean_at_most(10 + noise(2000, 5, 4), 10):
        assert judgement.count(VIOLATED) == 0
        assert judgement.count(HELD) / judgement.checked == pytest.approx(0.025, abs=0.012)


def test_the_sides_are_paired():
    shared = 100 * noise(1, 6)
    assert verdicts(mean_at_most(shared, shared + 0.01)) == [HELD]


def test_one_bad_network_is_found_though_the_pool_holds():
    measured = 1 + 0.001 * noise(1, 30, 6)
    measured[0, 7] += 1.5
    each, pooled = mean_at_most(measured, 2)
    assert (each.basis, pooled.basis) == ("each network", "pooled over seeds")
    assert np.flatnonzero(each.verdict == VIOLATED).tolist() == [7]
    assert verdicts([pooled]) == [HELD]


def test_without_replicates_the_verdict_is_pooled_and_one_cell_decides_nothing():
    (judgement,) = mean_at_most(cells([[[0.1]], [[9]]]), 1)
    assert judgement.basis == "pooled over seeds"
    assert verdicts([judgement]) == [UNDECIDED, UNDECIDED]


def test_networks_without_a_bound_leave_the_pool_on_both_sides():
    (judgement,) = mean_at_most(cells([[1, 1, 1, 50]]), cells([[2, 2, 2, np.nan]]))
    assert (judgement.verdict.item(), judgement.slack.item()) == (HELD, 2)


def test_integration_error_is_not_averaged_away():
    measured = cells(np.full((1, 50), 1.01))
    assert verdicts(mean_at_most(measured, 1)) == [VIOLATED]
    assert verdicts(mean_at_most(measured, 1, error=0.01)) == [UNDECIDED]


def test_a_bound_above_the_trivial_one_is_vacuous_unless_violated():
    measured = cells([1, 1, 9]) + 0.01 * noise(3, 5)
    assert verdicts(mean_at_most(measured, cells([2, 4, 4]), vacuous_above=3)) == [
        HELD,
        VACUOUS,
        VIOLATED,
    ]


def test_equivalence_needs_evidence_on_both_sides():
    ratios, spread = cells([0.78, 0.82, 1.23, 1.27, 1]), cells([0.001] * 4 + [0.9])
    judgements = mean_within(ratios + spread * noise(5, 6), 1, 1.25)
    assert verdicts(judgements) == [VIOLATED, HELD, HELD, VIOLATED, UNDECIDED]


def test_a_probability_is_judged_by_clopper_and_pearson():
    successes = np.arange(101)
    tests = [stats.binomtest(k, 100) for k in successes]
    held = [test.proportion_ci(0.95).low >= 0.6 for test in tests]
    violated = [test.proportion_ci(1 - 2 * 0.001 / 101).high < 0.6 for test in tests]
    expected = np.select([violated, held], [VIOLATED, HELD], UNDECIDED).tolist()
    assert verdicts(probability_at_least(cells(successes / 100), xr.DataArray(100), 0.6)) == expected


def test_a_probability_bound_of_zero_is_vacuous():
    judgements = probability_at_least(
        cells([0, 1, 1, np.nan]), cells([9, 9, 9, 0]), cells([0, 0, np.nan, 0.5])
    )
    assert verdicts(judgements) == [VACUOUS, VACUOUS, UNCHECKED, UNCHECKED]


def test_an_event_pools_every_cell_as_a_trial():
    each, pooled = event_at_least(cells(np.ones((1, 5, 4))), 0.8)  # 0.8^20 < 0.025 < 0.8^4
    assert (each.count(UNDECIDED), pooled.count(HELD)) == (5, 1)
