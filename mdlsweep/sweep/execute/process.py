"""The process in which cells are computed, and the handle by which a worker's thread watches it.

A cell may crash, hang or hold the GIL for hours. In a process of its own it harms no other cell and no Dask
worker, and the thread knows which cell it was.
"""

import mmap
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from mdlsweep.files import SCRATCH
from mdlsweep.sweep.keys.running_code import other_code

ENVIRONMENT = {
    # Snakemake exports its thread count under these names, and each process would start that many.
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "GOTO", "MKL", "NUMEXPR", "NUMBA")},
    "VECLIB_MAXIMUM_THREADS": "1",
    # glibc would hand freed memory back at once, so that each temporary array cost page faults.
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}
# Ctrl-C reaches every process of a terminal. Only the run should answer it.
PROGRAM = f"""
import atexit, gc, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
gc.set_threshold(50_000)
atexit.register(gc.freeze)
sys.path[:] = sys.argv[3:]
from {__name__} import serve
serve(int(sys.argv[1]), int(sys.argv[2]))
"""
#: Two integers in shared memory: the number of the cell in hand, and that at which the task is to end.
NUMBER, END = range(2)


class CellProcess:
    def __init__(self, code: Mapping[str, str]) -> None:
        """It imports the modules of `code`, and first answers with those whose fingerprints differ."""
        self._pipe, theirs = Pipe()
        self._scratch = Path(tempfile.gettempdir(), SCRATCH + uuid.uuid4().hex[:8])
        with theirs, tempfile.TemporaryFile() as file:
            file.truncate(16)
            self._shared = memoryview(mmap.mmap(file.fileno(), 16)).cast("q")
            files = theirs.fileno(), file.fileno()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", PROGRAM, *map(str, files), *map(os.path.abspath, sys.path)],
                stdin=subprocess.DEVNULL,
                env=os.environ | ENVIRONMENT,
                pass_fds=files,
            )
        self._pipe.send((dict(code), self._scratch))
        self._checked = False
        self._has_inputs: set[str] = set()

    @property
    def number(self) -> int:
        return self._shared[NUMBER]

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def differences(self) -> list[str]:
        """Wait until it is ready, and give the ways in which it would not compute what was planned."""
        found, self._checked = [] if self._checked else self._pipe.recv(), True
        return found

    def start(self, payload: bytes, inputs: Mapping[str, Any], cells: int) -> None:
        self._shared[NUMBER], self._shared[END] = 0, cells
        self._pipe.send((payload, {name: inputs[name] for name in inputs.keys() - self._has_inputs}))
        self._has_inputs |= inputs.keys()

    def receive(self, seconds: float) -> bytes | None:
        """Pickled `Outcomes`; empty once the task has ended; None if nothing came in time."""
        return self._pipe.recv_bytes() if self._pipe.poll(seconds) else None

    def end_early(self, stops: list[int]) -> int:
        """Have it end at the next of these numbers, and say which that is."""
        for stop in stops:
            if self.number < stop:
                self._shared[END] = stop
                if self.number < stop:  # else it got there meanwhile, and may not have seen this
                    break
        return self._shared[END]

    def kill(self) -> None:
        self._process.kill()

    def dismiss(self) -> None:
        """Tell it to end, without waiting."""
        self._pipe.close()

    def close(self) -> int:
        """End it, and give its exit status."""
        self.dismiss()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self.kill()
        shutil.rmtree(self._scratch, ignore_errors=True)
        return self._process.wait()


def spell_status(status: int) -> str:
    return f"exit status {status}" if status >= 0 else signal.strsignal(-status) or f"signal {-status}"


def _end_with(parent: int, scratch: Path) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def serve(pipe_file: int, shared_file: int) -> None:
    from mdlsweep.sweep.execute.evaluate import evaluate, one_thread

    parent = os.getppid()
    os.set_inheritable(pipe_file, False)
    pipe, shared = Connection(pipe_file), memoryview(mmap.mmap(shared_file, 16)).cast("q")
    inputs: dict[str, Any] = {}

    def proceed(number: int) -> bool:
        shared[NUMBER] = number
        return number < shared[END]

    with suppress(EOFError, ConnectionError):
        code, scratch = pipe.recv()
        threading.Thread(target=_end_with, args=(parent, scratch), daemon=True).start()
        for module in () if other_code(code) else code:
            import_module(module)
        pipe.send(other_code(code))
        with one_thread():
            while True:
                payload, more = pipe.recv()
                inputs |= more
                if any(more.values()):  # a plugin runs from a copy, which a crash would leave behind
                    scratch.mkdir(mode=0o700, exist_ok=True)
                    tempfile.tempdir = str(scratch)
                for outcomes in evaluate(pickle.loads(payload), inputs, proceed, (BaseException,)):
                    pipe.send_bytes(pickle.dumps(outcomes))
                pipe.send_bytes(b"")
