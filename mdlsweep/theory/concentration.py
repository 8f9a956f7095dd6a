"""Lemmas 1 to 3 with explicit constants, and a sharper bound on Assumption 1.

Each is Chebyshev's or Markov's inequality, and so of the form 1 − A/(threshold² m). A `_bound` is that
probability, clipped at 0. A `_width` is the least m at which it reaches a given probability. The lemmas
suppose d > 4, and give NaN otherwise. docs/methods/concentration.md derives the constants.
"""

import math
from typing import Any

import numpy as np

from mdlsweep.theory.broadcast import elementwise
from mdlsweep.theory.spectrum import APPROX_SHARE, directions

#: The number that Lemma 3 prints for 1 − APPROX_SHARE.
BETA_LIMIT = 0.023


def pairs(d: Any) -> Any:
    """D̄ = D(D+1)/2, the number of distinct entries of G (Lemma 2)."""
    return directions(d) * (directions(d) + 1) // 2


def beta(d: Any, trace: Any) -> Any:
    """β = 1 − Σμ̃ / tr J (Theorem 4). It can be negative."""
    return 1 - APPROX_SHARE * d / 2 / trace


def lemma1_constant(d: Any) -> Any:
    """C(d) of Lemmas 1 and 5: the largest m·Var of an inner product of the unrefined vectors."""
    d = d * 1.0
    square = 2 * (d - 1) * (7 * d**4 + 6 * d**3 - 37 * d**2 + 6 * d + 72)
    square = square / (d * (d + 2) ** 2 * (d + 4) * (d + 6))
    return np.maximum(2, np.maximum((d - 1) * (5 * d - 4) / (d * (d + 4)), square))


def lemma2_constant(d: Any) -> Any:
    """C̄(d) of Lemmas 2 to 4: the largest m·Var of an entry of G. It rises from 2 towards 14."""
    K, e = (d + 2) ** 2 / ((d + 4) * (d + 6)), 1 / (d + np.sqrt(d))
    return K * np.maximum(9, 3 + 12 * ((1 - e) ** 4 + 1 / d**2 + (d - 2) * e**4)) - 1


def mean_square_deviation(d: Any, m: Any) -> Any:
    """E‖G − I‖_F² = ((1 + 2/d)D² − D)/m, exactly."""
    D = directions(d)
    return ((1 + 2 / d) * D * D - D) / m


@elementwise
def _covered(d: int) -> float:
    return 1.0 if d > 4 else math.nan


def _lemma1(d: Any) -> Any:
    return _covered(d) * lemma1_constant(d) * (pairs(d) + directions(d) + 1)


def _lemma2(d: Any) -> Any:
    return _covered(d) * lemma2_constant(d) * pairs(d)


def _lemma3(d: Any) -> Any:
    return _lemma2(d) * pairs(d) * pairs(d)


def _bound(numerator: Any, m: Any, threshold: Any) -> Any:
    return np.maximum(1 - numerator / m / threshold**2, 0)


def _width(numerator: Any, threshold: Any, probability: Any) -> Any:
    if np.any((probability <= 0) | (probability >= 1)):
        raise ValueError("probability must be between 0 and 1")
    if np.any(threshold <= 0):
        raise ValueError("delta and epsilon must be above 0")
    return np.ceil(numerator / threshold**2 / (1 - probability))


def lemma1_bound(d: Any, m: Any, delta: Any) -> Any:
    """Lemma 1: 1 − C (D+1)(D+2) / (2δ²m)."""
    return _bound(_lemma1(d), m, delta)


def lemma2_bound(d: Any, m: Any, delta: Any) -> Any:
    """Lemma 2: max|G − I| ≤ δ with at least this probability, 1 − C̄D̄/(δ²m)."""
    return _bound(_lemma2(d), m, delta)


def lemma3_bound(d: Any, m: Any, epsilon: Any) -> Any:
    """Lemma 3: Assumption 1, and its limits on tr J and β, hold with at least 1 − C̄D̄³/(ε²m)."""
    return _bound(_lemma3(d), m, epsilon)


def assumption1_bound_sharp(d: Any, m: Any, epsilon: Any) -> Any:
    """‖G − I‖₂ ≤ ε with at least this probability, 1 − E‖G − I‖_F²/ε², for every d."""
    return _bound(mean_square_deviation(d, 1), m, epsilon)


def lemma1_width(d: Any, delta: Any, probability: Any) -> Any:
    """The least m at which `lemma1_bound` reaches the probability."""
    return _width(_lemma1(d), delta, probability)


def lemma2_width(d: Any, delta: Any, probability: Any) -> Any:
    """The least m at which `lemma2_bound` reaches the probability."""
    return _width(_lemma2(d), delta, probability)


def lemma3_width(d: Any, epsilon: Any, probability: Any) -> Any:
    """The least m at which `lemma3_bound` reaches the probability."""
    return _width(_lemma3(d), epsilon, probability)


def assumption1_width_sharp(d: Any, epsilon: Any, probability: Any) -> Any:
    """The least m at which `assumption1_bound_sharp` reaches the probability."""
    return _width(mean_square_deviation(d, 1), epsilon, probability)
