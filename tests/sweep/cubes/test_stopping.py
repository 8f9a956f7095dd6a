"""Seeds until a precision is reached."""

import json

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import mdlsweep
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.config.until import Until
from mdlsweep.sweep.cubes.stopping import mean_precision, probability_precision, stop_at, stopping
from mdlsweep.sweep.execute.shard import compute_shard
from mdlsweep.sweep.plan.overview import print_overview
from mdlsweep.workflow import driver
from tests.support import sweep

REPETITIONS = 4000
NOISY = """
import numpy as np

def study_noisy(spread, seed):
    value = 1 + spread * np.random.default_rng(seed).normal()
    return {"value": value, "high": value > 1.1}
"""


def slow_rule(width, goal, least, most):
    """The rule as the docs state it, given the half-width of the first k seeds."""
    missed = [k for k in range(least, most + 1) if width(k) > goal]
    return next((k for k in range(least, most) if not any(k / 1.1 <= j <= k for j in missed)), most)


def student(values):
    return stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) / abs(np.mean(values))


def clopper_pearson(events):
    limits = stats.binomtest(int(np.sum(events)), len(events)).proportion_ci()
    return np.abs(np.array(limits) - np.mean(events)).max()


def event_width(events):
    shares = events.mean(axis=1)
    return max(clopper_pearson(events.ravel()), stats.t.ppf(0.975, len(shares) - 1) * stats.sem(shares))


def used(cube):
    return (cube["status"] != 4).sum("seed").squeeze().values.tolist()


@pytest.fixture
def noisy(tmp_path):
    (tmp_path / "mine.py").write_text(NOISY)

    def studies(until, spread=(0.01, 0.15, 0.3, 3), most=120):
        seeds = {"until": until, "min": 6, "max": most}
        return {"noisy": {"plugins": str(tmp_path / "mine.py"), "spread": list(spread), "seeds": seeds}}

    return studies


@pytest.mark.parametrize("need", [25, 100, 400])
@pytest.mark.parametrize("law", ["normal", "skewed"])
def test_a_mean_still_covers_after_stopping_and_takes_few_more_seeds_than_it_needs(law, need):
    spread, random = 0.05 * np.sqrt(need) / stats.t.ppf(0.975, need - 1), np.random.default_rng(need)
    shape = REPETITIONS, 2 * need + 30
    values = (
        random.normal(1, spread, shape) if law == "normal" else random.gamma(spread**-2, spread**2, shape)
    )
    precision = mean_precision(values)
    stops, rows = stop_at(precision <= 0.05, 16), np.arange(REPETITIONS)
    assert stops.all() and stops.mean() <= 1.3 * need
    means = values.cumsum(axis=1)[rows, stops - 1] / stops
    covered = np.abs(means - 1) <= precision[rows, stops - 1] * means
    # Any rule that stops on a small sample variance loses a point or two at a few dozen seeds.
    assert covered.mean() > 0.95 - 0.4 / need - 3 * np.sqrt(0.95 * 0.05 / REPETITIONS)


@pytest.mark.parametrize("p", [0.02, 0.1, 0.5])
def test_a_probability_still_covers_after_stopping(p):
    events = (np.random.default_rng(0).random((REPETITIONS, 520)) < p).astype(float)
    stops = stop_at(probability_precision(events, 1) <= 0.05, 16)
    hits = events.cumsum(axis=1)[np.arange(REPETITIONS), stops - 1]
    covered = (stats.binom.cdf(hits, stops, p) >= 0.025) & (stats.binom.sf(hits - 1, stops, p) >= 0.025)
    assert covered.mean() > 0.95 - 3 * np.sqrt(0.95 * 0.05 / REPETITIONS)
    need = next(k for k in range(16, 520) if stats.beta.ppf(0.975, p * k + 1, k - p * k) - p <= 0.05)
    assert stops.all() and stops.mean() <= 1.3 * need


def stopped(until, **values):
    """The rule on one grid point of 60 seeds and 2 replicates. A cell whose `x` is NaN is missing."""
    values["status"] = np.isfinite(values["x"]).astype(np.int8)
    arrays = {name: (("d", "seed", "replicate"), array[None]) for name, array in values.items()}
    return stopping(Until(until=until, min=4, max=60), xr.Dataset(arrays), lambda stored: stored)


def test_a_point_stops_once_every_variable_is_precise_and_each_replicate_is_a_trial():
    x = np.random.default_rng(0).normal(1, 0.3, (60, 2))
    found = stopped({"x": 0.3, "high": 0.15}, x=x, high=1.0 * (x > 1))
    k = slow_rule(lambda k: event_width(x[:k] > 1), 0.15, 4, 60)
    assert slow_rule(lambda k: student(x[:k].mean(axis=1)), 0.3, 4, 60) < found.wanted.item() == k < 60
    assert found.precision["x"].item() == pytest.approx(student(x[:k].mean(axis=1)))


def test_replicates_that_always_agree_do_not_make_an_event_look_precise():
    events = np.repeat(np.random.default_rng(0).random((60, 1)) < 0.5, 2, axis=1)
    found = stopped({"x": 0.2}, x=1.0 * events)
    summary = mdlsweep.summarise(xr.DataArray(events[: found.wanted.item()], dims=("seed", "replicate")))
    assert found.stopped.item() and summary.sel(statistic="high") - summary.sel(statistic="mean") <= 0.2


def test_a_variable_that_no_cell_has_needs_the_fewest_seeds():
    seeds = {"until": {"training_time": 0.1}, "min": 2, "max": 5}
    assert used(sweep({"risk": {"d": 2, "m": 9, "n": 5, "alpha": 2, "seeds": seeds}})["risk"]) == 2


def test_seeds_after_a_gap_do_not_count():
    x = np.random.default_rng(0).normal(1, 0.3, (60, 2))
    x[5, 1] = np.nan
    found = stopped({"x": 0.1}, x=x)
    assert not found.stopped.item() and found.wanted.item() > 5
    assert found.precision["x"].item() == pytest.approx(student(x[:5].mean(axis=1)))


def test_each_point_uses_the_seeds_of_the_rule_whatever_else_is_stored(noisy, tmp_path, capsys):
    draws = np.array([np.random.default_rng(seed).normal() for seed in range(120)])
    spreads = (0.01, 0.15, 0.3, 3)

    def rule(goal):
        return [slow_rule(lambda k, s=s: student(1 + s * draws[:k]), goal, 6, 120) for s in spreads]

    def stored():
        everything = {"noisy": noisy({})["noisy"] | {"seeds": 120}}
        return mdlsweep.plan({"results": tmp_path / "r", "studies": everything})["studies"]["noisy"]["done"]

    loose = sweep(noisy({"value": 0.1}), results=tmp_path / "r")["noisy"]
    assert used(loose) == rule(0.1) and len(set(used(loose))) > 2
    before = stored()
    assert before <= 1.1 * sum(rule(0.1))
    capsys.readouterr()
    tight = sweep(noisy({"value": 0.07}), results=tmp_path / "r")["noisy"]
    assert used(tight) == rule(0.07)
    assert f"Computed {stored() - before} cells" in capsys.readouterr().err
    assert [each["point"] for each in json.loads(tight.attrs["at_max"])] == [{"spread": 3}]
    assert (tight["value"].isnull() == tight["skipped"]).all()

    again = sweep(noisy({"value": 0.1}), results=tmp_path / "r")["noisy"]
    assert "Comput" not in capsys.readouterr().err
    xr.testing.assert_equal(again.to_dataset(), loose.to_dataset())


def test_shards_in_any_order_stop_each_point_where_one_job_does(noisy, tmp_path):
    studies = noisy({"high": 0.2}, most=60)
    config = parse_config({"results": tmp_path / "r", "studies": studies, "run": {"shards": 3}})
    with driver.started(config, sharded=True) as (plan, planned):
        assert planned.shards == 3
        for shard in (2, 0, 1):
            compute_shard(plan.folder, planned.name, shard, 0)
    cube = mdlsweep.load(tmp_path / "r", partial=True)["noisy"]
    events = sweep({"noisy": studies["noisy"] | {"seeds": 60}})["noisy"]["high"].values
    assert used(cube) == [slow_rule(lambda k, e=e: event_width(e[:k, None]), 0.2, 6, 60) for e in events]
    assert set(np.unique(cube["status"])) == {1, 4}


def test_a_built_in_probability_stops_at_its_widest_threshold():
    gram = {"d": 2, "m": [3, 60, 5000], "epsilon": [0.3, 0.5]}
    cube = sweep({"gram": gram | {"seeds": {"until": {"assumption1_probability": 0.15}, "max": 80}}})["gram"]
    deviations = sweep({"gram": gram | {"seeds": 80}})["gram"]["spectral_deviation"].values[0]
    assert used(cube) == [
        slow_rule(lambda k, e=e: max(clopper_pearson(e[:k] <= t) for t in (0.3, 0.5)), 0.15, 16, 80)
        for e in deviations
    ]
    assert cube["seeds_used"].values[0].tolist() == used(cube)


def test_replicates_are_averaged_and_an_undefined_point_stops_at_once():
    risk = {"d": 2, "m": [3, 40], "n": 30, "alpha": 2, "replicates": 2}
    cube = sweep({"risk": risk | {"seeds": {"until": {"kl": 0.3}, "min": 4, "max": 40}}})["risk"]
    means = sweep({"risk": risk | {"seeds": 40}})["risk"]["kl"].sel(m=40).mean("replicate").values.ravel()
    assert used(cube.to_dataset().isel(replicate=0)) == [
        4,
        slow_rule(lambda k: student(means[:k]), 0.3, 4, 40),
    ]


@pytest.mark.parametrize(("between", "cheaper"), [(1, "seeds"), (0, "replicates")])
def test_the_plan_estimates_what_is_left_and_what_is_cheaper(tmp_path, capsys, between, cheaper, monkeypatch):
    """`risk` shares its network between replicates. Its values are replaced by ones of known variance."""
    from mdlsweep.sweep.plan import precision

    def with_known_variance(study, folder):
        stored, random = read(study, folder), np.random.default_rng(0)
        seeds = np.broadcast_to(study.config.numbers("seed"), stored.status.shape).astype(int)
        values = (
            10
            + between * random.normal(size=1000)[seeds]
            + (1.01 - between) * random.normal(size=seeds.shape)
        )
        stored.status[seeds < 100], stored.values["kl"][seeds < 100] = 1, values[seeds < 100]
        return stored

    read = precision.read_seeds
    monkeypatch.setattr("mdlsweep.sweep.plan.planning.read_seeds", with_known_variance)
    risk = {"d": 5, "m": 9000, "n": 30, "alpha": 2, "replicates": 2, "seeds": {"until": {"kl": 0.008}}}
    plan = mdlsweep.plan({"results": tmp_path, "studies": {"risk": risk}})
    need = (1.96 / 0.08) ** 2 * (1 if between else 0.5)
    assert plan["studies"]["risk"]["cells"] / 2 == pytest.approx(1.1 * need, rel=0.35)
    print_overview(plan)
    assert f"{cheaper} buy precision more cheaply" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("seeds", "said"),
    [
        ({"until": {"rsik": 0.1}}, "did you mean 'risk'"),
        ({"until": {"bound_misspecification": 0.1}}, "does not vary with the seed"),
        ({"until": {"risk": 0.1}, "min": 20, "max": 10}, "min, 20, is above max, 10"),
        ({"until": {"risk": 5}}, "below 1"),
        ({"until": "risk"}, "as in {risk: 0.05}"),
        ({"min": 5}, "until"),
        ({"until": {"risk": 0.1}, "maximum": 9}, "maximum: unknown key"),
    ],
)
def test_a_bad_form_is_refused_by_name(seeds, said):
    with pytest.raises(mdlsweep.SweepError, match=said):
        parse_config({"studies": {"risk": {"d": 2, "m": 9, "n": 9, "alpha": 2, "seeds": seeds}}})
