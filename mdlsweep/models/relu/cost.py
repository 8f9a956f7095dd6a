"""The cost of work on a network, as (CPU seconds, peak bytes). Planning imports this, so it stays light."""

import math
from collections.abc import Hashable

from mdlsweep.errors import SweepError
from mdlsweep.models.relu.fisher.regimes import matrix_free, single_is_enough
from mdlsweep.numerics.rates import CALL, ELEMENT, FACTORISATION, FUNCTION, PRODUCT, SINGLE_PRODUCT
from mdlsweep.theory.spectrum import directions

#: Beyond this width LAPACK's work space no longer has a 32-bit size.
WIDEST_DENSE = 32_000

_BASE_BYTES = 8e6  # tiles, and the buffers of BLAS
_POLYNOMIAL = 32  # multiply-adds that an entry of R takes, once its cosine is known


def projection_seconds(d: int, m: int, columns: int) -> float:
    """The time to draw one input, and to project its features on this many output layers."""
    return 2 * m * (d + columns) * SINGLE_PRODUCT + d * FUNCTION + 4 * columns * ELEMENT


def single_pass(d: int, m: int, rows: int) -> float:
    """The time of a pass in float32: for each of m²/2 entries a cosine, a polynomial and two products."""
    return m * m * (d + _POLYNOMIAL + 2 * rows) * SINGLE_PRODUCT


def rows_seconds(m: int, rows: int, products: int) -> float:
    """The time of some products of rows of length m with each other or a square matrix, and of the copies
    and small factorisations that go with each."""
    small = 2 * rows**3 * FACTORISATION + 20 * CALL
    return products * (m * rows * (2 * rows * PRODUCT + 3 * ELEMENT) + small)


def shared_pass(d: int, m: int) -> dict[Hashable, float]:
    """The time of the pass over the carried rows, as a part of a cost that later work can reuse."""
    return {"pass": single_pass(d, m, directions(d))}


def gram_stream_cost(d: int, m: int) -> tuple[float, float]:
    """The cost of a `GramStream` up to m: each unit is drawn, and added to the moments."""
    D, moments = directions(d), math.comb(d + 4, 4)
    per_unit = d * FUNCTION / 2 + (2 * moments + 10 * D) * SINGLE_PRODUCT
    return m * per_unit, 4e6 + 7e4 * d + 2500 * D + 80.0 * D**2


def carried_rows_seconds(d: int, m: float) -> float:
    """The time to draw the units of a wide network and to make its carried rows, once."""
    return m * ((d + 1) * FUNCTION / 2 + (2 * directions(d) + 10) * ELEMENT)


def gram_matrix_seconds(d: int) -> float:
    """The time to put G together from a stream's moments, and to find its eigenvalues."""
    D = directions(d)
    return 40 * CALL + D * D * (40 * ELEMENT + 4 / 3 * D * FACTORISATION)


def summary_cost(d: int, m: int, count: int) -> tuple[float, float]:
    """The cost of `fisher_summary` with `count` rows."""
    D = directions(d)
    rows = max(D, count)
    passes = single_pass(d, m, rows) * (1 if single_is_enough(d, m) else 2)
    return passes + rows_seconds(m, rows, 7), _BASE_BYTES + 8.0 * rows * (10 * m + 8 * rows)


def dense_eigenvalues_cost(m: int) -> tuple[float, float]:
    """The cost of `dense_eigenvalues`."""
    if m > WIDEST_DENSE:
        raise SweepError(
            f"m = {m:,} is too wide for these eigenvalues, which need the dense matrix "
            f"(m ≤ {WIDEST_DENSE:,}). Only the first D = d(d+3)/2 can be had without it, if m ≥ 6D"
        )
    # Half of the reduction to a tridiagonal matrix is bound by memory.
    return 40 * CALL + m * m * (40 * ELEMENT + 4 / 3 * m * FACTORISATION), _BASE_BYTES + 8.0 * m * (m + 200)


def eigenpairs_cost(d: int, m: int, count: int) -> tuple[float, float]:
    """The cost of `leading_eigenpairs`."""
    if not matrix_free(d, m, count):
        seconds, memory = dense_eigenvalues_cost(m)
        vectors = m * min(count, m / 3) * (400 * ELEMENT + 5 * m * FACTORISATION)
        return seconds + vectors, 4 * memory + 24.0 * m * count
    D = directions(d)
    singles = 3 if m < 10 * D else 2 if m < 20 * D else 1
    between = rows_seconds(m, D, 6 * singles + 15)
    memory = _BASE_BYTES + 8.0 * D * (12 * m + 24 * D)
    if m < 8 * D:  # this near the edge, a rare network fails the proof and goes to LAPACK
        memory = max(memory, 4 * _BASE_BYTES + 32.0 * m * m)
    return (singles + 2) * single_pass(d, m, D) + between, memory


def shared_eigenpairs(d: int, m: int) -> dict[Hashable, float]:
    """The time of `seeded_eigenpairs`, in the parts that later work can reuse."""
    D = directions(d)
    if not matrix_free(d, m, D):
        return {}
    return shared_pass(d, m) | {("eigenpairs", m): eigenpairs_cost(d, m, D)[0] - single_pass(d, m, D)}
