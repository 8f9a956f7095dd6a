"""Resolvability bounds on the time-average risk of Bayes prediction with the prior N(0, τ²I).

Both take J's eigenvalues `mu` and the target's coordinates `theta` in its eigenbasis, and bound the mean of
the n + 1 risks after 0, …, n examples.
"""

import math

import numpy as np
from scipy.special import log_ndtr


def gaussian_resolvability(mu: np.ndarray, theta: np.ndarray, n: int, sigma: float, tau: float) -> float:
    """The least E_Q KL(p*‖p_v) + KL(Q‖prior)/(n + 1) over all distributions Q, which a Gaussian attains."""
    s = (n + 1) * tau**2 * mu / sigma**2
    return float(np.sum(np.log1p(s) + (theta / tau) ** 2 * s / (1 + s)) / (2 * (n + 1)))


def box_resolvability(mu: np.ndarray, theta: np.ndarray, n: int, sigma: float, tau: float) -> float:
    """The talk's bound max_B KL + log(1/prior(B))/(n + 1), at the best box B centred on the target.

    In units of τ, each half-width h minimises s h²/2 − log[Φ(h − |θ|) − Φ(−h − |θ|)], which is convex.
    """
    s, centre = (n + 1) * tau**2 * mu / sigma**2, np.abs(theta) / tau

    def log_mass(h: np.ndarray) -> np.ndarray:
        upper = log_ndtr(h - centre)
        lower = log_ndtr(-h - centre) - upper
        # log(1 − exp(lower)), in the form that is accurate for a wide box and for a narrow one.
        return upper + np.where(
            lower < -1, np.log1p(-np.exp(np.minimum(lower, -1))), np.log(-np.expm1(lower))
        )

    # The mass's log-derivative exceeds s·h at `low`. At `high` the box holds all of the prior.
    low, high = 0.1 / np.sqrt(1 + s), centre + 10
    for _ in range(24):
        h = np.sqrt(low * high)
        log_density = np.log1p(np.exp(-2 * h * centre)) - (h - centre) ** 2 / 2 - math.log(2 * math.pi) / 2
        too_wide = s * h > np.exp(log_density - log_mass(h))
        low, high = np.where(too_wide, low, h), np.where(too_wide, h, high)
    h = np.sqrt(low * high)
    return float(np.sum(s * h**2 / 2 - log_mass(h)) / (n + 1))
