"""The spectra of Gaussian designs. Planning imports this, so it needs only NumPy."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def spectrum(definition: Mapping[str, Any]) -> tuple[np.ndarray, int]:
    """J's positive eigenvalues in descending order, and m. Those too small to square count as 0."""
    if "power_law" in definition:
        mu = np.arange(1.0, definition["m"] + 1) ** -definition["power_law"]
    elif "exponential" in definition:
        mu = np.exp(-definition["exponential"] * np.arange(definition["m"]))
    else:
        mu = np.sort(definition["eigenvalues"])[::-1]
    return mu[mu > 1e-150], len(mu)
