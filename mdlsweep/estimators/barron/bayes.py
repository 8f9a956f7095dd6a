"""Bayes prediction in a linear model with the prior N(0, τ²I): the posterior, and its predictives' risks."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, solve_triangular

from mdlsweep.numerics.log_sum import log_gaussian_sum

#: Gauss–Hermite nodes and weights for the expectation over a new response's standard noise.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(16)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


@dataclass(frozen=True)
class Update:
    """What each example of a block did, given all those before it.

    Its predictive standard deviation was σ·`spread`, and its response lay `surprise` of those from the
    predictive mean. It added surprise·gain to the posterior mean, and took gainᵀgain from the covariance.
    """

    spread: np.ndarray
    surprise: np.ndarray
    gain: np.ndarray


class Posterior:
    """The posterior of m weights, for several columns of responses that share their inputs.

    The covariance is S = (XᵀX/σ² + I/τ²)⁻¹. It is held as τ²I − Σ gainᵀgain for the first m/2 examples and as
    an upper triangle after that, so an example costs O(m·min(n, m)).
    """

    def __init__(self, m: int, columns: int, sigma: float, tau: float) -> None:
        self.mean = np.zeros((columns, m))
        self._sigma, self._tau = sigma, tau
        self._gains: list[np.ndarray] = []
        self._covariance: np.ndarray | None = None

    def _times_covariance(self, X: np.ndarray) -> np.ndarray:
        if self._covariance is not None:
            return blas.dsymm(1.0, self._covariance, X.T).T
        product = self._tau**2 * X
        for gain in self._gains:
            product -= (X @ gain.T) @ gain
        return product

    def _shrink(self, gain: np.ndarray) -> None:
        m = gain.shape[1]
        self._gains.append(gain)
        if self._covariance is None and 2 * sum(map(len, self._gains)) >= m:
            self._covariance = self._tau**2 * np.eye(m, order="F")
        if self._covariance is not None:
            gains, self._gains = np.vstack(self._gains), []
            self._covariance = blas.dsyrk(-1.0, gains.T, 1.0, self._covariance, overwrite_c=True)

    def update(self, X: np.ndarray, Y: np.ndarray) -> Update:
        """Take in a block. The Cholesky factor of its predictive covariance makes each row's own update."""
        XS = self._times_covariance(X)
        factor = np.linalg.cholesky(XS @ X.T + self._sigma**2 * np.eye(len(X)))
        gain = solve_triangular(factor, XS, lower=True, check_finite=False)
        surprise = solve_triangular(factor, Y - X @ self.mean.T, lower=True, check_finite=False)
        self.mean += surprise.T @ gain
        self._shrink(gain)
        return Update(np.diag(factor) / self._sigma, surprise, gain)


def predictive_kl(bias: np.ndarray, q: np.ndarray) -> np.ndarray:
    """KL(N(f*, σ²) ‖ N(f* + σ·bias, σ²(1 + q)))."""
    return (np.log1p(q) + (bias**2 - q) / (1 + q)) / 2


def log_density_sum(bias: np.ndarray, q: np.ndarray) -> np.ndarray:
    """log Σ_k p_k(y)/p*(y) over the rows k of predictives, with a row for each quadrature node y."""
    return log_gaussian_sum(_NODES, bias, -np.log1p(q) / 2, -0.5 / (1 + q)) + _NODES[:, None] ** 2 / 2


def mixture_kl(log_sum: np.ndarray, count: int) -> np.ndarray:
    """KL(p* ‖ the mean of `count` predictive densities), from their `log_density_sum`."""
    return _WEIGHTS @ (math.log(count) - log_sum)
