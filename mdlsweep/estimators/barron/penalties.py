"""The talk's penalties, with the constants that make them valid, and the estimates that they choose.

A penalty is fixed by the inputs, σ and τ. Its `fit(y, variance)` minimises ‖y − Xv‖²/(2·variance) + pen(v),
and `overfit(y)` minimises ‖y − Xv‖² alone. The Kraft integral is ∫ max_v p_v(y) exp(−pen(v)) dy.
"""

import math
import warnings
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import solve_triangular

from mdlsweep.cells import Undefined
from mdlsweep.models.barron.samples import CompressedSample

#: A direction counts as absent from a sample below this fraction of the strongest.
RANK_CUTOFF = 1e-6
#: In nats: the duality gap at which the lasso stops.
LASSO_GAP = 1e-6


@dataclass(frozen=True)
class Fit:
    """An estimate, its penalty, and by how many nats it may miss the minimum."""

    v: np.ndarray
    penalty: float
    gap: float = 0.0


class Penalty(Protocol):
    #: The log Kraft integral, of the largest model if there are several; NaN if it is not known.
    log_kraft: float
    #: An upper bound on it, with the choice among models included.
    log_kraft_bound: float

    def fit(self, y: np.ndarray, variance: float) -> Fit: ...

    def overfit(self, y: np.ndarray) -> Fit: ...


def least_squares(sample: CompressedSample, y: np.ndarray) -> np.ndarray:
    """The least-squares estimate of least norm."""
    left, singular, right = sample.svd
    kept = np.count_nonzero(singular > RANK_CUTOFF * singular[0])
    return (y @ left[:, :kept] / singular[:kept]) @ right[:kept]


class L1:
    """(√(2nc)/σ) Σ ŵ_j|v_j| + 2 log Z, with c = log 4p, Z = coth(c/2)^p and ŵ_j = ‖X_j‖/√n."""

    log_kraft = math.nan

    def __init__(self, sample: CompressedSample, sigma: float) -> None:
        p = sample.X.shape[1]
        c = math.log(4 * p)
        self.sample, self.norms = sample, np.linalg.norm(sample.X, axis=0)
        self.rate = math.sqrt(2 * c) / sigma
        self.log_z = -p * math.log(math.tanh(c / 2))
        # A code needs log Z once, so the second leaves this much to spare.
        self.log_kraft_bound = -self.log_z

    def _priced(self, v: np.ndarray, gap: float = 0.0) -> Fit:
        return Fit(v, self.rate * (self.norms @ np.abs(v)) + 2 * self.log_z, gap)

    def fit(self, y: np.ndarray, variance: float) -> Fit:
        from sklearn.exceptions import ConvergenceWarning  # slow to import, and only the lasso needs it
        from sklearn.linear_model import lars_path, lasso_path

        rows, scale = len(y), math.sqrt(variance)
        # With these units, scikit-learn's objective is the criterion in nats, over the number of rows.
        divisors = np.where(self.norms > 0, self.norms, 1) / math.sqrt(rows)
        X, y, alpha = self.sample.X / divisors, y / scale, self.rate * scale / math.sqrt(rows)
        with warnings.catch_warnings():
            # LARS is exact unless columns are dependent, and coordinate descent is slow when they are
            # correlated. Each makes up for the other, and the gap says what is left.
            warnings.simplefilter("ignore", ConvergenceWarning)
            start = lars_path(X, y, alpha_min=alpha, method="lasso", max_iter=5000, return_path=False)[2]
            tolerance = LASSO_GAP / max(y @ y, 1)
            _, path, gaps = lasso_path(
                X, y, alphas=[alpha], precompute=False, coef_init=start, tol=tolerance, max_iter=5000
            )
        return self._priced(scale * path[:, 0] / divisors, max(rows * gaps[0], 0.0))

    def overfit(self, y: np.ndarray) -> Fit:
        return self._priced(least_squares(self.sample, y))


class Ridge:
    """k·[‖v‖²/(2τ²) + ½ log det(I + τ²XᵀX/(kσ)²)]: the mixture's code for k = 1, risk valid for k = 2."""

    def __init__(self, sample: CompressedSample, sigma: float, tau: float, k: int) -> None:
        self.sample, self.weight = sample, k / tau**2
        s = (tau * sample.svd[1] / sigma) ** 2
        self.constant = k / 2 * np.log1p(s / k**2).sum()
        self.log_kraft = self.log_kraft_bound = np.log1p(s / k).sum() / 2 - self.constant

    def _priced(self, v: np.ndarray) -> Fit:
        return Fit(v, self.weight * (v @ v) / 2 + self.constant)

    def fit(self, y: np.ndarray, variance: float) -> Fit:
        left, singular, right = self.sample.svd
        return self._priced((y @ left * singular / (singular**2 + variance * self.weight)) @ right)

    def overfit(self, y: np.ndarray) -> Fit:
        return self._priced(least_squares(self.sample, y))


def _running(terms: np.ndarray) -> np.ndarray:
    """The sums of the first 0, 1, … terms."""
    return np.append(0, np.cumsum(terms))


class _Nested:
    """Models of the first p columns, for p from 0 until a column depends on those before. X = QR there."""

    def __init__(self, sample: CompressedSample) -> None:
        Q, R = np.linalg.qr(sample.X)
        strength = np.abs(np.diag(R))
        self.rank = int(np.cumprod(strength > RANK_CUTOFF * strength.max()).sum())
        self.columns = sample.X.shape[1]
        self.Q, self.R, self.strength = Q[:, : self.rank], R[: self.rank, : self.rank], strength[: self.rank]

    def solve(self, R: np.ndarray, b: np.ndarray, p: int) -> np.ndarray:
        return np.append(solve_triangular(R[:p, :p], b[:p]), np.zeros(self.columns - p))

    def set_kraft(self, log_factors: np.ndarray) -> None:
        """Model p's integral is the product of the first p factors; the best of all is below their sum."""
        each = _running(log_factors)
        self.log_kraft, self.log_kraft_bound = each[-1], np.logaddexp.reduce(each)


class Bic(_Nested):
    """(p/2) log n. Each orthogonalised column's weight is kept within ±radius, or Kraft's integral is ∞."""

    def __init__(self, sample: CompressedSample, sigma: float, radius: float) -> None:
        super().__init__(sample)
        self.price, self.reach = math.log(sample.n) / 2, radius * self.strength
        self.set_kraft(np.log1p(2 * self.reach / (sigma * math.sqrt(2 * math.pi))) - self.price)

    def fit(self, y: np.ndarray, variance: float) -> Fit:
        free = y @ self.Q
        held = np.clip(free, -self.reach, self.reach)
        p = int(np.argmin(_running(self.price - held * (2 * free - held) / (2 * variance))))
        return Fit(self.solve(self.R, held, p), p * self.price)

    def overfit(self, y: np.ndarray) -> Fit:
        held = np.clip(y @ self.Q, -self.reach, self.reach)
        return Fit(self.solve(self.R, held, self.rank), self.rank * self.price)


class Fisher(_Nested):
    """(p/2) log(n/2π) + ½ log det(XᵀX/(nσ²)) − log w(v) for w = N(0, τ²I).

    That is ½ log det(τ²XᵀX/σ²) + ‖v‖²/(2τ²).
    """

    def __init__(self, sample: CompressedSample, sigma: float, tau: float) -> None:
        super().__init__(sample)
        if self.rank < self.columns:
            raise Undefined(
                f"the Fisher information of {self.columns} directions is singular on n = {sample.n} examples"
            )
        self.tau, self.prices = tau, np.log(tau * self.strength / sigma)
        self.set_kraft(np.log(np.abs(np.diag(self._ridge(sigma**2)[1])) / self.strength))

    def _ridge(self, variance: float) -> tuple[np.ndarray, np.ndarray]:
        """QR of R with the prior's rows below it, whose first p columns serve model p."""
        Q, R = np.linalg.qr(np.vstack([self.R, math.sqrt(variance) / self.tau * np.eye(self.rank)]))
        return Q[: self.rank], R

    def _priced(self, v: np.ndarray, p: int) -> Fit:
        return Fit(v, self.prices[:p].sum() + v @ v / (2 * self.tau**2))

    def fit(self, y: np.ndarray, variance: float) -> Fit:
        Q, R = self._ridge(variance)
        b = y @ self.Q @ Q
        p = int(np.argmin(_running(self.prices - b**2 / (2 * variance))))
        return self._priced(self.solve(R, b, p), p)

    def overfit(self, y: np.ndarray) -> Fit:
        return self._priced(self.solve(self.R, y @ self.Q, self.rank), self.rank)
