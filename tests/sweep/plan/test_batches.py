import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlsweep.sweep.config.file import read_config
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.plan.batches import SPLIT_SECONDS, find_batches
from mdlsweep.sweep.plan.ladders import deal
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.workflow.installation import CONFIGS
from tests.sweep.execute.tasks import all_tasks


def study(kind, **keys):
    return key_study(parse_config({"studies": {kind: keys}}).studies[0])


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6), st.floats(0.05, 1), st.integers(1, 7), st.integers(1, 50))
def test_shards_and_tasks_hold_each_cell_to_do_exactly_once(seed, share, shards, workers):
    risk = study("risk", d=[2, 9], m=[99, 9000], n=[9, 1e9], alpha=[2, 3], seeds=5, replicates=2)
    todo = np.random.default_rng(seed).random(risk.config.shape) < share
    counts = np.zeros(todo.shape, dtype=int)
    for shard in deal(find_batches(risk, todo), shards) if todo.any() else []:
        for task in all_tasks([item for ladder in shard for item in ladder.work], workers):
            for work in task.work:
                counts.ravel()[work.every_place()] += 1
    np.testing.assert_array_equal(counts, todo)


def test_a_million_replicates_are_planned_in_small_parts():
    risk = study("risk", d=2, m=5, n=5, alpha=2, seeds=1, replicates=1e6)
    work = find_batches(risk, np.ones(risk.config.shape, bool))
    assert sum(item.cells for item in work) == 10**6
    assert max(item.seconds for item in work) <= SPLIT_SECONDS


def test_work_of_many_minutes_is_split():
    risk = study("risk", d=5, m=1e5, n=1e8, alpha=2, seeds=1, replicates=4)
    assert [work.cells for work in find_batches(risk, np.ones(risk.config.shape, bool))] == [1] * 4


def test_the_cluster_sweep_is_thousands_of_core_hours_in_balanced_shards(tmp_path):
    plan = make_plan(parse_config(read_config(CONFIGS / "cluster.yaml") | {"results": tmp_path}))
    loads = [sum(work.seconds for work in shard) for shard in deal(plan.work, plan.config.run.shards)]
    assert sum(loads) > 2000 * 3600
    assert max(loads) / np.mean(loads) < 1.02
