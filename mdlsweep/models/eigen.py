"""The leading eigenpairs of J."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from mdlsweep.models.fisher import fisher_matrix


class Eigenpairs(NamedTuple):
    """Descending eigenvalues, bounds on their absolute errors, and eigenvectors as rows."""

    values: np.ndarray
    errors: np.ndarray
    vectors: np.ndarray


def leading_eigenpairs(W: np.ndarray, count: int) -> Eigenpairs:
    """The `count` largest eigenpairs of J. Each vector's largest entry is positive."""
    m = W.shape[1]
    values, columns = scipy.linalg.eigh(fisher_matrix(W), subset_by_index=(m - count, m - 1))
    vectors = columns.T[::-1]
    signs = np.sign(vectors[np.arange(count), np.abs(vectors).argmax(axis=1)])
    errors = np.full(count, m * np.finfo(float).eps * values[-1])
    return Eigenpairs(values[::-1], errors, vectors * signs[:, None])
