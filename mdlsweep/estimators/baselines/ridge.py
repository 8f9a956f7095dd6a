"""`ridge`: all m weights, with the penalty that maximises the marginal likelihood."""

import numpy as np
from scipy.optimize import brentq

from mdlsweep.estimators.baselines.features import Features, baseline, spectrum

#: The natural logarithms of the penalties that are searched, relative to the largest eigenvalue of XᵀX.
LOG_PENALTIES = np.arange(-32, 24.5, 0.5)


def best_penalty(values: np.ndarray, energy: np.ndarray) -> float:
    """The penalty p = σ²/τ² under which y ~ N(0, σ²I + τ²XXᵀ) is most likely.

    `values` are the eigenvalues s of XXᵀ and `energy` the squared coordinates of y/σ along them. With
    w = s/(s + p), minus twice the log likelihood is Σ log(1 + s/p) − w·energy, plus a constant.
    """

    def slope(log_penalty: float) -> float:
        learnt = values / (values + np.exp(log_penalty))
        return learnt @ (energy / (1 + values * np.exp(-log_penalty)) - 1)

    grid = np.log(values[-1]) + LOG_PENALTIES
    ratio = values / np.exp(grid)[:, None]
    best = np.argmin((np.log1p(ratio) - energy * ratio / (1 + ratio)).sum(axis=1))
    low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    return np.exp(brentq(slope, low, high) if slope(low) < 0 < slope(high) else grid[best])


def fit(X: Features, y: np.ndarray, sigma: float) -> np.ndarray:
    """(XᵀX + p)⁻¹Xᵀy."""
    values, vectors = X.once(spectrum)
    if not len(values):
        return np.zeros(X.W.shape[1])
    coordinates = X.enter(y) @ vectors
    energy = (coordinates / sigma) ** 2 / (1.0 if X.wide else values)
    return X.leave(vectors @ (coordinates / (values + best_penalty(values, energy))))


ridge = baseline(fit)
