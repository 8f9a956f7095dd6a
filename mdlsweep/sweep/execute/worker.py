"""What a worker does with a task: check its own code, compute the cells, and return them as records."""

import hashlib
import platform
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from mdlsweep import _STAMPS, _stamp
from mdlsweep.errors import SweepError
from mdlsweep.statuses import FAILED
from mdlsweep.sweep.execute.evaluate import Payload, compute
from mdlsweep.sweep.keys.fingerprint import module_path, module_source
from mdlsweep.sweep.store.records import Cells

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


def report(studies: Mapping[str, Cells], environment: Mapping[str, str]) -> dict[str, Any]:
    """A task's result in plain data."""
    return {
        "records": {name: cells.encode() for name, cells in studies.items()},
        "cells": sum(len(cells.rows) for cells in studies.values()),
        "failed": sum(int((cells.rows["status"] == FAILED).sum()) for cells in studies.values()),
        "environment": environment,
    }


def run_task(payload: Payload, inputs: Mapping[str, Any], size: float = 0, room: float = 0) -> dict[str, Any]:
    """Compute a task of `size` bytes in a process that has `room` bytes for all its tasks."""
    with admitted(size, room):
        return report(compute(payload, inputs), environment())
