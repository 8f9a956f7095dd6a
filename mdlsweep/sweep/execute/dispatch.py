"""Feeding tasks to a Dask cluster, a bounded number at a time."""

import json
import math
import queue
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from distributed import Client, Future, KilledWorker, get_worker

from mdlsweep.errors import SweepError
from mdlsweep.sweep.execute.cluster import worker_limits
from mdlsweep.sweep.execute.evaluate import failed
from mdlsweep.sweep.execute.recording import Record
from mdlsweep.sweep.execute.tasks import Task, make_tasks, read_inputs
from mdlsweep.sweep.execute.worker import report
from mdlsweep.sweep.keys.fingerprint import closure
from mdlsweep.sweep.plan.batches import Work
from mdlsweep.sweep.plan.chains import Chain, link
from mdlsweep.sweep.plan.planning import check_memory
from mdlsweep.sweep.plan.resources import IDLE_BYTES

POLL_SECONDS = 2
BACKLOG = 16  # tasks beyond two a thread: what an adaptive cluster sees as its reason to grow
USABLE = 0.8  # Dask pauses a worker above this share of its memory limit
DIED = "Each worker that ran this died. Is it short of memory?"
LOST = "lost the Dask scheduler. Stored cells are safe; run again."


def _entry() -> Callable[..., dict[str, Any]]:
    """The function that workers run. Being local, it travels by value, so it runs where mdlsweep is not."""

    def mdlsweep_task(
        code: str, payload: str = "", inputs: Any = None, size: float = 0, dask_worker: Any = None
    ) -> dict[str, Any]:
        this = dask_worker or get_worker()  # `client.run` passes it, and a task does not
        name = f"{this.name} ({this.address})"
        try:
            from mdlsweep.sweep.execute.worker import other_code, run_task

            differing = other_code(json.loads(code))
        except ImportError as error:
            return {"refusal": f"worker {name} cannot import mdlsweep: {error}"}
        if differing:
            return {"refusal": f"worker {name} runs other code in {', '.join(differing[:5])}"}
        room = USABLE * (this.memory_manager.memory_limit or math.inf) - IDLE_BYTES
        if not payload or size > room:
            return {}
        return run_task(json.loads(payload), inputs, size, room)

    return mdlsweep_task


def _accept(result: Mapping[str, Any]) -> None:
    if "refusal" in result:
        raise SweepError(f"{result['refusal']}. Give every worker the driver's mdlsweep, and restart it.")


def _check_workers(work: Sequence[Work], limits: Mapping[str, tuple[int, float]]) -> None:
    if limits:
        check_memory(work, USABLE * max(size for _, size in limits.values()), "the largest worker can use")


@dataclass
class _Feed:
    client: Client
    record: Record
    tasks: Iterator[Task]
    code: str
    inputs: dict[str, Any]
    limits: dict[str, tuple[int, float]]
    memory: float | None
    ahead: deque[Task] = field(default_factory=deque)
    #: Dask blames every task that waits on a dying worker. These get a last try, each alone.
    suspects: list[Task] = field(default_factory=list)
    flying: dict[Future, Task] = field(default_factory=dict)
    finished: queue.SimpleQueue[Future] = field(default_factory=queue.SimpleQueue)
    entry: Callable[..., dict[str, Any]] = field(default_factory=_entry)
    reserved: float = 0.0
    submitted: int = 0

    def submit(self, task: Task, workers: list[str] | None = None) -> None:
        self.submitted += 1
        kind = task.work[0].study.config.kind_name
        future = self.client.submit(
            self.entry,
            self.code,
            json.dumps(task.payload()),  # as text, or Dask would search each list in it for futures
            {name: self.inputs[name] for name in task.studies},
            task.bytes,
            # Dask learns the duration of tasks by the first word of their key, and scales a cluster by it.
            key=f"{kind}{round(math.log2(1 + task.seconds))}-{uuid.uuid4().hex}",
            priority=-self.submitted,
            workers=workers,
            allow_other_workers=bool(workers),
        )
        self.flying[future] = task
        self.reserved += task.bytes
        future.add_done_callback(self.finished.put)

    def fill(self) -> None:
        threads = sum(threads for threads, _ in self.limits.values())
        while len(self.flying) < (2 * threads + BACKLOG if self.memory is None else max(1, 2 * threads)):
            task = self.ahead.popleft() if self.ahead else next(self.tasks, None)
            if task is None:
                break
            if self.flying and self.memory is not None and self.reserved + task.bytes > self.memory:
                self.ahead.appendleft(task)
                break
            self.submit(task)
        if self.suspects and not self.flying:
            self.submit(self.suspects.pop())

    def collect(self, future: Future) -> None:
        task = self.flying.pop(future)
        self.reserved -= task.bytes
        try:
            result = future.result()
        except KilledWorker:
            if task.retries < 2:
                (self.suspects if task.retries else self.ahead).extend(task.singly())
                return
            result = report(failed(task.payload(), DIED), {})
        except (CancelledError, OSError):
            raise SweepError(LOST) from None
        finally:
            future.release()
        _accept(result)
        if result:
            self.record(task, result)
        elif any(len(chain.work) > 1 for chain in task.chains):  # its parts need less memory apart
            self.ahead.extend(Task((Chain.alone(item),)) for item in task.work)
        else:  # too large for the worker that it went to
            self.limits = worker_limits(self.client)
            _check_workers(task.work, self.limits)
            needed = (task.bytes + IDLE_BYTES) / USABLE
            self.submit(task, [at for at, (_, size) in self.limits.items() if size >= needed] or None)

    def run(self) -> None:
        polled = time.monotonic()
        self.fill()
        while self.flying:
            with suppress(queue.Empty):
                self.collect(self.finished.get(timeout=POLL_SECONDS))
            if self.client.status != "running":
                raise SweepError(LOST)
            if time.monotonic() - polled > POLL_SECONDS:
                self.limits, polled = worker_limits(self.client), time.monotonic()
            self.fill()


def execute(client: Client, work: Sequence[Work], record: Record, memory: float | None = None) -> None:
    """Compute and record the work.

    `memory` marks a cluster of fixed size on one machine, whose tasks in flight must share that many bytes.
    """
    studies = {item.study.name: item.study for item in work}
    fingerprints = closure(["mdlsweep.sweep.execute.worker"])
    for study in studies.values():
        fingerprints |= study.code
    code, limits = json.dumps(fingerprints), worker_limits(client)
    _check_workers(work, limits)
    for address, result in client.run(_entry(), code, on_error="return").items():
        if not isinstance(result, OSError):  # else the worker has just left
            _accept(
                {"refusal": f"worker {address} failed: {result!r}"}
                if isinstance(result, Exception)
                else result
            )
    inputs: dict[str, Any] = {}
    for name, study in studies.items():
        # Submitted, not scattered: the scheduler then sends it again if the workers that hold it leave.
        data = read_inputs(study)
        inputs[name] = client.submit(dict, data, pure=False) if data else {}
    workers = max(1, sum(threads for threads, _ in limits.values()))
    feed = _Feed(client, record, make_tasks(link(work, workers), workers), code, inputs, limits, memory)
    try:
        feed.run()
    finally:
        for future in feed.flying:
            future.release()
