"""What the integrals over x of every model have in common."""

from typing import NamedTuple, Protocol

import numpy as np

#: The test points of an integral by Monte Carlo are doubled from the first number, up to the second.
FEWEST_POINTS, MOST_POINTS = 1024, 2**17


class Integral(NamedTuple):
    """An integral over x, and its standard error (0 if exact)."""

    value: float
    error: float = 0.0


class Integrals(Protocol):
    """Integrals over x of Δ = e·columns."""

    def mean_square(self, e: np.ndarray) -> Integral:
        """E Δ²."""

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Integral:
        """−α log E exp(−aΔ²), with a = `renyi_rate(alpha, sigma)`."""


class Error(NamedTuple):
    """The error Δ of one estimate."""

    integrals: Integrals
    e: np.ndarray

    def losses(self, alpha: float, sigma: float) -> dict[str, float]:
        """`risk` and `kl`, with their standard errors."""
        risk, square = self.integrals.risk(self.e, alpha, sigma), self.integrals.mean_square(self.e)
        kl, kl_error = (part / (2 * sigma**2) for part in square)
        return {"risk": risk.value, "risk_mc_error": risk.error, "kl": kl, "kl_mc_error": kl_error}


def renyi_rate(alpha: float, sigma: float) -> float:
    """a = λ(1−λ)/(2σ²), with λ = 1 − 1/α, so that the risk is −α log E exp(−aΔ²)."""
    return (alpha - 1) / (2 * (alpha * sigma) ** 2)
