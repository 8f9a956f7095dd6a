"""The Gram matrix G = UUᵀ of Corollary 2's vectors, streamed over the hidden units.

Put z = (|w|, w₁, …, w_d) for a unit w. Each row of U is a combination of the products z_a z_b / |w|, so each
entry of G is a combination of the moments Σ z_a z_b z_c z_e / |w|². Those are symmetric in their four
indices, which leaves about d⁴/24 of them where G has d⁴/8 entries.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from mdlsweep.numerics.aligned import aligned_zeros
from mdlsweep.numerics.compiling import helper, kernel
from mdlsweep.numerics.vectors import REGISTER_BYTES, item, load, store, totals, zeros

BLOCK = 192  # units in a block
_PANEL = 3  # groups of four rows of products that stay in the first-level cache while the others pass
_LANES, _REGISTERS = REGISTER_BYTES // 8, 4
_STEP = _LANES * _REGISTERS


class _Layout(NamedTuple):
    """Where the moments are kept. The pairs a ≤ b are numbered in lexical order, and the moment of
    a ≤ b ≤ c ≤ e is the sum of the products of pair (a, b) and pair (c, e)."""

    pairs: int
    #: Tiles that cover the moments: the numbers of four left pairs, and of the first of three right pairs.
    #: A tile's twelve sums are a row of an array, with the left pair varying fastest.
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
        (*left[group], pairs - back)
        for panel in range(0, len(left), _PANEL)
        for back in range(3, needed[panel] + 3, 3)
        for group in range(panel, min(panel + _PANEL, len(left)))
        if back < needed[group] + 3
    ]

    place = np.zeros((pairs + 1, pairs), dtype=np.int64)
    corners = np.array(tiles, dtype=np.int64)
    right = corners[:, 4, None, None] + np.arange(3)[:, None]
    place[corners[:, None, :4], right] = np.arange(12 * len(tiles)).reshape(-1, 3, 4)

    rows = np.r_[number.diagonal()[1:], number[0, 1:], np.flatnonzero((first > 0) & (first < second))]
    low, high = first[rows].astype(np.int16), second[rows].astype(np.int16)
    inner = np.maximum.outer(low, low), np.minimum.outer(high, high)
    lower = number[np.minimum.outer(low, low), np.minimum(*inner)]
    return _Layout(pairs, corners, place[lower, number[np.maximum(*inner), np.maximum.outer(high, high)]])


@helper
def _fill_products(block: np.ndarray, products: np.ndarray) -> int:
    """Row (a, b) of `products` becomes z_a z_b / |w|, with a column for each unit of `block`.

    Returns the number of columns, in whole vectors. Those that have no unit are 0.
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
        square = zeros(products, _REGISTERS)
        for a in range(1, d + 1):
            z = load(products, a, j, _REGISTERS)
            square = square + z * z
        norm = math.sqrt(square)
        store(products, 0, j, norm)
        store(products, inverse, j, 1.0 / max(norm, 1e-300))
    first = d + 1
    for a in range(1, d + 1):
        for j in range(0, width, _STEP):
            unit = load(products, a, j, _REGISTERS) * load(products, inverse, j, _REGISTERS)
            for b in range(a, d + 1):
                store(products, first + b - a, j, unit * load(products, b, j, _REGISTERS))
        first += d + 1 - a
    return width


@helper
def _add_tile(products: np.ndarray, width: int, tiles: np.ndarray, n: int, sums: np.ndarray) -> None:
    """Four rows by three give twelve sums, which with their operands fill the vector registers."""
    a, b, c, e = item(tiles, n, 0), item(tiles, n, 1), item(tiles, n, 2), item(tiles, n, 3)
    x = item(tiles, n, 4)
    ax = ay = az = bx = by = bz = cx = cy = cz = ex = ey = ez = zeros(products, 1)
    for j in range(0, width, _LANES):
        p, q, r = load(products, x, j, 1), load(products, x + 1, j, 1), load(products, x + 2, j, 1)
        s = load(products, a, j, 1)
        ax, ay, az = ax + s * p, ay + s * q, az + s * r
        s = load(products, b, j, 1)
        bx, by, bz = bx + s * p, by + s * q, bz + s * r
        s = load(products, c, j, 1)
        cx, cy, cz = cx + s * p, cy + s * q, cz + s * r
        s = load(products, e, j, 1)
        ex, ey, ez = ex + s * p, ey + s * q, ez + s * r
    store(sums, n, 0, load(sums, n, 0, 1) + totals(ax, bx, cx, ex))
    store(sums, n, 4, load(sums, n, 4, 1) + totals(ay, by, cy, ey))
    store(sums, n, 8, load(sums, n, 8, 1) + totals(az, bz, cz, ez))


@kernel(_nrt=False)
def _add_moments(rows: np.ndarray, tiles: np.ndarray, products: np.ndarray, sums: np.ndarray) -> None:
    """sums += products @ productsᵀ on the tiles, for each block of the units in `rows`."""
    for start in range(0, len(rows), BLOCK):
        width = _fill_products(rows[start : start + BLOCK], products)
        for n in range(len(tiles)):
            _add_tile(products, width, tiles, n, sums)


class Moments:
    """Sums of the moments over units in d dimensions."""

    def __init__(self, d: int) -> None:
        self._layout = _layout(d)
        size = self._layout.pairs + 1
        self._products = aligned_zeros((size, BLOCK + 8))  # the 8 keep rows from sharing cache sets

    def zeros(self) -> np.ndarray:
        return np.zeros((len(self._layout.tiles), 12))

    def add(self, rows: np.ndarray, sums: np.ndarray) -> None:
        _add_moments(rows, self._layout.tiles, self._products, sums)

    def gram(self, sums: np.ndarray) -> np.ndarray:
        return sums.take(self._layout.entries)
