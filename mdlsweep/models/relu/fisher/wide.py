"""J in a wide network, from sums over its units. docs/methods/width.md derives the formulas.

J = Uᵀ diag(μ∞) U + R₄, where R₄ ⪰ 0 holds the harmonics of degree 4 and more. Seen from the span of U, R₄ is
its diagonal plus a sum over pairs of units that has mean 0. That sum is left out, and so is the error.
"""

import math

import numpy as np

from mdlsweep.numerics.rounding import UNIT, largest
from mdlsweep.theory.spectrum import (
    degree_at_rank,
    directions,
    limit_eigenvalue,
    limit_eigenvalues,
    limit_rest,
    limit_share,
)

#: The multiples of `pair_error`, and of the scale of the diagonal's error, that an error must not pass. The
#: first has an exponential tail at d = 2, which leaves about 1e-8 beyond it. The second has not passed 12.
PAIR_MARGIN, _DIAGONAL_MARGIN = 24, 20
#: A share of ‖R₄‖_F², times m. The error has not passed 3.
_REST_MARGIN = 100
#: Twice the most that `GramStream` errs by: a share of G's usual deviation √(D/m), and a bias.
_GRAM_ROUNDING, _GRAM_BIAS = 5e-6, 1e-8


def diagonal_share(d: int) -> float:
    """c, for which the diagonal of R₄ is c‖w_j‖²."""
    return (1 - limit_share(d)) / 2


def pair_error(d: int, m: float) -> float:
    """s, the scale of the sum over pairs in v R₄ vᵀ, for a unit vector v in the span of U."""
    return math.sqrt(2) * limit_rest(d) * (d + 2) / (d * m)


def wide_eigenvalues(d: int, m: int, G: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """J's first D eigenvalues from G = UUᵀ alone, and statistical bounds on their errors."""
    root, c, deviation = np.sqrt(limit_eigenvalues(d)), diagonal_share(d), math.sqrt(directions(d) / m)
    lower, rounding, _ = largest(root[:, None] * G * root, len(G))
    values = lower + c * (d + 2) / m
    sampling = PAIR_MARGIN * pair_error(d, m) + _DIAGONAL_MARGIN * c * deviation / m
    return values, sampling + (_GRAM_ROUNDING * deviation + _GRAM_BIAS) * values + rounding


def wide_rest(d: int, m: int, square_sum: float, fourth_sum: float) -> float:
    """A statistical bound on ‖R₄‖_F, and so on ρ, from Σ‖w_j‖² and Σ‖w_j‖⁴.

    Given the norms, the mean of an entry's square is known. Their sum errs by a share of order 1/m.
    """
    pairs = (limit_rest(d) / d) ** 2 * (square_sum**2 - fourth_sum)
    return math.sqrt((pairs + diagonal_share(d) ** 2 * fourth_sum) * (1 + _REST_MARGIN / m))


def infinite_eigenvalues(d: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The first `count` eigenvalues at m = ∞, and bounds on the rounding of their log-gamma functions."""
    degree = degree_at_rank(d, np.arange(1, count + 1))
    values = limit_eigenvalue(d, degree)
    return values, 64 * UNIT * (d + degree) * np.log(d + degree) * values
