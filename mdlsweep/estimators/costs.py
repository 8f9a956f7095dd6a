"""What estimators cost, as counts of operations times their rates. Planning imports this."""

import math
from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from mdlsweep.numerics.rates import CALL, ELEMENT, FACTORISATION, PRODUCT


class Size(NamedTuple):
    """The size of one fit."""

    n: int
    m: float
    #: The length of an input, from which each feature is made.
    d: int
    #: The weights μ of the directions, ascending.
    mu: Sequence[float]
    #: r²n/(ασ²), so that axis i of the paper's code has ⌈√(μ_i·signal)⌉ points.
    signal: float
    #: The number of Gaussian rows that would condition the search as well as the sample does.
    rows: float
    #: The search's budget.
    nodes: int

    @property
    def side(self) -> float:
        """The order of the smaller of XᵀX and XXᵀ."""
        return min(self.n, self.m)


def search(size: Size, odd: bool = False) -> float:
    """The mean time of one search. `odd` says that the counts of points are rounded up to odd.

    The number of nodes is an empirical law. Single cells vary tenfold where a proof is barely in reach.
    """
    mu, signal = size.mu, size.signal
    free, beyond_two, beyond_six = (len(mu) - bisect(mu, q * q / signal) for q in (1, 1 if odd else 2, 6))
    if not free:
        return 25 * CALL
    # A narrow box prunes the tree, above all where too few rows leave the objective flat.
    width = (0.29 * beyond_two + 0.17 * beyond_six) / free
    crowding = free / (size.rows + free * math.exp(-0.8 - 9 * width))
    log_needed = 7.8 + 0.17 * (1 + width) * free**0.95 * crowding**0.7
    # The search spends what a proof needs, but gives up ever sooner as that outgrows its budget.
    shortfall = log_needed - math.log(max(size.nodes, 1))
    visited = 0.45 * size.nodes * math.exp(min(shortfall, -0.87 * shortfall))
    return 110 * CALL + (80 * free**2 + 22 * visited) * ELEMENT


def gaussian_search(size: Size) -> float:
    """The same with Gaussian lengths, which condition the weakest direction as more rows would."""
    rows = size.rows + size.n * len(size.mu) / (size.signal * size.mu[0])
    return search(size._replace(signal=4 * size.signal, rows=rows), odd=True)


def least_squares(size: Size) -> float:
    """Two symmetric eigenproblems of order D."""
    return 30 * CALL + 2 * _eigh(len(size.mu))


def _eigh(order: float) -> float:
    return order**2 * (100 * ELEMENT + 3 * order * FACTORISATION)


def features(size: Size) -> float:
    """One pass over the n×m features."""
    return size.n * size.m * (ELEMENT + 2 * size.d * PRODUCT)


def refined_solution(size: Size) -> float:
    """A solution and its correction, which take three passes."""
    return 3 * features(size)


def spectrum(size: Size) -> float:
    """The smaller of XᵀX and XXᵀ, and its eigenpairs."""
    return features(size) + size.side * size.n * size.m * PRODUCT + _eigh(size.side)


def qr(size: Size) -> float:
    """The triangular factor of X and its inverse. Two inputs make X singular, which takes a second one."""
    factoring = 3 if size.d == 2 else 1 / 3
    return features(size) + (2 * size.side * size.n * size.m + factoring * size.side**3) * FACTORISATION


def squares(count: int, size: Size) -> float:
    """The bytes of `count` of the smaller square, of blocks of X, and of the D directions times X."""
    return 8.0 * size.side * (count * size.side + 3 * 1024 + 2 * len(size.mu))


def dense(size: Size) -> float:
    """The bytes of three copies of X, and of three of the smaller square."""
    return 24.0 * size.n * size.m + squares(3, size)
