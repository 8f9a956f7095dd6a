"""The arc-cosine kernel less its first three terms: the matrix R of Theorem 3, a tile at a time.

With t the cosine between two columns of W, R_ij = |w_i||w_j| r(t) and r(t) = κ(t) − 1/2π − t/4 − t²/4π.
The rest of J has rank D and is cheap, while R is so small that its rounding matters little.
"""

import math
from typing import Any

import numpy as np

from mdlsweep.numerics.block_product import ROWS, WIDE, add_product, multiply
from mdlsweep.numerics.compiling import helper, kernel
from mdlsweep.numerics.vectors import (
    REGISTER_BYTES,
    aligned_zeros,
    item,
    lanes,
    load,
    padded,
    store,
    total,
    zeros,
)

#: The side of a tile, in whole vectors. It and the rows that it multiplies stay in the second-level cache.
TILE = 144
#: r(1), so that R_ii = AT_ONE |w_i|².
AT_ONE = 1 / 4 - 3 / (4 * math.pi)


def _polynomial(degree: int) -> list[float]:
    """The coefficients, lowest first, of r(t)/t⁴ as a polynomial in x = 1 − √(1−t²), for 0 ≤ x ≤ 1.

    With A = arcsin(t)/t = Σ k! x^k/(2k+1)!! and t² = x(2−x), 2π r = x(2−x)(A − ½) − x. Its series converges
    like 2^−k, and exchanging the high powers for shifted Chebyshev polynomials makes that 5.8^−k.
    """
    terms = 64
    k = np.arange(1.0, terms + 1)
    series = np.convolve([0.5, *np.cumprod(k / (2 * k + 1))], [2, -1])[1 : terms + 1] / (2 * math.pi)
    for _ in range(2):  # divide by 2 − x
        series = np.cumsum(series * 2.0**k) / 2.0 ** (k + 1)
    for n in range(terms - 1, degree, -1):
        j = np.arange(n, 0, -1.0)
        monic = np.cumprod(-j * (j - 0.5) / ((n + j - 1) * (n - j + 1)))
        series = series[:n] - series[n] * monic[::-1]
    return series.tolist()


#: In pairs, highest power first. The relative errors of the polynomials are below 1e-13 and 5e-8.
COEFFICIENTS: dict[type, np.ndarray] = {
    precision: np.array(_polynomial(degree)[::-1], precision).reshape(-1, 2)
    for precision, degree in ((np.float64, 19), (np.float32, 11))
}


@helper
def _variable(t: Any) -> Any:
    """The polynomial's x."""
    return 1 - math.sqrt(max(1 - t * t, 0))


@kernel()
def fill_remainder(
    tile: np.ndarray, row_norms: np.ndarray, column_norms: np.ndarray, pairs: np.ndarray
) -> float:
    """Replace cosines t by |w_i||w_j| r(t), and return the sum of their squares.

    A row is taken WIDE registers at a time, so its length must be a multiple of that.
    """
    (height, width), step = tile.shape, WIDE * REGISTER_BYTES // tile.itemsize
    if not tile.size or width % step or tile.shape != (len(row_norms), len(column_norms)):
        raise ValueError("the tile must match the norms, and its rows must be whole vectors")
    squares, norms = 0.0, column_norms[None]
    ahead = _variable(load(tile, 0, 0, 1, WIDE))  # each square root is started a step before it is needed
    for i in range(height):
        sums, norm = zeros(tile, 1, WIDE), row_norms[i]
        for j in range(0, width, step):
            row, column = (i, j + step) if j + step < width else (min(i + 1, height - 1), 0)
            t, x, ahead = load(tile, i, j, 1, WIDE), ahead, _variable(load(tile, row, column, 1, WIDE))
            t2, x2 = t * t, x * x
            odd, even = pairs[0, 0] * x2 + pairs[1, 0], pairs[0, 1] * x2 + pairs[1, 1]
            for k in range(2, len(pairs)):  # two short chains keep the processor busy
                odd, even = odd * x2 + item(pairs, k, 0), even * x2 + item(pairs, k, 1)
            entries = (odd * x + even) * (t2 * t2 * (norm * load(norms, 0, j, 1, WIDE)))
            store(tile, i, j, entries)
            sums = sums + entries * entries
        squares += total(sums)
    return squares


@kernel()
def _pass(
    unit: np.ndarray,
    norms: np.ndarray,
    columns: np.ndarray,
    product: np.ndarray,
    space: np.ndarray,
    pairs: np.ndarray,
    squares: float,
    start: int,
) -> float:
    """product += R₀ @ columns, and return squares + ‖R₀‖_F², leaving out R₀[:start, :start].

    `space` has TILE columns, and TILE + d rows.
    """
    for a in range(start, len(unit), TILE):
        width = min(TILE, len(unit) - a)
        right = space[TILE:, :width]
        for k in range(unit.shape[1]):
            for j in range(width):
                right[k, j] = unit[a + j, k]
        for b in range(0, a + 1, TILE):
            height = min(TILE, len(unit) - b)
            tile = space[:height, :width]
            for j in range(0, width, WIDE * REGISTER_BYTES // tile.itemsize):
                multiply(unit[b : b + height], right, tile, j, -1.0)  # the cosines
            for k in range(width if a == b else 0):
                tile[k, k] = 0
            part = fill_remainder(tile, norms[b : b + height], norms[a : a + width], pairs)
            for side in range(1 if a == b else 2):  # the tile, then its mirror image
                A, source, target = (tile.T, b, a) if side else (tile, a, b)
                add_product(A, columns[source : source + A.shape[1]], product[target : target + len(A)])
                squares += part
    return squares


def polar(W: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The norms of the columns of W, and their directions as rows."""
    norms = np.sqrt(np.einsum("ij,ij->j", W, W))
    return norms, np.divide(W.T, norms[:, None], order="C")


def kernel_matrix(W: np.ndarray) -> np.ndarray:
    """|w_i||w_j| κ(t) for every two columns of W: R, with the first three terms put back."""
    norms, unit = polar(W)
    m, step = len(norms), WIDE * lanes(np.float64)
    all_norms, all_units = padded(norms, np.float64, step), padded(unit, np.float64, step, 1)
    J, height = np.empty((m, m)), max(1, 2**15 // m)
    for start in range(0, m, height):
        part = slice(start, start + height)
        t = unit[part] @ all_units.T
        low_rank = (1 / (2 * math.pi) + t * (1 / 4 + t / (4 * math.pi))) * (norms[part, None] * all_norms)
        fill_remainder(t, norms[part], all_norms, COEFFICIENTS[np.float64])
        np.add(t[:, :m], low_rank[:, :m], out=J[part])
    return J


class Pass:
    """R₀ times some columns, where R₀ is R with its diagonal set to 0.

    Each tile of one triangle is made once, in `precision`, and used for both triangles while in the cache.
    """

    def __init__(self, norms: np.ndarray, unit: np.ndarray, columns: np.ndarray, precision: type) -> None:
        if len(columns) != len(norms):
            raise ValueError(f"rows of length {len(columns)} cannot multiply R, which has {len(norms)} rows")
        # Units of norm 0 fill the last vector, and change nothing.
        self._step, register = math.lcm(ROWS, WIDE * lanes(precision)), lanes(precision)
        self._norms, self._unit = padded(norms, precision, self._step), padded(unit, precision, self._step, 1)
        width = register if columns.shape[1] > register else 2 * register
        self._columns, self._precision = padded(columns, precision, self._step, width), precision

    def zeros(self) -> np.ndarray:
        """An empty product, padded as the columns are."""
        return aligned_zeros(self._columns.shape, self._precision)

    def add(self, product: np.ndarray, squares: float, start: int, stop: int) -> float:
        """Extend a product and ‖R₀‖_F² from the first `start` units to the first `stop`.

        `start` is a multiple of TILE, and `stop` is one too or else is m.
        """
        stop += -stop % self._step
        space = aligned_zeros((TILE + self._unit.shape[1], TILE), self._precision)
        pairs = COEFFICIENTS[self._precision]
        return _pass(self._unit[:stop], self._norms, self._columns, product, space, pairs, squares, start)


def off_diagonal_times(W: np.ndarray, V: np.ndarray, precision: type) -> tuple[np.ndarray, float]:
    """V R₀ and ‖R₀‖_F², from one `Pass`. Both results are float64."""
    norms, unit = polar(W)
    scale = float(np.mean(norms**2))  # taken out, to keep float32 far from underflow
    one_pass = Pass(norms / math.sqrt(scale), unit, V.T, precision)
    product = one_pass.zeros()
    squares = one_pass.add(product, 0.0, 0, len(norms))
    return np.multiply(product[: V.shape[1], : len(V)].T, scale, dtype=float), squares * scale**2
