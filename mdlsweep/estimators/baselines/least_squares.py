"""`least_squares`: the D directions of `mdl`, unquantised and unbounded."""

import numpy as np

from mdlsweep.estimators.interface import Unquantised


def least_squares(gram: np.ndarray, cross: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The θ of least norm that minimises ‖y − Φθ‖², from `gram` = ΦᵀΦ and `cross` = Φᵀ(y − Φ·origin)."""
    values, vectors = np.linalg.eigh(gram)
    seen = values > len(values) * np.finfo(float).eps * values[-1]
    values, vectors = values[seen], vectors[:, seen]
    return vectors @ (origin @ vectors + cross @ vectors / values)


ESTIMATOR = Unquantised(least_squares)
