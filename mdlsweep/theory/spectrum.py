"""The eigenvalues of the Fisher matrix J: the paper's approximation, and their limit at infinite width."""

import math
from typing import Any

import numpy as np

from mdlsweep.theory.broadcast import elementwise

#: Σμ̃ over the mean of tr J, which is the same for every d.
APPROX_SHARE = (3 + math.pi) / (2 * math.pi)


def directions(d: Any) -> Any:
    """D = d(d+3)/2, the number of vectors in Corollary 2."""
    return d * (d + 3) // 2


def _approx_levels(d: int) -> tuple[float, float, float]:
    return (2 * d + 1) / (4 * math.pi), 1 / 4, 1 / (2 * math.pi * (d + 2))


def approx_eigenvalues(d: int) -> np.ndarray:
    """The D values μ̃ of eq. (12), in the order of the rows of U, which is descending."""
    return np.repeat(_approx_levels(d), [1, d, directions(d) - d - 1])


@elementwise
def approx_eigenvalue(d: int, rank: int) -> float:
    """μ̃ of eq. (12) at a rank counted from 1; NaN beyond D."""
    if not 1 <= rank <= directions(d):
        return math.nan
    return _approx_levels(d)[int(rank > 1) + int(rank > d + 1)]


def _harmonics(d: int, degree: int) -> int:
    return math.comb(d + degree - 1, degree) - (math.comb(d + degree - 3, degree - 2) if degree > 1 else 0)


@elementwise
def multiplicity(d: int, degree: int) -> float:
    """The number of independent spherical harmonics of a degree in d variables."""
    return _harmonics(int(d), int(degree))


def _limit(d: int, degree: int) -> float:
    if degree % 2:
        return 1 / 4 if degree == 1 else 0.0
    # μ∞(k+2) = μ∞(k) ((k−1)/(d+k+1))², solved from μ∞(0) = d² Γ(d/2)² / (4π Γ((d+1)/2)²).
    log_ratio = math.lgamma(d / 2) + math.lgamma((degree - 1) / 2) - math.lgamma((d + degree + 1) / 2)
    return (d * math.exp(log_ratio) / (4 * math.pi)) ** 2


@elementwise
def limit_eigenvalue(d: int, degree: int) -> float:
    """μ∞, the limit as m → ∞ of the eigenvalues of J that belong to the harmonics of a degree."""
    return _limit(d, degree)


def _degree(d: int, rank: int) -> int:
    if rank <= d + 1:
        return int(rank > 1)
    if d == 2:  # two harmonics of every degree, so the search below would take rank/2 steps
        return (rank - 2) // 2 * 2
    degree = 2
    while d + math.comb(d + degree - 1, degree) < rank:  # the even degrees' multiplicities telescope
        degree += 2
    return degree


@elementwise
def degree_at_rank(d: int, rank: int) -> float:
    """The degree of the harmonics at a rank counted from 1. They come in the order 0, 1, 2, 4, 6, …"""
    return _degree(int(d), int(rank))


@elementwise
def limit_eigenvalue_at_rank(d: int, rank: int) -> float:
    """The limit as m → ∞ of the eigenvalue of J at a rank counted from 1."""
    return _limit(d, _degree(int(d), int(rank)))


def limit_eigenvalues(d: int) -> np.ndarray:
    """The first D values of μ∞, in the order of the rows of U."""
    return np.repeat([_limit(d, degree) for degree in range(3)], [1, d, directions(d) - d - 1])


@elementwise
def limit_rest(d: int) -> float:
    """F, the root of the sum of the squares of all μ∞ beyond the first D. The terms fall as k⁻⁸ or faster."""
    return math.sqrt(sum(_harmonics(int(d), k) * _limit(d, k) ** 2 for k in range(4, 200, 2)))


@elementwise
def limit_share(d: int) -> float:
    """The limit as m → ∞ of the share of tr J in the D largest eigenvalues."""
    return sum(_harmonics(int(d), degree) * _limit(d, degree) for degree in range(3)) / (d / 2)
