"""The problem as every stage of the search sees it: in steps x away from a reference point."""

from typing import NamedTuple

import numpy as np


class Problem(NamedTuple):
    """Minimise `xᵀHx + 2gᵀx + offset` over integers `low ≤ x ≤ high`. Every array is float64."""

    H: np.ndarray
    g: np.ndarray
    offset: float
    low: np.ndarray
    high: np.ndarray

    def value(self, x: np.ndarray) -> float:
        return float(x @ (self.H @ x + 2 * self.g)) + self.offset
