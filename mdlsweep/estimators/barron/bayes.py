"""Bayes prediction in a linear model with the prior N(0, τ²I): the posterior, and its predictives' risks."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import blas, solve_triangular

from mdlsweep.numerics.log_sum import log_gaussian_sum

#: Gauss–Hermite nodes and weights for the expectation over a new response's standard noise.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(16)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


@dataclass(frozen=True)
class Update:
    """What each example of a block did, given all those before it.

    Its predictive standard deviation was σ·exp(`log_spread`), and its response lay `surprise` of those from
    the predictive mean. It added surprise·gain to the posterior mean, and took gainᵀgain from the covariance.
    """

    log_spread: np.ndarray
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
        covariance = XS @ X.T
        factor = np.linalg.cholesky(covariance + self._sigma**2 * np.eye(len(X)))
        gain = solve_triangular(factor, XS, lower=True, check_finite=False)
        surprise = solve_triangular(factor, Y - X @ self.mean.T, lower=True, check_finite=False)
        self.mean += surprise.T @ gain
        self._shrink(gain)
        # The factor's diagonal has σ² added, beside which a far smaller variance would be lost.
        variance = np.diag(covariance) - np.square(np.tril(factor, -1)).sum(axis=1)
        return Update(np.log1p(variance / self._sigma**2) / 2, surprise, gain)


def predictive_kl(bias: np.ndarray, q: np.ndarray) -> np.ndarray:
    """KL(N(f*, σ²) ‖ N(f* + σ·bias, σ²(1 + q)))."""
    return (np.log1p(q) + (bias**2 - q) / (1 + q)) / 2


@dataclass(frozen=True)
class Mixture:
    """The mean of some predictive densities p_k, each given by its rows of `bias` and `q` at test points."""

    count: int = 0
    #: log Σ p_k(y)/p*(y), with a row for each quadrature node y.
    total: Any = -math.inf

    def plus(self, bias: np.ndarray, q: np.ndarray) -> "Mixture":
        logs = log_gaussian_sum(_NODES, bias, -np.log1p(q) / 2, -0.5 / (1 + q)) + _NODES[:, None] ** 2 / 2
        return Mixture(self.count + len(q), np.logaddexp(self.total, logs))

    def kl(self) -> np.ndarray:
        """KL(p* ‖ the mean), to about 10⁻¹⁴ absolutely."""
        return _WEIGHTS @ (math.log(self.count) - self.total)


@dataclass(frozen=True)
class CloseMixture(Mixture):
    """The same, for densities so close to the truth that a smaller divergence matters. It is slower."""

    #: Σ (p_k(y)/p*(y) − 1).
    total: Any = 0.0

    def plus(self, bias: np.ndarray, q: np.ndarray) -> "CloseMixture":
        offset, half = np.log1p(q) / 2, 0.5 / (1 + q)
        excess = [np.expm1((z * z * q + (2 * z - bias) * bias) * half - offset).sum(axis=0) for z in _NODES]
        return CloseMixture(self.count + len(q), self.total + np.array(excess))

    def kl(self) -> np.ndarray:
        return -_WEIGHTS @ np.log1p(self.total / self.count)
