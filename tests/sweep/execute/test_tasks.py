import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.execute.evaluate import Outcomes
from mdlsweep.sweep.execute.tasks import LONGEST, Task, TaskQueue
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.plan.batches import find_batches
from mdlsweep.sweep.plan.ladders import deal
from mdlsweep.sweep.plan.timings import Timings
from tests.sweep.execute.tasks import all_tasks

NETWORKS = {"d": [5, 10], "m": [1000, 4000, 16000], "n": [100, 1000], "alpha": 2}


def all_work(studies, grid=None):
    keyed = map(key_study, parse_config({"grid": grid, "studies": studies}).studies)
    return [item for study in keyed for item in find_batches(study, np.ones(study.config.shape, bool))]


def test_tiny_cells_are_batched_and_each_worker_gets_some():
    tasks = all_tasks(all_work({"gram": {"d": [2, 9], "m": [10, 30_000], "seeds": 5000}}), workers=2)
    assert len(tasks) < 100
    assert max(task.seconds for task in tasks) <= sum(task.seconds for task in tasks) / 4


@pytest.mark.parametrize("shards", [1, 4])
def test_a_sweep_stopped_at_any_share_has_that_share_of_the_seeds_at_every_point(shards):
    work = all_work({"spectrum": {}, "risk": {}}, NETWORKS | {"seeds": 96})
    queues = [all_tasks([w for ladder in shard for w in ladder.work], 2) for shard in deal(work, shards)]
    assert max(len(ladder.work) for tasks in queues for task in tasks for ladder in task.ladders) == 6
    for share in (1 / 3, 2 / 3):
        seeds = {(item.study.name, item.describe()): 0 for item in work}
        for tasks in queues:
            elapsed = np.cumsum([task.seconds for task in tasks])
            for task in tasks[: np.searchsorted(elapsed, share * elapsed[-1])]:
                for item in task.work:
                    seeds[item.study.name, item.describe()] += len(item.seeds)
        assert np.abs(np.array(list(seeds.values())) / 96 - share).max() < 0.1


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_any_stretch_of_a_task_is_exactly_its_cells(data):
    work = all_work({"risk": {}}, NETWORKS | {"m": [300, 1000, 2000], "seeds": 3})
    task = Task(tuple(deal(work, 1)[0]))
    start, stop = sorted(data.draw(st.sets(st.integers(0, len(task.places)), min_size=2, max_size=2)))
    assert sorted(Task(tuple(task.between(start, stop))).places) == sorted(task.places[start:stop])


@pytest.mark.parametrize("seconds", [1e-4, 3, 3600])
def test_once_users_code_is_measured_its_tasks_take_seconds_or_are_one_cell(tmp_path, seconds):
    (tmp_path / "mine.py").write_text("def estimator_mine(data):\n    pass")
    risk = {"plugins": str(tmp_path / "mine.py"), "estimator": "mine", "replicates": 50, "seeds": 4}
    queue = TaskQueue(all_work({"risk": risk}, {"d": 2, "m": 9, "n": [5, 6], "alpha": 2}), Timings(), 2)
    first = queue.take(2)
    assert first.stops() == list(range(1, len(first.places) + 1))
    queue.learn(first, Outcomes(0, [seconds], [], {}))
    queue.add(first.between(1, len(first.places)))
    sizes = [len(task.places) for task in iter(lambda: queue.take(2), None)]
    assert sum(sizes) == 399
    assert max(sizes) <= max(1, 1.5 * LONGEST / seconds)
    assert len(sizes) < 20 or seconds > 1


def test_a_batch_of_very_many_replicates_makes_tasks_of_bounded_size():
    work = all_work({"risk": {"d": 2, "m": 5, "n": 5, "alpha": 2, "seeds": 1, "replicates": 300_000}})
    tasks = all_tasks(work, workers=2)
    assert sum(len(task.places) for task in tasks) == 300_000
    assert max(len(task.places) for task in tasks) <= 40_000


def test_the_time_left_follows_the_first_measured_cell(tmp_path):
    (tmp_path / "mine.py").write_text("def study_f(k, seed):\n    pass")
    study = {"plugins": str(tmp_path / "mine.py"), "k": [1, 2, 3], "seeds": 100}
    queue = TaskQueue(all_work({"f": study}), Timings(), 2)
    first = queue.take(2)
    queue.learn(first, Outcomes(0, [2.0], [], {}))
    assert queue.seconds == pytest.approx(2 * (300 - len(first.places)))
