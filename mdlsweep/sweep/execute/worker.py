"""What a Dask worker does with a task: it gives the cells to a process of its own, and watches that."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mdlsweep.sweep.execute.process import CellProcess
from mdlsweep.sweep.keys.running_code import other_code

WATCH_SECONDS = 0.25

#: Plain data, with any of these keys:
#: `outcomes`, pickled `Outcomes`; `end`, the number at which the task will now end; `slow`, the number of
#: a cell and how long it has run; `died`, the number of the cell in hand and the process's exit status;
#: `differences`, the modules in which this worker differs from the driver.
News = dict[str, Any]


@dataclass
class Processes:
    """The cell processes of one run on this worker. They start anew for each run, and so run today's code."""

    code: Mapping[str, str]
    _idle: list[CellProcess] = field(default_factory=list)
    _busy: dict[CellProcess, float] = field(default_factory=dict)
    _changed: threading.Condition = field(default_factory=threading.Condition)
    _closed: bool = False

    @cached_property
    def differences(self) -> list[str]:
        return other_code(self.code)

    def start(self, count: int) -> None:
        self._idle += [CellProcess(self.code) for _ in range(count)]

    @contextmanager
    def lend(self, size: float, room: float) -> Iterator[CellProcess]:
        """A process for a task of `size` bytes, once the tasks in hand leave that much of `room`."""
        with self._changed:
            self._changed.wait_for(lambda: not self._busy or sum(self._busy.values()) + size <= room)
            if self._closed:
                raise RuntimeError("the run has ended")
            process = self._idle.pop(0) if self._idle else CellProcess(self.code)
            self._busy[process] = size
        try:
            yield process
        finally:
            with self._changed:
                del self._busy[process]
                if process.alive:
                    self._idle.insert(0, process)
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for process in self._busy:
                process.kill()
        self.end_idle()

    def end_idle(self) -> None:
        with self._changed:
            idle, self._idle = self._idle, []
        for process in idle:
            process.dismiss()
        for process in idle:
            process.close()


_runs: dict[str, Processes] = {}


def processes(run: str, code: Mapping[str, str]) -> Processes:
    if run not in _runs:  # a driver that was stopped could not end its run
        for other, pool in list(_runs.items()):
            if other != run:
                pool.end_idle()
    return _runs.setdefault(run, Processes(code))


def end_run(run: str) -> None:
    processes(run, {}).close()


def _watch(process: CellProcess, task: Mapping[str, Any], tell: Callable[[News], None]) -> News:
    """Past its `allowance` a task gives back the cells that it has not begun, for other workers to take."""
    began = since = time.monotonic()
    number, patience, allowance = 0, task["patience"], task["allowance"]
    news: News = {}
    while (message := process.receive(0.01 if news else WATCH_SECONDS)) != b"":
        if news:  # it was not the task's last
            tell(news)
        news = {"outcomes": message} if message else {}
        now = time.monotonic()
        if now - began > allowance:
            tell({"end": process.end_early(task["stops"])})
            allowance = float("inf")
        if process.number != number:
            number, since, patience = process.number, now, task["patience"]
        elif now - since > patience:
            tell({"slow": (number, now - since)})
            patience *= 4
    return news


def run_task(
    pool: Processes,
    task: Mapping[str, Any],
    inputs: Mapping[str, Any],
    room: float,
    tell: Callable[[News], None],
) -> News:
    """Compute a task on a worker that has `room` bytes for all its tasks. `tell` reports before the end."""
    with pool.lend(task["bytes"], room) as process:
        number = -1
        try:
            if differences := process.differences():
                process.close()
                return {"differences": differences}
            process.start(task["payload"], inputs, task["stops"][-1])
            number = 0
            return _watch(process, task, tell)
        except (EOFError, OSError):
            return {"died": (number or process.number, process.close())}
