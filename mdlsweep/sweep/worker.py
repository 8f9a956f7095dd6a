"""What a worker does with a task: check its own code, compute the cells, and return them as one record."""

import hashlib
import platform
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from mdlsweep import _STAMPS, _stamp
from mdlsweep.cells import Cell, Evaluate, Undefined
from mdlsweep.errors import SweepError
from mdlsweep.sweep.fingerprint import module_path, module_source
from mdlsweep.sweep.records import FAILED, OK, UNDEFINED, Cells, Layout, row_type

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")

_parsing = threading.Lock()  # in Python 3.11, two threads in `ast.parse` can raise SystemError


@cache
def _running(module: str) -> str | None:
    """The fingerprint of a module as this process runs it, which an edit on disk no longer changes."""
    path, source = module_path(module), module_source(module)
    if path is None or source is None:
        return None
    if module in sys.modules and _STAMPS.get(path) != _stamp(path):
        return None  # imported at some unknown time before or after an edit
    import_module(module)
    return source.fingerprint


def other_code(expected: Mapping[str, str]) -> list[str]:
    """The modules in which this process differs from the plan."""
    with _parsing:
        return [module for module, fingerprint in expected.items() if _running(module) != fingerprint]


def check_own_code(expected: Mapping[str, str]) -> None:
    if edited := other_code(expected):
        raise SweepError(f"{edited[0]} was edited while this Python was running; start it again")


@cache
def _pools() -> ThreadpoolController:
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which must be loaded to be limited
    return ThreadpoolController()


@cache
def environment() -> dict[str, str]:
    """All that decides how this process rounds. Equal environments give equal bits."""
    kernels = sorted({str(pool.get("architecture")) for pool in _pools().select(user_api="blas").info()})
    simd = str(np.show_config(mode="dicts")["SIMD Extensions"].get("found"))
    processor = [platform.machine(), *kernels, hashlib.sha256(simd.encode()).hexdigest()[:6]]
    return {
        **{library: version(library) for library in LIBRARIES},
        "python": platform.python_version(),
        "system": " ".join([platform.system(), *platform.libc_ver()]).strip(),
        "processor": " ".join(processor),
    }


class _Admission:
    """Lets a worker's threads run tasks together only within its memory, and with BLAS on one thread."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._sizes: list[float] = []
        self._limits = ExitStack()

    @contextmanager
    def __call__(self, size: float, room: float) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._sizes or sum(self._sizes) + size <= room)
            if not self._sizes:
                self._limits.enter_context(_pools().limit(limits=1))
            self._sizes.append(size)
        try:
            yield
        finally:
            with self._changed:
                self._sizes.remove(size)
                if not self._sizes:
                    self._limits.close()
                self._changed.notify_all()


admitted = _Admission()


def _outcome(error: BaseException) -> tuple[int, str]:
    if isinstance(error, Undefined):
        return UNDEFINED, str(error)
    return FAILED, "".join(traceback.format_exception(error))


def _values(evaluate: Evaluate, cell: Cell, layout: Layout) -> tuple[list[float], np.ndarray]:
    values = evaluate(cell)
    if unknown := set(values).difference(layout["scalars"], layout["vectors"]):
        raise KeyError(f"the study does not declare {sorted(unknown)}")
    length = max((len(values[name]) for name in layout["vectors"] if name in values), default=0)
    vectors = np.empty((length, len(layout["vectors"])))
    for column, name in enumerate(layout["vectors"]):
        vectors[:, column] = values.get(name, np.nan)
    return [float(values.get(name, np.nan)) for name in layout["scalars"]], vectors


def blank_rows(payload: Mapping[str, Any]) -> np.ndarray:
    """The rows of a task's cells, with their keys and no values."""
    layout = payload["layout"]
    blocks = []
    for part in payload["parts"]:
        block = np.zeros((len(part["seeds"]), len(part["cells"])), row_type(layout))
        block["coordinates"] = np.array(part["coordinates"], dtype=np.uint64)
        seeds = np.array(part["seeds"], dtype=np.float64).view(np.uint64)
        block["coordinates"][:, :, layout["axes"].index("seed")] = seeds[:, None]
        block["recipe"] = np.array(part["recipes"], dtype=np.uint64)
        block["scalars"] = np.nan
        blocks.append(block.ravel())
    return np.concatenate(blocks)


def _batches(payload: Mapping[str, Any]) -> Iterator[Sequence[Cell]]:
    for part in payload["parts"]:
        for seed in part["seeds"]:
            yield [{**cell, "seed": seed} for cell in part["cells"]]


def compute(payload: Mapping[str, Any], inputs: Mapping[str, Any]) -> Cells:
    """A task's cells. One that raises is recorded as failed, and the others go on."""
    layout = payload["layout"]
    prepare = import_module(payload["module"]).prepare
    rows = blank_rows(payload)
    status, length, scalars = rows["status"], rows["length"], rows["scalars"]
    vectors, notes, row = [np.empty((0, len(layout["vectors"])))], [], 0
    for cells in _batches(payload):
        evaluate = None  # frees the last batch's arrays before the next is prepared
        for cell in cells:
            try:
                evaluate = evaluate or prepare(cells, inputs)
                scalars[row], block = _values(evaluate, cell, layout)
                status[row], length[row] = OK, len(block)
                if len(block):
                    vectors.append(block)
            except (Exception, SystemExit) as error:
                status[row], note = _outcome(error)
                notes.append(note)
            row += 1
    return Cells(rows, np.concatenate(vectors), notes)


def run_task(
    payload: Mapping[str, Any], inputs: Mapping[str, Any], size: float = 0, room: float = 0
) -> dict[str, Any]:
    """Compute a task of `size` bytes in a process that has `room` bytes for all its tasks."""
    with admitted(size, room):
        cells = compute(payload, inputs)
    return {
        "record": cells.encode(),
        "cells": len(cells.rows),
        "failed": int((cells.rows["status"] == FAILED).sum()),
        "environment": environment(),
    }


def failed_task(payload: Mapping[str, Any], note: str) -> dict[str, Any]:
    """The result of a task that could not be run to its end."""
    rows = blank_rows(payload)
    rows["status"] = FAILED
    record = Cells(rows, np.empty((0, 0)), [note] * len(rows)).encode()
    return {"record": record, "cells": len(rows), "failed": len(rows), "environment": {}}
