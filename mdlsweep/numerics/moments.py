"""The Gram matrix of the products z_a z_b / |w|, with z = (|w|, w₁, …, w_d), summed over vectors w.

Its entries are the moments Σ z_a z_b z_c z_e / |w|². Those are symmetric in their four indices, which leaves
about d⁴/24 of them where BLAS would compute d⁴/8. Each block of vectors is summed in float32, and the blocks
in float64.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from mdlsweep.numerics.compiling import helper, kernel
from mdlsweep.numerics.vectors import (
    REGISTER_BYTES,
    REGISTERS,
    add_totals,
    aligned_zeros,
    item,
    load,
    store,
    zeros,
)

#: The vectors in a block.
BLOCK = 384
#: A tile of sums has four left pairs by this many right pairs. With its operands it fills the registers.
_TALL = 3 * REGISTERS // 16
_PANEL = 3  # groups of four left pairs that stay in the first-level cache while the right pairs pass
_LANES, _WIDE = REGISTER_BYTES // 4, 4
_STEP = _LANES * _WIDE


class _Layout(NamedTuple):
    """Where the moments are kept. The pairs a ≤ b are numbered in lexical order, and the moment of
    a ≤ b ≤ c ≤ e is the sum of the products of pair (a, b) and pair (c, e)."""

    pairs: int
    #: Tiles that cover the moments: the numbers of four left pairs, and of the first right pair.
    #: A tile's sums are a row of an array, with the left pair varying fastest.
    tiles: np.ndarray
    #: Where to find each entry of the Gram matrix of w_γ²/|w|; w_l; w_α w_β/|w|, in that array flattened.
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
        (*left[group], max(pairs - back, 0))
        for panel in range(0, len(left), _PANEL)
        for back in range(_TALL, needed[panel] + _TALL, _TALL)
        for group in range(panel, min(panel + _PANEL, len(left)))
        if back < needed[group] + _TALL
    ]

    place = np.zeros((pairs + 1, pairs), dtype=np.int64)
    corners = np.array(tiles, dtype=np.int64)
    right = corners[:, 4, None, None] + np.arange(_TALL)[:, None]
    place[corners[:, None, :4], right] = np.arange(4 * _TALL * len(tiles)).reshape(-1, _TALL, 4)

    rows = np.r_[number.diagonal()[1:], number[0, 1:], np.flatnonzero((first > 0) & (first < second))]
    low, high = first[rows].astype(np.int16), second[rows].astype(np.int16)
    inner = np.maximum.outer(low, low), np.minimum.outer(high, high)
    lower = number[np.minimum.outer(low, low), np.minimum(*inner)]
    return _Layout(pairs, corners, place[lower, number[np.maximum(*inner), np.maximum.outer(high, high)]])


@helper
def _fill_products(block: np.ndarray, products: np.ndarray) -> int:
    """Row (a, b) of `products` becomes z_a z_b / |w|, with a column for each vector of `block`.

    Returns the number of columns, in whole steps. Those that are left over are 0.
    """
    count, d = block.shape
    width, inverse = count + -count % _STEP, len(products) - 1
    for a in range(d):
        w = products[a + 1]
        for j in range(count):
            w[j] = item(block, j, a)
        for j in range(count, width):
            w[j] = 0
    for j in range(0, width, _STEP):
        square = zeros(products, 1, _WIDE)
        for a in range(1, d + 1):
            z = load(products, a, j, 1, _WIDE)
            square = square + z * z
        norm = math.sqrt(square)
        store(products, 0, j, norm)
        store(products, inverse, j, 1.0 / max(norm, 1e-30))
    first = d + 1
    for a in range(1, d + 1):
        for j in range(0, width, _STEP):
            unit = load(products, a, j, 1, _WIDE) * load(products, inverse, j, 1, _WIDE)
            for b in range(a, d + 1):
                store(products, first + b - a, j, unit * load(products, b, j, 1, _WIDE))
        first += d + 1 - a
    return width


@helper
def _add_tile(products: np.ndarray, width: int, tiles: np.ndarray, n: int, sums: np.ndarray) -> None:
    a, b, c, e = item(tiles, n, 0), item(tiles, n, 1), item(tiles, n, 2), item(tiles, n, 3)
    first = item(tiles, n, 4)
    A = B = C = E = zeros(products, _TALL, 1)
    for j in range(0, width, _LANES):
        right = load(products, first, j, _TALL, 1)
        A = A + load(products, a, j, 1, 1) * right
        B = B + load(products, b, j, 1, 1) * right
        C = C + load(products, c, j, 1, 1) * right
        E = E + load(products, e, j, 1, 1) * right
    add_totals(sums, n, 0, A, B, C, E)


@kernel()
def _add_moments(rows: np.ndarray, tiles: np.ndarray, products: np.ndarray, sums: np.ndarray) -> None:
    """sums += products @ productsᵀ on the tiles, for each block of the vectors in `rows`."""
    for start in range(0, len(rows), BLOCK):
        width = _fill_products(rows[start : start + BLOCK], products)
        for n in range(len(tiles)):
            _add_tile(products, width, tiles, n, sums)


class Moments:
    """The work space for vectors in d dimensions. The caller keeps the sums."""

    def __init__(self, d: int) -> None:
        self._d, self._layout = d, _layout(d)
        # The 16 keep rows from sharing cache sets.
        self._products = aligned_zeros((self._layout.pairs + 1, BLOCK + 16), np.float32)

    def zeros(self) -> np.ndarray:
        """Empty sums."""
        return np.zeros((len(self._layout.tiles), 4 * _TALL))

    def add(self, rows: np.ndarray, sums: np.ndarray) -> None:
        """Add these vectors to the sums."""
        _add_moments(rows, self._layout.tiles, self._products, sums)

    def gram(self, sums: np.ndarray) -> np.ndarray:
        """The Gram matrix of w_γ²/|w|; w_l; w_α w_β/|w| for α < β in lexical order."""
        gram, d = sums.take(self._layout.entries), self._d
        # A fourth power is so often too small to change a float32 sum that its own sum is low by 2e-9 of it.
        # The other terms of w_γ² = Σ_β w_γ² w_β²/|w|² lose far less, but cancel more digits as d grows.
        if d < 12:
            gram[range(d), range(d)] += gram.diagonal()[d : 2 * d] - gram[:d, :d].sum(axis=1)
        return gram
