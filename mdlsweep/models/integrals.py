"""What the integrals over x of every model have in common."""

from typing import NamedTuple

#: The test points of an integral by Monte Carlo are doubled from the first number, up to the second.
FEWEST_POINTS, MOST_POINTS = 1024, 2**17


class Integral(NamedTuple):
    """An integral over x, and its standard error (0 if exact)."""

    value: float
    error: float = 0.0


def renyi_rate(alpha: float, sigma: float) -> float:
    """a = λ(1−λ)/(2σ²), with λ = 1 − 1/α, so that the risk is −α log E exp(−aΔ²)."""
    return (alpha - 1) / (2 * (alpha * sigma) ** 2)
