"""The Gram matrix G = UUᵀ of Corollary 2's vectors, streamed over the hidden units."""

import functools
import math

import numpy as np

from mdlsweep.memo import remembered
from mdlsweep.models.relu.directions import square_mixing
from mdlsweep.models.relu.hidden_layer import units
from mdlsweep.numerics.moments import BLOCK, Moments
from mdlsweep.theory.spectrum import directions

_CHUNK = 8 * BLOCK  # units drawn at a time: whole blocks of the random stream too


class GramStream:
    """G for the networks of one d and seed. Asked for growing widths, it visits each unit once."""

    def __init__(self, d: int, seed: int) -> None:
        self._d, self._seed, self._moments = d, seed, Moments(d)
        self._sums, self._done = self._moments.zeros(), 0

    def _add(self, start: int, stop: int, sums: np.ndarray) -> None:
        for first in range(start, stop, _CHUNK):
            rows = units(self._d, self._seed, first, min(first + _CHUNK, stop))
            self._moments.add(rows, sums)

    def at(self, m: int) -> np.ndarray:
        """`basis(W) @ basis(W).T` for W = `weights(d, m, seed)`; no bit depends on earlier calls."""
        if m == math.inf:
            return np.eye(directions(self._d))
        d, whole = self._d, m - m % BLOCK
        # Work is on copies, so that a failure leaves no sums under the wrong count.
        start, sums = (
            (self._done, self._sums.copy()) if self._done <= whole else (0, np.zeros_like(self._sums))
        )
        self._add(start, whole, sums)
        self._done, self._sums = whole, sums.copy()
        self._add(whole, m, sums)

        G = self._moments.gram(sums)
        mixing = _mixing(d)
        G[: 2 * d] = mixing @ G[: 2 * d]
        G[:, : 2 * d] = G[:, : 2 * d] @ mixing.T
        G[2 * d :] *= math.sqrt(d + 2)
        G[:, 2 * d :] *= math.sqrt(d + 2)
        G /= m
        return G


def seeded_gram(d: int, m: int, seed: int) -> np.ndarray:
    """G of one network, going on from where a narrower one left the memo."""
    return remembered((__name__, d, seed), lambda: GramStream(d, seed)).at(m)


@functools.lru_cache(maxsize=1)
def _mixing(d: int) -> np.ndarray:
    """The matrix that takes the rows w_γ²/|w|; w_l to the first 2d rows of U."""
    mixing = np.zeros((2 * d, 2 * d))
    mixing[[0, *range(d + 1, 2 * d)], :d] = square_mixing(d)
    mixing[1 : d + 1, d:] = np.eye(d)
    return mixing
