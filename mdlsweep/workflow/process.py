"""How the processes that mdlsweep owns start and stop: the command line, and the workflow's jobs."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

#: The exit statuses of a job that has said what went wrong, and of one that was told to stop.
REFUSED, STOPPED = 3, 130
STOPPING = "Stopping. Finished cells are stored, and the same command resumes."


def own_process() -> None:
    """Call this before the slow imports."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C, without a traceback
    gc.set_threshold(50_000)  # collecting is a sixth of the time that imports take
    atexit.register(gc.freeze)  # the process ends, so nothing needs collecting
    os.environ.pop("MPLBACKEND", None)  # a notebook's may not be installed here, and we draw only to files
    print_any_text()


def print_any_text() -> None:
    """A terminal that has no α shows its escape."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def on_stop(handler: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: handler())


def signal_children(number: int, recursive: bool = False) -> None:
    import psutil

    for child in psutil.Process().children(recursive):
        with suppress(psutil.NoSuchProcess):
            child.send_signal(number)


def stop_now() -> NoReturn:
    """Every finished task is already in the store, and nothing half-made is in place."""
    from mdlsweep.files import remove_scratch

    signal_children(signal.SIGKILL, recursive=True)
    remove_scratch()
    if sys.stderr.isatty():
        os.write(2, b"\x1b[?25h\n")  # the progress bar hides the cursor
    os._exit(STOPPED)
