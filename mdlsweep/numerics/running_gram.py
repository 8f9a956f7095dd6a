"""The Gram matrix of the first n rows of an endless table, for many n in one pass."""

import sys
from collections.abc import Callable

import numpy as np

BLOCK = 1024


class RunningGram:
    """AᵀA over the first n rows of A, in float64, where `rows(start, stop)` gives rows of A.

    Whole blocks are summed from fixed offsets and the last partial block is added to a copy, so the result
    for one n is the same, bit for bit, whichever other n are asked for. For that, a row's value may not
    depend on `stop`. Rows are read up to `largest`, and only once if n never falls.
    """

    def __init__(
        self, rows: Callable[[int, int], np.ndarray], largest: int = sys.maxsize, block: int = BLOCK
    ) -> None:
        self._rows, self._largest, self._size = rows, largest, block
        self._last: tuple[int, np.ndarray] | None = None
        self._rewind()

    def _rewind(self) -> None:
        self._start = 0
        self._total: np.ndarray | float = 0.0
        self._block: np.ndarray | None = None

    def _gram(self, count: int) -> np.ndarray:
        if self._block is None:
            self._block = self._rows(self._start, min(self._start + self._size, self._largest))
        return self._total + self._block[:count].T @ self._block[:count]

    def at(self, n: int) -> np.ndarray:
        """The Gram matrix of rows 0 to n, for 1 ≤ n ≤ `largest`. The caller must not write to it."""
        if self._last is None or self._last[0] != n:
            if n <= self._start:
                self._rewind()
            while n > self._start + self._size:
                self._total = self._gram(self._size)
                self._start, self._block = self._start + self._size, None
            self._last = n, self._gram(n - self._start)
        return self._last[1]
