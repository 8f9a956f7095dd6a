"""Exact integrals over x of an error Δ = e·columns, for normal features and for a finite population."""

import math
from dataclasses import dataclass

import numpy as np

from mdlsweep.models.integrals import Integral, renyi_rate


@dataclass(frozen=True)
class GaussianIntegrals:
    """Δ is normal, so both integrals have closed forms."""

    #: The second moments of the columns.
    moments: np.ndarray

    def mean_square(self, e: np.ndarray) -> Integral:
        return Integral(max(float(e @ self.moments @ e), 0.0))

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Integral:
        return Integral(alpha / 2 * math.log1p(2 * renyi_rate(alpha, sigma) * self.mean_square(e).value))


@dataclass(frozen=True)
class RowAverages:
    """A table's rows are the population, so both integrals are exact means over them."""

    features: np.ndarray
    #: The last column.
    remainder: np.ndarray

    @property
    def moments(self) -> np.ndarray:
        """The second moments of the columns."""
        columns = np.column_stack((self.features, self.remainder))
        return columns.T @ columns / len(columns)

    def _squares(self, e: np.ndarray) -> np.ndarray:
        return (self.features @ e[:-1] + e[-1] * self.remainder) ** 2

    def mean_square(self, e: np.ndarray) -> Integral:
        return Integral(float(self._squares(e).mean()))

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Integral:
        exponents = renyi_rate(alpha, sigma) * self._squares(e)
        # −log mean exp(−t), in a form that neither underflows for large t nor cancels for small t.
        least = exponents.min()
        return Integral(alpha * float(least - np.log1p(np.expm1(least - exponents).mean())))
