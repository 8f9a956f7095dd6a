"""Computing work, wherever that is done, and storing what comes of it."""

import json
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.statuses import FAILED
from mdlsweep.sweep.execute import worker
from mdlsweep.sweep.execute.evaluate import Outcomes, evaluate, one_thread
from mdlsweep.sweep.execute.progress import Progress
from mdlsweep.sweep.execute.tasks import Computed, Record, Task, TaskQueue
from mdlsweep.sweep.keys.fingerprint import closure
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.keys.running_code import check_own_code
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.batches import Batch
from mdlsweep.sweep.plan.resources import local_workers
from mdlsweep.sweep.plan.shards import Shard, segment_prefix
from mdlsweep.sweep.plan.timings import Timings
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.segments import Writer

if TYPE_CHECKING:
    from distributed import Client

    #: A client's cluster, the one at an address, a local one of that many cores, or with 0 this very process.
    Where = Client | str | int

#: Measured times are saved at intervals that double up to this, so that a stopped run has left some.
SAVE_TIMINGS_SECONDS = 30


def _inputs(study: Study) -> dict[str, Any]:
    """The study's data files. They and their readers must still be those that its keys were made from."""
    inputs = dict(study.config.kind.inputs(study.config.settings))
    check_own_code({name: mark for name, mark in study.keys.assembly.items() if name in sys.modules})
    now = key_study(study.config).keys
    if (now.labels, now.recipe_grid) != (study.keys.labels, study.keys.recipe_grid):
        raise SweepError(f"the code or data of {study.name} changed since this run was planned; run it again")
    return inputs


@contextmanager
def _computing(
    work: Sequence[Batch], record: Record, where: "Where", timings: Timings, progress: Progress
) -> Iterator[Callable[[Sequence[Batch]], None]]:
    """A function that computes work of the same studies as `work`, which says how much to expect."""
    studies = {item.study.name: item.study for item in work}
    code = closure([worker.__name__, "mdlsweep.sweep.execute.evaluate"])
    for study in studies.values():
        code |= study.keys.code

    def store(task: Task, outcomes: Outcomes) -> None:
        failed = 0
        for computed in task.computed(outcomes):
            record(computed)
            failed += int((computed.cells.rows["status"] == FAILED).sum())
        progress.advance(len(outcomes.seconds), failed, float(np.nansum(outcomes.seconds)), outcomes.set_up)

    def here(work: Sequence[Batch]) -> None:
        tasks = TaskQueue(work, timings, workers=1)
        with one_thread():
            while task := tasks.take(workers=1):
                for outcomes in evaluate(task.payload(), inputs):
                    tasks.learn(task, outcomes)
                    store(task, outcomes)

    run, memory = f"mdlsweep-{uuid.uuid4().hex}", None
    with ExitStack() as stack:
        if isinstance(where, int) and where:
            where, memory = local_workers(list(map(timings.corrected, work)), where)
            stack.enter_context(closing(worker.processes(run, code))).start(where)  # while Dask is imported
        inputs = {name: _inputs(study) for name, study in studies.items()}
        if isinstance(where, int) and not where:
            check_own_code(code)
            for module in code:
                import_module(module)
            yield here
            return

        from mdlsweep.sweep.execute.cluster import connect, local_client
        from mdlsweep.sweep.execute.dispatch import Dispatcher

        if isinstance(where, int):
            client = stack.enter_context(local_client(where))
        else:
            client = stack.enter_context(connect(where)) if isinstance(where, str) else where
        with Dispatcher(client, run, json.dumps(code), inputs, store, progress, memory) as dispatcher:
            yield lambda work: dispatcher.compute(work, timings)


def compute_work(work: Sequence[Batch], record: Record, where: "Where") -> None:
    with _computing(work, record, where, Timings(), Progress(quiet=True)) as compute:
        compute(work)


@contextmanager
def recording(folder: Folder, prefix: str, studies: Iterable[Study]) -> Iterator[Record]:
    """A function that stores cells, in one new file for each kind, layout and environment."""
    recipes: dict[str, dict[str, Any]] = {}
    for study in studies:
        recipes.setdefault(study.config.kind_name, {}).update(study.keys.recipes)
    writers: dict[str, Writer] = {}
    with ExitStack() as stack:

        def record(computed: Computed) -> None:
            kind = computed.study.config.kind_name
            if (key := str((kind, computed.layout, computed.environment))) not in writers:
                header = {
                    "layout": computed.layout,
                    "recipes": recipes[kind],
                    "environment": computed.environment,
                }
                writers[key] = stack.enter_context(closing(Writer(folder.store, kind, prefix, header)))
            writers[key].append(computed.cells.encode())

        yield record


def compute_shard(folder: Folder, run: str, shard: int, where: "Where") -> None:
    own = Shard(folder, run, shard)
    if not (work := own.expected()):
        return
    timings, job = Timings.read(folder), f"{run}-{shard}"
    began = saved = time.monotonic()
    studies = {item.study.name: item.study for item in work}.values()
    with recording(folder, segment_prefix(run, shard), studies) as store, Progress() as progress:

        def record(computed: Computed) -> None:
            nonlocal saved
            store(computed)
            if time.monotonic() - saved > min(saved - began, SAVE_TIMINGS_SECONDS):
                timings.write(folder, job)
                saved = time.monotonic()

        rounds = own.rounds(work)
        first = next(rounds, [])
        progress.expect(sum(item.cells for item in first))
        with _computing(work, record, where, timings, progress) as compute:
            compute(first)
            for further in rounds:
                progress.expect(sum(item.cells for item in further))
                compute(further)
    timings.learn_step("cells", progress.busy_seconds)
    timings.write(folder, job)
