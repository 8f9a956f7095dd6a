"""The mean of many Gaussian predictive densities, and its divergence from the true one."""

import math

import numpy as np

from mdlsweep.numerics.log_sum import log_gaussian_sum

#: Gauss–Hermite nodes and weights for the expectation over a new response's standard noise.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(16)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


def log_density_sum(bias: np.ndarray, q: np.ndarray) -> np.ndarray:
    """log Σ_k p_k(y)/p*(y) over the rows k of predictives, with a row for each quadrature node y."""
    return log_gaussian_sum(_NODES, bias, -np.log1p(q) / 2, -0.5 / (1 + q)) + _NODES[:, None] ** 2 / 2


def mixture_kl(log_sum: np.ndarray, count: int) -> np.ndarray:
    """KL(p* ‖ the mean of `count` predictive densities), from their `log_density_sum`."""
    return _WEIGHTS @ (math.log(count) - log_sum)
