"""The matrix R of Theorem 3, a tile at a time.

With t the cosine between two columns of W, R_ij = |w_i||w_j| r(t) and r(t) = κ(t) − 1/2π − t/4 − t²/4π.
The rest of J has rank D and is cheap, while R is so small that its rounding matters little.
"""

import math

import numpy as np

from mdlsweep.models.aligned import aligned_zeros
from mdlsweep.models.jit import kernel
from mdlsweep.models.tile_product import VECTOR_BYTES, multiply

#: The side of a tile. It and the rows that it multiplies stay in the second-level cache.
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


#: Highest power first. The relative errors of the polynomials are below 1e-13 and 5e-8.
COEFFICIENTS: dict[type, tuple[object, ...]] = {
    precision: tuple(map(precision, _polynomial(degree)[::-1]))
    for precision, degree in ((np.float64, 19), (np.float32, 11))
}


@kernel(fastmath={"contract", "reassoc", "nnan", "nsz"})
def fill_remainder(
    tile: np.ndarray, row_norms: np.ndarray, column_norms: np.ndarray, coefficients: tuple[float, ...]
) -> float:
    """Replace cosines t by |w_i||w_j| r(t), and return the sum of their squares."""
    zero, one = tile.dtype.type(0), tile.dtype.type(1)
    total = 0.0
    for i in range(tile.shape[0]):
        row, norm = tile[i], row_norms[i]
        squares = zero
        for j in range(len(row)):
            t2 = row[j] * row[j]
            x = one - np.sqrt(max(one - t2, zero))
            x2 = x * x
            odd, even = coefficients[0], coefficients[1]  # two short chains keep the processor busy
            for k in range(2, len(coefficients), 2):
                odd, even = odd * x2 + coefficients[k], even * x2 + coefficients[k + 1]
            entry = (odd * x + even) * (t2 * t2 * (norm * column_norms[j]))
            row[j] = entry
            squares += entry * entry
        total += squares
    return total


def polar(W: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The norms of the columns of W, and their directions as rows."""
    norms = np.sqrt(np.einsum("ij,ij->j", W, W))
    return norms, np.divide(W.T, norms[:, None], order="C")


def off_diagonal_times(W: np.ndarray, V: np.ndarray, precision: type) -> tuple[np.ndarray, float]:
    """V R₀ and ‖R₀‖_F², where R₀ is R with its diagonal set to 0. Both results are float64.

    Each tile of one triangle is made once, in `precision`, and used for both triangles while in the cache.
    """
    norms, unit = polar(W)
    scale = float(np.mean(norms**2))  # taken out, to keep float32 far from underflow
    lanes = VECTOR_BYTES // np.dtype(precision).itemsize

    def padded(A: np.ndarray, *multiples: int) -> np.ndarray:
        out = aligned_zeros(tuple(n + -n % k for n, k in zip(A.shape, multiples, strict=True)), precision)
        out[tuple(map(slice, A.shape))] = A
        return out

    # Units of norm 0 fill the last vector, and change nothing.
    norms, unit = padded(norms / math.sqrt(scale), lanes), padded(unit, lanes, 1)
    columns = padded(V.T, lanes, lanes)
    product = aligned_zeros(columns.shape, precision)
    blocks = [
        (norms[part], unit[part], unit[part].T.copy(), columns[part], product[part])
        for part in (slice(start, start + TILE) for start in range(0, len(norms), TILE))
    ]
    space, coefficients = aligned_zeros((min(TILE, len(norms)) ** 2,), precision), COEFFICIENTS[precision]
    squares = 0.0
    for i, (norms_i, unit_i, _, V_i, product_i) in enumerate(blocks):
        for j, (norms_j, _, unit_j, V_j, product_j) in enumerate(blocks[: i + 1]):
            tile = space[: len(norms_i) * len(norms_j)].reshape(len(norms_i), -1)
            multiply(unit_i, False, unit_j, tile, False)
            if i == j:
                np.fill_diagonal(tile, 0)
            squares += fill_remainder(tile, norms_i, norms_j, coefficients) * (1 if i == j else 2)
            multiply(tile, False, V_j, product_i, True)
            if i != j:
                multiply(tile, True, V_i, product_j, True)
    return np.multiply(product[: V.shape[1], : len(V)].T, scale, dtype=float), squares * scale**2
