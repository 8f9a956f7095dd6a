"""`min_norm`: the least-squares fit of all m weights that has the least norm."""

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from mdlsweep.estimators.interface import WholeLayer
from mdlsweep.estimators.sample import Sample

#: Directions in which X is smaller than this, relative to its norm, count as outside its range.
CUTOFF = 1e-11


def _root_of_inverse(sample: Sample) -> np.ndarray:
    """R⁺, where A = QR, so that (AᵀA)⁺ = R⁺R⁺ᵀ. Forming AᵀA would lose every digit near n = m."""
    side = sample.side
    R = np.zeros((side, side), order="F")
    for block in sample.blocks():
        R = lapack.dtpqrt(0, min(side, 64), R, block, overwrite_a=True, overwrite_b=True)[0]
    inverse, singular = lapack.dtrtri(R)
    with np.errstate(over="ignore", invalid="ignore"):
        regular = not singular and np.linalg.norm(R) * np.linalg.norm(inverse) < 1 / CUTOFF
    if regular:
        return inverse
    del inverse
    identity = np.eye(side, order="F")
    return scipy.linalg.lstsq(R, identity, CUTOFF, True, True, check_finite=False, lapack_driver="gelsy")[0]


def fit(sample: Sample, y: np.ndarray, sigma: float) -> np.ndarray:
    """X⁺y, by the corrected semi-normal equations."""
    root = sample.once(_root_of_inverse)

    def solve(response: np.ndarray) -> np.ndarray:
        return sample.leave(root @ (sample.enter(response) @ root))

    v = solve(y)
    return v + solve(y - sample.times(v))


ESTIMATOR = WholeLayer(fit)
