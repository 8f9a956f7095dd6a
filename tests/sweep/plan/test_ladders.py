import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.plan.batches import find_batches
from mdlsweep.sweep.plan.ladders import LONGEST_SECONDS, STRETCH, deal, link
from tests.sweep.execute.tasks import all_tasks

GRID = {"d": [5, 10], "m": [1000, 2000, 4000], "n": 1000, "alpha": 2, "seeds": 4}


def studies(grid, **keys):
    return [key_study(study) for study in parse_config({"grid": grid, "studies": keys}).studies]


def all_work(keyed):
    return [item for study in keyed for item in find_batches(study, np.ones(study.config.shape, bool))]


def test_the_networks_of_one_d_and_seed_run_in_a_row_and_cost_less():
    work = all_work(studies(GRID, spectrum={}, risk={}, gram={}))
    ladders = [ladder for ladder in link(work) if len(ladder.work) > 1]
    assert len(ladders) == 2
    for ladder in ladders:
        points = [(item.study.name, item.study.point(item.index()[0])) for item in ladder.work]
        assert [(name, point["m"]) for name, point in points] == [
            (name, m) for m in GRID["m"] for name in ("spectrum", "risk")
        ]
        assert len({point["d"] for _, point in points}) == 1
        assert ladder.times[0] == ladder.work[0].cost.seconds
        assert all(
            0 < t < item.cost.seconds for t, item in zip(ladder.times[1:], ladder.work[1:], strict=True)
        )


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6), st.floats(0.3, 1), st.integers(1, 7))
def test_studies_with_other_seeds_get_each_cell_once_and_share_only_equal_seeds(seed, share, shards):
    keyed = studies(GRID, spectrum={"seeds": [1, 3, 50]}, risk={"seeds": [0, 3, 7, 50], "n": [10, 20]})
    random = np.random.default_rng(seed)
    todo = {study.name: random.random(study.config.shape) < share for study in keyed}
    counts = {name: np.zeros(mask.shape, int) for name, mask in todo.items()}
    for shard in deal([item for study in keyed for item in find_batches(study, todo[study.name])], shards):
        tasks = all_tasks([item for dealt in shard for item in dealt.work], 2)
        for ladder in (each for task in tasks for each in task.ladders):
            assert len({tuple(np.take(w.study.config.grid["seed"], w.seeds)) for w in ladder.work}) == 1
            for item in ladder.work:
                counts[item.study.name].ravel()[item.every_place()] += 1
    np.testing.assert_equal(counts, todo)


def test_one_seed_still_keeps_many_workers_busy():
    work = all_work(studies({"d": 10, "m": list(range(4000, 8000, 250)), "seeds": 1}, spectrum={}))
    assert len(link(work, 1)) == 1
    assert len(link(work, 8)) >= 8


@pytest.mark.parametrize("takers", [1, 100])
def test_a_ladder_of_long_work_is_hardly_longer_than_its_longest_part(takers):
    widths = list(range(100_000, 200_000, 10_000))
    for ladder in link(all_work(studies({"d": 10, "m": widths, "seeds": 500}, spectrum={})), takers):
        longest = max(item.cost.seconds for item in ladder.work)
        assert longest > LONGEST_SECONDS
        assert ladder.cost.seconds <= STRETCH * longest
