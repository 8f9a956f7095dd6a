from dataclasses import replace

import numpy as np
import pytest

from mdlsweep.sweep.config.studies import Run, parse_config
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.plan import resources
from mdlsweep.sweep.plan.batches import find_batches
from mdlsweep.sweep.plan.ladders import Ladder
from mdlsweep.sweep.plan.resources import local_workers, memory_limit, shard_request


def hours_of_work(size):
    gram = key_study(parse_config({"studies": {"gram": {"d": 5, "m": 10, "seeds": 64}}}).studies[0])
    (work,) = find_batches(gram, np.ones(gram.config.shape, bool))
    return replace(work, cost=work.cost._replace(seconds=3600, bytes=size))


def test_a_job_asks_for_what_its_work_needs_unless_told_and_for_more_on_a_retry():
    ladders = [Ladder.alone(hours_of_work(2e9))]
    request = shard_request(ladders, Run())
    assert request.cpus * request.minutes > 64 * 60
    assert request.megabytes > request.cpus * 2000
    told = shard_request(ladders, Run(cpus=4, memory_gb=10, minutes=30))
    assert (told.cpus, told.megabytes, told.minutes) == (4, 10_000, 30)
    assert told.on_attempt(1) == told
    assert (told.on_attempt(3).megabytes, told.on_attempt(3).minutes) == pytest.approx((22_500, 120))


@pytest.mark.parametrize("size", [1e5, 3e8])
def test_a_job_keeps_every_cpu_busy_in_the_memory_that_it_asked_for(monkeypatch, size):
    work = hours_of_work(size)
    request = shard_request([Ladder.alone(work)], Run(cpus=16))
    monkeypatch.setattr(resources, "memory_limit", lambda: request.megabytes * 1e6)
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 1e12}))
    workers, shared = local_workers([work], request.cpus)
    assert workers == 16 and shared >= 16 * size


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("0::/slurm/job/step", "slurm/job/memory.max"),
        ("4:memory:/slurm/job/step", "memory/slurm/job/memory.limit_in_bytes"),
    ],
)
def test_the_limit_of_an_enclosing_control_group_counts(tmp_path, line, file):
    for name, text in {
        "proc/self/cgroup": line,
        f"sys/fs/cgroup/{file}": "1234567",
        "sys/fs/cgroup/slurm/memory.max": "max",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory_limit(tmp_path) == 1234567


def test_no_more_workers_start_than_the_limit_on_open_files_allows(monkeypatch):
    monkeypatch.setattr(resources, "memory_limit", lambda: 1e12)
    for files, workers in (50, 6), (1024, 100):
        monkeypatch.setattr("resource.getrlimit", lambda _, files=files: (files, files))
        many = replace(hours_of_work(1e5), seeds=np.arange(500))
        assert local_workers([many], 100)[0] == workers
