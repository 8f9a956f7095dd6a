"""What a study's compute module receives and returns. This file is part of every cell's key."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

#: A cell's coordinates by axis name, and the settings of its recipe.
Cell = Mapping[str, Any]

#: A cell's stored values: a float for each scalar, a 1-D array for each vector. One left out is NaN.
Values = Mapping[str, Any]

Evaluate = Callable[[Cell], Values]


class Undefined(Exception):
    """The cell does not exist mathematically. The message becomes the cube's `reason`.

    `values` are the scalars that exist all the same, since they do not depend on what is undefined.
    """

    def __init__(self, reason: str = "", values: Values | None = None) -> None:
        super().__init__(reason)
        self.values = values or {}


class SetUp(threading.local):
    """The seconds that this thread has spent in `setting_up`."""

    seconds = 0.0


SET_UP = SetUp()


@contextmanager
def setting_up() -> Iterator[None]:
    """Mark work that a process does once, such as compiling, so that it counts in no cell's measured time."""
    before, start = SET_UP.seconds, time.perf_counter()
    try:
        yield
    finally:
        SET_UP.seconds = before + time.perf_counter() - start
