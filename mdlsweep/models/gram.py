"""The Gram matrix G = UUᵀ of Corollary 2's vectors, streamed over the hidden units.

Put z = (|w|, w₁, …, w_d) for a unit w. Each row of U is a combination of the products z_a z_b / |w|, so each
entry of G is a combination of the moments Σ z_a z_b z_c z_e / |w|². Those are symmetric in their four
indices, which leaves about d⁴/24 of them where G has d⁴/8 entries.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from mdlsweep.models.aligned import aligned_zeros
from mdlsweep.models.jit import kernel
from mdlsweep.models.network import square_mixing, units

_COLUMNS = 256  # units in a block
_PANEL = 2  # groups of four rows of products that stay in the first-level cache while the others pass
_CHUNK = 16 * _COLUMNS  # units drawn at a time


class _Layout(NamedTuple):
    """Where the moments are kept. The pairs a ≤ b are numbered in lexical order, and the moment of
    a ≤ b ≤ c ≤ e is at [pair (a, b), pair (c, e)] in a square array with a spare last row."""

    pairs: int
    #: Tiles that cover the moments: the numbers of four left pairs, and of the first of three right pairs.
    tiles: np.ndarray
    #: Where to find each entry of the Gram matrix of w_γ²/|w|; w_l; w_α w_β/|w|, in the flattened array.
    entries: np.ndarray


@functools.lru_cache(maxsize=1)
def _layout(d: int) -> _Layout:
    first, second = np.triu_indices(d + 1)
    pairs = len(first)
    number = np.zeros((d + 1, d + 1), dtype=np.int64)
    number[first, second] = np.arange(pairs)

    left = np.r_[np.argsort(second, kind="stable"), np.full(-pairs % 4, pairs)].reshape(-1, 4)
    lowest = np.maximum(second[left[:, 0]], 1)  # G needs no moment with three indices 0
    needed = pairs - number[lowest, lowest]
    tiles = [
        (*left[group], pairs - back)
        for panel in range(0, len(left), _PANEL)
        for back in range(3, needed[panel] + 3, 3)
        for group in range(panel, min(panel + _PANEL, len(left)))
        if back < needed[group] + 3
    ]

    rows = np.r_[number.diagonal()[1:], number[0, 1:], np.flatnonzero((first > 0) & (first < second))]
    low, high = first[rows].astype(np.int16), second[rows].astype(np.int16)
    inner = np.maximum.outer(low, low), np.minimum.outer(high, high)
    entries = number[np.minimum.outer(low, low), np.minimum(*inner)] * (pairs + 1)
    entries += number[np.maximum(*inner), np.maximum.outer(high, high)]
    return _Layout(pairs, np.array(tiles, dtype=np.uint64), entries)


@kernel()
def _fill_products(block: np.ndarray, products: np.ndarray) -> None:
    """Row (a, b) of `products` becomes z_a z_b / |w|, with a column for each unit of `block`."""
    count, d = block.shape
    norm, inverse = products[0], products[-1]
    norm[:count] = 0
    for a in range(d):
        w = products[a + 1]
        for j in range(count):
            w[j] = block[j, a]
        for j in range(count):
            norm[j] += w[j] * w[j]
    for j in range(count):
        norm[j] = math.sqrt(norm[j])
        inverse[j] = 1 / norm[j]
    row = d + 1
    for a in range(1, d + 1):
        for b in range(a, d + 1):
            w_a, w_b, out = products[a], products[b], products[row]
            for j in range(count):
                out[j] = w_a[j] * w_b[j] * inverse[j]
            row += 1


@kernel(fastmath={"contract", "reassoc"})
def _add_moments(rows: np.ndarray, tiles: np.ndarray, products: np.ndarray, sums: np.ndarray) -> None:
    """sums += products @ productsᵀ on the tiles, for each block of the units in `rows`.

    Four rows by three give twelve sums, which with their operands fill the vector registers.
    """
    for start in range(0, len(rows), _COLUMNS):
        block = rows[start : start + _COLUMNS]
        _fill_products(block, products)
        for n in range(len(tiles)):
            a, b, c, e, x = tiles[n, 0], tiles[n, 1], tiles[n, 2], tiles[n, 3], tiles[n, 4]
            y, z = x + np.uint64(1), x + np.uint64(2)
            ax = ay = az = bx = by = bz = cx = cy = cz = ex = ey = ez = 0.0
            for j in range(len(block)):
                p, q, r = products[x, j], products[y, j], products[z, j]
                s = products[a, j]
                ax, ay, az = ax + s * p, ay + s * q, az + s * r
                s = products[b, j]
                bx, by, bz = bx + s * p, by + s * q, bz + s * r
                s = products[c, j]
                cx, cy, cz = cx + s * p, cy + s * q, cz + s * r
                s = products[e, j]
                ex, ey, ez = ex + s * p, ey + s * q, ez + s * r
            for left, p, q, r in ((a, ax, ay, az), (b, bx, by, bz), (c, cx, cy, cz), (e, ex, ey, ez)):
                sums[left, x] += p
                sums[left, y] += q
                sums[left, z] += r


class GramStream:
    """G for the networks of one d and seed. Asked for growing widths, it visits each unit once."""

    def __init__(self, d: int, seed: int) -> None:
        self._d, self._seed, self._layout = d, seed, _layout(d)
        size = self._layout.pairs + 1
        self._products = aligned_zeros((size, _COLUMNS + 8))  # the 8 keep rows from sharing cache sets
        self._sums, self._done = np.zeros((size, size)), 0

    def _add(self, start: int, stop: int, sums: np.ndarray) -> None:
        for first in range(start, stop, _CHUNK):
            rows = units(self._d, self._seed, first, min(first + _CHUNK, stop))
            _add_moments(rows, self._layout.tiles, self._products, sums)

    def at(self, m: int) -> np.ndarray:
        """`basis(W) @ basis(W).T` for W = `weights(d, m, seed)`; no bit depends on earlier calls."""
        d, whole = self._d, m - m % _COLUMNS
        if whole < self._done:
            self._sums[:], self._done = 0, 0
        self._add(self._done, whole, self._sums)
        self._done = whole
        sums = self._sums.copy()
        self._add(whole, m, sums)

        G = sums.take(self._layout.entries)
        mixing = _mixing(d)
        G[: 2 * d] = mixing @ G[: 2 * d]
        G[:, : 2 * d] = G[:, : 2 * d] @ mixing.T
        G[2 * d :] *= math.sqrt(d + 2)
        G[:, 2 * d :] *= math.sqrt(d + 2)
        G /= m
        return G


@functools.lru_cache(maxsize=1)
def _mixing(d: int) -> np.ndarray:
    """The matrix that takes the rows w_γ²/|w|; w_l to the first 2d rows of U."""
    mixing = np.zeros((2 * d, 2 * d))
    mixing[[0, *range(d + 1, 2 * d)], :d] = square_mixing(d)
    mixing[1 : d + 1, d:] = np.eye(d)
    return mixing
