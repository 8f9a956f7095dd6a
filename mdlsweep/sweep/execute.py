"""Feeding tasks to a Dask cluster, a bounded number at a time."""

import math
import queue
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any

from distributed import Client, Future, KilledWorker

from mdlsweep.errors import SweepError
from mdlsweep.sweep.cluster import worker_limits
from mdlsweep.sweep.fingerprint import closure
from mdlsweep.sweep.plan import check_memory
from mdlsweep.sweep.recorder import Record
from mdlsweep.sweep.resources import IDLE_BYTES
from mdlsweep.sweep.tasks import Task, make_tasks, read_inputs
from mdlsweep.sweep.work import Work
from mdlsweep.sweep.worker import failed_task

POLL_SECONDS = 2
BACKLOG = 16  # tasks beyond two a thread: what an adaptive cluster sees as its reason to grow
USABLE = 0.8  # Dask pauses a worker above this share of its memory limit


def _entry() -> Callable[..., dict[str, Any]]:
    """The function that workers run. Being local, it travels by value, so it runs where mdlsweep is not."""

    def mdlsweep_task(code: Any, payload: Any, inputs: Any, idle: float, usable: float) -> dict[str, Any]:
        import distributed

        this = distributed.get_worker()
        name = f"{this.name} ({this.address})"
        try:
            from mdlsweep.sweep.worker import other_code, run_task

            differing = other_code(code)
        except ImportError as error:
            return {"refusal": f"worker {name} cannot import mdlsweep: {error}"}
        if differing:
            return {"refusal": f"worker {name} runs other code in {', '.join(differing[:5])}"}
        if payload is None:
            return {}
        room = usable * (this.memory_manager.memory_limit or float("inf")) - idle
        return (
            {"too_large": True}
            if payload["bytes"] > max(room, 0.1 * idle)
            else run_task(payload, inputs, room)
        )

    return mdlsweep_task


def _accept(result: Mapping[str, Any]) -> None:
    if "refusal" in result:
        raise SweepError(f"{result['refusal']}. Give every worker the driver's mdlsweep, and restart it.")


@dataclass
class _Feed:
    client: Client
    record: Record
    tasks: Iterator[Task]
    code: dict[str, str]
    memory: float
    inputs: dict[str, Any]
    limits: dict[str, tuple[int, float]]
    ahead: deque[Task] = field(default_factory=deque)
    flying: dict[Future, Task] = field(default_factory=dict)
    finished: queue.SimpleQueue[Future] = field(default_factory=queue.SimpleQueue)
    entry: Callable[..., dict[str, Any]] = field(default_factory=_entry)
    reserved: float = 0.0
    submitted: int = 0

    def submit(self, task: Task, workers: list[str] | None = None) -> None:
        self.submitted += 1
        future = self.client.submit(
            self.entry,
            self.code,
            task.payload() | {"bytes": task.bytes},
            self.inputs[task.study.name],
            IDLE_BYTES,
            USABLE,
            # Dask learns the duration of tasks by the first word of their key, and scales a cluster by it.
            key=f"{task.study.config.kind_name}{round(math.log2(1 + task.seconds))}-{uuid.uuid4().hex}",
            priority=-self.submitted,
            workers=workers,
            allow_other_workers=bool(workers),
        )
        self.flying[future] = task
        self.reserved += task.bytes
        future.add_done_callback(self.finished.put)

    def fill(self) -> None:
        threads = sum(threads for threads, _ in self.limits.values())
        while len(self.flying) < 2 * threads + BACKLOG:
            task = self.ahead.popleft() if self.ahead else next(self.tasks, None)
            if task is None:
                break
            if self.flying and self.reserved + task.bytes > self.memory:
                self.ahead.appendleft(task)
                break
            self.submit(task)

    def collect(self, future: Future) -> None:
        task = self.flying.pop(future)
        self.reserved -= task.bytes
        try:
            result = future.result()
        except KilledWorker:
            if not task.retried:
                return self.ahead.extend(task.singly())
            result = failed_task(task.payload(), "Each worker that ran this died. Is it short of memory?")
        except (CancelledError, OSError) as error:
            raise SweepError(
                f"lost the Dask scheduler ({error!r}). Stored cells are safe; run again."
            ) from None
        _accept(result)
        if "too_large" in result:
            self.limits = worker_limits(self.client)
            check_workers(task.work, self.limits)
            fitting = [
                at for at, (_, size) in self.limits.items() if USABLE * size >= task.bytes + IDLE_BYTES
            ]
            return self.submit(task, fitting or None)
        self.record(task, result)
        return future.release()


def check_workers(work: Sequence[Work], limits: Mapping[str, tuple[int, float]]) -> None:
    if limits:
        largest = max(size for _, size in limits.values())
        check_memory(list(work), max(USABLE * largest, 1.1 * IDLE_BYTES), "the largest worker can use")


def execute(client: Client, work: Sequence[Work], record: Record, memory: float = math.inf) -> None:
    """Compute and record the work. Tasks in flight stay within `memory` bytes together."""
    studies = {item.study.name: item.study for item in work}
    code = closure(["mdlsweep.sweep.worker"])
    for study in studies.values():
        code |= study.code
    limits = worker_limits(client)
    check_workers(work, limits)
    for result in client.run(_entry(), code, None, None, 0, 0, on_error="return").values():
        if isinstance(result, dict):  # else the worker has just left
            _accept(result)
    inputs: dict[str, Any] = {}
    for name, study in studies.items():
        # Submitted, not scattered: the scheduler then sends it again if the workers that hold it leave.
        data = read_inputs(study)
        inputs[name] = client.submit(dict, data, pure=False) if data else {}
    tasks = make_tasks(work, max(1, sum(threads for threads, _ in limits.values())))
    feed = _Feed(client, record, tasks, code, memory, inputs, limits)
    polled = time.monotonic()
    try:
        feed.fill()
        while feed.flying:
            try:
                feed.collect(feed.finished.get(timeout=POLL_SECONDS))
            except queue.Empty:
                if client.status != "running":
                    raise SweepError("lost the Dask scheduler. Stored cells are safe; run again.") from None
            if time.monotonic() - polled > POLL_SECONDS and client.status == "running":
                feed.limits, polled = worker_limits(client), time.monotonic()
            feed.fill()
    finally:
        for future in feed.flying:
            future.release()
