"""The garbage collector's settings, for the processes that mdlsweep owns."""

import atexit
import gc


def collect_seldom() -> None:
    gc.set_threshold(50_000)  # collecting is a sixth of the time that imports take
    atexit.register(gc.freeze)  # the process ends, so nothing needs collecting
