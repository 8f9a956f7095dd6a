"""The eigenvalues of XᵀX, in which `ridge` and `gradient_descent` have closed forms."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from mdlsweep.estimators.baselines.features import Sample


class Spectrum(NamedTuple):
    """The ascending eigenvalues of AᵀA that rounding can tell from 0, and their eigenvectors as columns."""

    values: np.ndarray
    vectors: np.ndarray


def spectrum(sample: Sample) -> Spectrum:
    gram = np.zeros((sample.side, sample.side), order="F")
    for block in sample.blocks():
        gram = scipy.linalg.blas.dsyrk(1.0, block.T, 1.0, gram, lower=True, overwrite_c=True)
    values, vectors = scipy.linalg.eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
    first = np.searchsorted(values, 10 * np.finfo(float).eps * values[-1], side="right")
    return Spectrum(values[first:], vectors[:, first:])
