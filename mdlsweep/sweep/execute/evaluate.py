"""A task's cells, computed one by one into the rows that the store holds."""

import time
import traceback
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from mdlsweep.cells import SET_UP, Cell, Evaluate, Undefined, Values
from mdlsweep.errors import SweepError
from mdlsweep.memo import remembering
from mdlsweep.statuses import FAILED, OK, UNDEFINED
from mdlsweep.sweep.keys.environment import environment
from mdlsweep.sweep.store.records import Cells, Layout, row_type

#: A long task hands in its finished cells this often, so that a stop loses no more.
HAND_IN_SECONDS = 30

Payload = Mapping[str, Any]


class Outcomes(NamedTuple):
    """What came of consecutive cells of a task, from number `start` on."""

    start: int
    seconds: list[float]
    #: The study's name, the layout, the cells' numbers, and their rows without their keys.
    groups: list[tuple[str, Layout, list[int], Cells]]
    environment: Mapping[str, str]
    #: The seconds of work that the process does only once, such as compiling.
    set_up: float = 0.0

    @property
    def stop(self) -> int:
        return self.start + len(self.seconds)


@dataclass
class _Rows:
    """Cells of one study and layout."""

    study: str
    layout: Layout
    numbers: list[int] = field(default_factory=list)
    _rows: list[tuple[int, int, list[float]]] = field(default_factory=list)
    _vectors: list[np.ndarray] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)

    @cached_property
    def _declared(self) -> set[str]:
        return {*self.layout["scalars"], *self.layout["vectors"]}

    def add(self, number: int, values: Values) -> None:
        scalars, vectors = self.layout["scalars"], self.layout["vectors"]
        if not self._declared.issuperset(values):
            raise KeyError(f"the study does not declare {sorted(values.keys() - self._declared)}")
        row = [float(values.get(name, np.nan)) for name in scalars]
        length = max((len(values[name]) for name in vectors if name in values), default=0) if vectors else 0
        if length:
            block = np.empty((length, len(vectors)))
            for column, name in enumerate(vectors):
                block[:, column] = values.get(name, np.nan)
            self._vectors.append(block)
        self._rows.append((OK, length, row))
        self.numbers.append(number)

    def add_note(self, number: int, status: int, note: str, values: Values) -> None:
        self._rows.append((status, 0, [float(values.get(name, np.nan)) for name in self.layout["scalars"]]))
        self._notes.append(note)
        self.numbers.append(number)

    def group(self) -> tuple[str, Layout, list[int], Cells]:
        rows = np.zeros(len(self._rows), row_type(self.layout))
        rows["status"], rows["length"], rows["scalars"] = zip(*self._rows, strict=True)
        vectors = np.concatenate([np.empty((0, len(self.layout["vectors"]))), *self._vectors])
        return self.study, self.layout, self.numbers, Cells(rows, vectors, self._notes)


@dataclass
class _Finished:
    """The cells that are computed, and not yet handed in."""

    payload: Payload
    start: int
    seconds: list[float] = field(default_factory=list)
    since: float = field(default_factory=time.perf_counter)
    set_up: float = field(default_factory=lambda: SET_UP.seconds)
    _rows: dict[tuple[Any, ...], _Rows] = field(default_factory=dict)

    def rows(self, study: str, values: Values) -> _Rows:
        """A kind that declares no values stores whichever each cell returns. Their names fix the layout."""
        layout = self.payload["studies"][study]["layout"]
        free = {} if layout["scalars"] or layout["vectors"] else values
        if (key := (study, *free)) not in self._rows:
            vectors = sorted(name for name, value in free.items() if isinstance(value, np.ndarray))
            own = {**layout, "scalars": sorted(free.keys() - vectors), "vectors": vectors}
            self._rows[key] = _Rows(study, own if free else layout)
        return self._rows[key]

    def outcomes(self) -> Outcomes:
        groups = [rows.group() for rows in self._rows.values() if rows.numbers]
        return Outcomes(self.start, self.seconds, groups, environment(), SET_UP.seconds - self.set_up)


def one_thread() -> AbstractContextManager[Any]:
    """BLAS rounds by its number of threads, so every cell is computed on one."""
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which must be loaded to be limited
    return threadpool_limits(1)


def _cells(
    payload: Payload, inputs: Mapping[str, Any]
) -> Generator[tuple[str, Callable[[], Evaluate], Cell]]:
    """Each cell with its study, and a call that prepares its batch the first time that it is made."""
    modules = {name: import_module(study["module"]) for name, study in payload["studies"].items()}
    for draws, batches in payload["ladders"]:
        for draw in draws:
            with remembering() if len(batches) > 1 else nullcontext():
                for study, cells in batches:
                    batch = [cell | draw for cell in cells]
                    prepared = cache(partial(modules[study].prepare, batch, inputs[study]))
                    for cell in batch:
                        yield study, prepared, cell


def evaluate(
    payload: Payload,
    inputs: Mapping[str, Any],
    proceed: Callable[[int], bool] = lambda number: True,
    caught: tuple[type[BaseException], ...] = (Exception, SystemExit),
) -> Iterator[Outcomes]:
    """Compute cells for as long as `proceed` allows. One that raises has failed, and the others go on."""
    finished = _Finished(payload, 0)
    with closing(_cells(payload, inputs)) as cells:
        for number, (study, prepared, cell) in enumerate(cells):
            if time.perf_counter() - finished.since > HAND_IN_SECONDS:
                yield finished.outcomes()
                finished = _Finished(payload, number)
            if not proceed(number):
                break
            start = time.perf_counter() - SET_UP.seconds
            try:
                values = prepared()(cell)
                finished.rows(study, values).add(number, values)
            except Undefined as reason:
                finished.rows(study, {}).add_note(number, UNDEFINED, str(reason), reason.values)
            except SweepError as error:  # its message names the cause
                finished.rows(study, {}).add_note(number, FAILED, str(error), {})
            except caught as error:
                finished.rows(study, {}).add_note(
                    number, FAILED, "".join(traceback.format_exception(error)), {}
                )
            finished.seconds.append(time.perf_counter() - SET_UP.seconds - start)
    yield finished.outcomes()


def failure(payload: Payload, note: str) -> Outcomes:
    """The outcome of a task of one cell that could not be run to its end."""
    ((name, study),) = payload["studies"].items()
    rows = _Rows(name, study["layout"])
    rows.add_note(0, FAILED, note, {})
    return Outcomes(0, [np.nan], [rows.group()], {})
