"""`least_squares`: the D directions of `mdl`, unquantised and unbounded."""

import numpy as np

from mdlsweep.estimators.interface import Unquantised


def _least_norm(gram: np.ndarray, cross: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The θ of least norm that minimises ‖y − Φθ‖², from `gram` = ΦᵀΦ and `cross` = Φᵀ(y − Φ·origin)."""
    values, vectors = np.linalg.eigh(gram)
    seen = values > len(values) * np.finfo(float).eps * values[-1]
    values, vectors = values[seen], vectors[:, seen]
    return vectors @ (origin @ vectors + cross @ vectors / values)


def solve(gram: np.ndarray, cross: np.ndarray, origin: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """The same θ, found in features of variance 1 lest a steep spectrum μ pass for a lack of rank.

    Only a unique solution is the same in every scale, so one of least norm is sought unscaled.
    """
    scale = np.sqrt(mu)
    whitened = gram / np.outer(scale, scale)
    if np.linalg.matrix_rank(whitened, hermitian=True) < len(mu):
        return _least_norm(gram, cross, origin)
    return _least_norm(whitened, cross / scale, origin * scale) / scale


least_squares = Unquantised(solve)
