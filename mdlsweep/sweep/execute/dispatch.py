"""Feeding tasks to a Dask cluster, a bounded number at a time, and hearing what becomes of them."""

import json
import math
import pickle
import queue
import signal
import time
import uuid
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from distributed import Client, Future, KilledWorker, get_worker

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.axes import spell_point
from mdlsweep.sweep.execute.cluster import worker_limits
from mdlsweep.sweep.execute.evaluate import Outcomes, failure
from mdlsweep.sweep.execute.process import spell_status
from mdlsweep.sweep.execute.progress import Progress
from mdlsweep.sweep.execute.tasks import Task, TaskQueue
from mdlsweep.sweep.execute.worker import News
from mdlsweep.sweep.plan.batches import Batch
from mdlsweep.sweep.plan.ladders import Ladder
from mdlsweep.sweep.plan.resources import IDLE_BYTES, check_memory
from mdlsweep.sweep.plan.timings import Timings

POLL_SECONDS = 2
BACKLOG = 16  # tasks beyond two a thread: what an adaptive cluster sees as its reason to grow
USABLE = 0.8  # of a worker's memory limit
#: A task that has taken this many times its prediction, and this many seconds, gives back its other cells.
OVERDUE = 3, 1.0
#: A cell that has taken this many times its task's prediction, and this many seconds, is named.
SLOW = 5, 30.0
LOST = "lost the Dask scheduler. Stored cells are safe; run again."


def _entry() -> Callable[..., News]:
    """The function that workers run. Being local, it travels by value, so it runs where mdlsweep is not."""

    def mdlsweep_task(
        run: str, code: str, task: bytes | None, inputs: Any = None, dask_worker: Any = None
    ) -> News:
        """An empty task only checks the worker's code, and None ends the run."""
        this = dask_worker or get_worker()  # `client.run` passes it, and a task does not
        name = f"worker {this.name} ({this.address})"
        try:
            from mdlsweep.sweep.execute.worker import end_run, processes, run_task
        except ImportError as error:
            return {"refusal": f"{name} cannot import mdlsweep: {error}"}
        if task is None:
            end_run(run)
            return {}
        pool = processes(run, json.loads(code))
        news: News = {"differences": pool.differences}
        if task and not pool.differences:
            order = pickle.loads(task)
            room = USABLE * (this.memory_manager.memory_limit or math.inf) - IDLE_BYTES
            if order["bytes"] > room:
                return {"too large": True}
            news = run_task(pool, order, inputs, room, lambda news: this.log_event(run, (order["key"], news)))
        if differences := news.get("differences"):
            return {"refusal": f"{name} runs other code in {', '.join(differences[:5])}"}
        return news

    return mdlsweep_task


def _accept(news: News) -> None:
    if "refusal" in news:
        raise SweepError(f"{news['refusal']}. Give every worker the driver's mdlsweep, and restart it.")


def _check_workers(work: Sequence[Batch], limits: Mapping[str, tuple[int, float]]) -> None:
    if limits:
        check_memory(work, USABLE * max(size for _, size in limits.values()), "the largest worker can use")


@dataclass
class _Flight:
    """A submitted task. Its cells before `received` are stored, and those from `end` on are given back."""

    task: Task
    future: Future
    end: int
    received: int = 0

    @property
    def seconds(self) -> float:
        return self.task.seconds * (self.end - self.received) / len(self.task.places)


@dataclass
class Dispatcher:
    client: Client
    run: str
    code: str
    inputs: dict[str, Any]
    store: Callable[[Task, Outcomes], None]
    progress: Progress
    #: For a cluster on this machine, the bytes that its tasks in flight must share.
    memory: float | None = None
    _limits: dict[str, tuple[int, float]] = field(default_factory=dict)
    _ahead: deque[Task] = field(default_factory=deque)
    #: Cells whose process was killed, perhaps for the memory that others took. They wait to run alone.
    _suspects: list[Task] = field(default_factory=list)
    _flying: dict[str, _Flight] = field(default_factory=dict)
    _inbox: queue.SimpleQueue[tuple[str, News | None]] = field(default_factory=queue.SimpleQueue)
    _entry: Callable[..., News] = field(default_factory=_entry)
    _submitted: int = 0

    def __enter__(self) -> "Dispatcher":
        self._limits = worker_limits(self.client)
        for address, news in self.client.run(
            self._entry, self.run, self.code, b"", on_error="return"
        ).items():
            if not isinstance(news, OSError):  # else the worker has just left
                _accept(
                    {"refusal": f"worker {address} failed: {news!r}"} if isinstance(news, Exception) else news
                )
        self.client.subscribe_topic(self.run, lambda event: self._inbox.put(tuple(event[1])))
        # Submitted, not scattered: the scheduler then sends it again if the workers that hold it leave.
        self.inputs = {
            name: self.client.submit(pickle.loads, pickle.dumps(data), pure=False) if data else {}
            for name, data in self.inputs.items()
        }
        return self

    def __exit__(self, *_: object) -> None:
        for flight in self._flying.values():
            flight.future.release()
        if self.client.status == "running":
            with suppress(OSError):
                self.client.unsubscribe_topic(self.run)
                self.client.run(self._entry, self.run, self.code, None, on_error="ignore")

    @property
    def threads(self) -> int:
        return max(1, sum(threads for threads, _ in self._limits.values()))

    def _submit(self, task: Task, workers: list[str] | None = None) -> None:
        self._submitted += 1
        # Dask learns the duration of tasks by the first word of their key, and scales a cluster by it.
        key = f"cells{round(math.log2(1 + task.seconds))}-{uuid.uuid4().hex}"
        order = {
            "key": key,
            "payload": pickle.dumps(task.payload()),
            "stops": task.stops(),
            "bytes": task.bytes,
            "allowance": max(OVERDUE[0] * task.seconds, OVERDUE[1]),
            "patience": max(SLOW[0] * task.seconds, SLOW[1]),
        }
        future = self.client.submit(
            self._entry,
            self.run,
            self.code,
            pickle.dumps(order),  # as bytes, or Dask would search each list in it for futures
            {name: self.inputs[name] for name in task.studies},
            key=key,
            priority=-self._submitted,
            workers=workers,
            allow_other_workers=bool(workers),
        )
        self._flying[key] = _Flight(task, future, len(task.places))
        future.add_done_callback(lambda _: self._inbox.put((key, None)))

    def _fill(self, tasks: TaskQueue) -> None:
        while len(self._flying) < 2 * self.threads + BACKLOG * (self.memory is None):
            if (task := self._ahead.popleft() if self._ahead else tasks.take(self.threads)) is None:
                break
            reserved = sum(flight.task.bytes for flight in self._flying.values())
            if self._flying and reserved + task.bytes > (self.memory or math.inf):
                self._ahead.appendleft(task)
                break
            self._submit(task)
        if self._suspects and not self._flying:
            self._submit(self._suspects.pop())

    def _give_back(self, flight: _Flight, end: int, tasks: TaskQueue) -> None:
        if end < flight.end:
            tasks.add(map(tasks.corrected, flight.task.between(end, flight.end)))
            flight.end = end

    def _hear(self, flight: _Flight, news: News, tasks: TaskQueue) -> None:
        _accept(news)
        task = flight.task
        if "outcomes" in news:
            outcomes = pickle.loads(news["outcomes"])
            # Dask starts a task again if its worker leaves, and then some cells come twice.
            if outcomes.start <= flight.received < outcomes.stop:
                tasks.learn(task, outcomes)
                self.store(task, outcomes)
                flight.received = outcomes.stop
        if "end" in news:
            self._give_back(flight, max(news["end"], flight.received), tasks)
        if "slow" in news:
            number, seconds = news["slow"]
            study = task.between(number, number + 1)[0].work[0].study
            cell = spell_point(study.point(np.unravel_index(task.places[number], study.config.shape)))
            self.progress.say(
                f"A cell of {study.name} has run for {seconds:,.0f} s, far longer than expected: {cell}"
            )

    def _blame(self, flight: _Flight, number: int, how: str, alone: bool, tasks: TaskQueue) -> None:
        """A cell whose process dies is tried once more, by itself. If it dies again, it has failed."""
        task = flight.task
        if task.deaths:
            self.store(task, failure(task.payload(), f"The process that computed this cell died: {how}."))
            flight.received = flight.end
        elif flight.received <= number < flight.end:
            (self._suspects if alone else self._ahead).append(
                Task(tuple(task.between(number, number + 1)), 1)
            )
            self._give_back(flight, number + 1, tasks)
            flight.end = number

    def _land(self, flight: _Flight, tasks: TaskQueue) -> None:
        task = flight.task
        try:
            news = flight.future.result()
        except KilledWorker:  # whole workers died, so the cell in hand is not known: try each in turn
            news = {"died": (flight.received, -signal.SIGKILL)}
        except (CancelledError, OSError) as error:
            if flight.future.status == "error":
                raise SweepError(f"a worker cannot start a process for computing cells: {error}") from None
            raise SweepError(LOST) from None
        finally:
            flight.future.release()
        self._hear(flight, news, tasks)
        if "died" in news:
            number, status = news["died"]
            if number < 0 <= status:
                raise SweepError(f"a process for computing cells did not start ({spell_status(status)})")
            killed = status == -signal.SIGKILL
            how = spell_status(status) + (", as happens when memory runs out" if killed else "")
            self._blame(flight, max(number, 0), how, killed, tasks)
        if "too large" not in news:
            self._give_back(flight, flight.received, tasks)
        elif any(len(ladder.work) > 1 for ladder in task.ladders):  # its parts need less memory apart
            self._ahead.extend(replace(task, ladders=(Ladder.alone(item),)) for item in task.work)
        else:
            self._limits = worker_limits(self.client)
            _check_workers(task.work, self._limits)
            needed = (task.bytes + IDLE_BYTES) / USABLE
            self._submit(task, [at for at, (_, size) in self._limits.items() if size >= needed] or None)

    def compute(self, work: Sequence[Batch], timings: Timings) -> None:
        _check_workers(work, self._limits)
        tasks, polled = TaskQueue(work, timings, self.threads), time.monotonic()
        self._fill(tasks)
        while self._flying:
            with suppress(queue.Empty):
                key, news = self._inbox.get(timeout=POLL_SECONDS)
                if news is None:
                    self._land(self._flying.pop(key), tasks)
                elif key in self._flying:
                    self._hear(self._flying[key], news, tasks)
            if self.client.status != "running":
                raise SweepError(LOST)
            if self.memory is None and time.monotonic() - polled > POLL_SECONDS:
                self._limits, polled = worker_limits(self.client), time.monotonic()
            self._fill(tasks)
            self.progress.show(tasks.seconds + sum(f.seconds for f in self._flying.values()), self.threads)
