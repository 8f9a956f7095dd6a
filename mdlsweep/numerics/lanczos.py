"""The leading eigenpairs of a positive semidefinite matrix whose products are dear, by block Lanczos.

A product serves a block of vectors for little more than the price of one, so what counts is the number of
products. SciPy's `eigsh` takes one vector at a time, and its `lobpcg` forgets all but its last two blocks.
"""

import math
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np
import scipy.linalg

from mdlsweep.numerics.streams import normals

#: An eigenpair has converged once its residual is this fraction of its eigenvalue.
TOLERANCE = 1e-7
#: The same for the next eigenvalue, of which only a bound is wanted.
NEXT_TOLERANCE = 1e-2
#: The length of the random vector that is added to each new unit vector. A sparse matrix may have leading
#: eigenvectors that the start lacks altogether, and a later block may lie in the space, rounding and all.
_FIRST_SCATTER, _LATER_SCATTER = 1e-2, 1e-14


class Leading(NamedTuple):
    """Ritz pairs, in descending order. The vectors are orthonormal rows, and diagonalise the matrix."""

    values: np.ndarray
    vectors: np.ndarray
    #: The vectors times the matrix.
    images: np.ndarray
    #: The next eigenvalue, plus the residual that bounds its error.
    following: float


class Lanczos:
    """The Krylov space of the rows `start`, which grows as far as it is asked to.

    An answer comes from the fewest blocks that suffice for it, so it never depends on what was asked before.
    """

    def __init__(self, times: Callable[[np.ndarray], np.ndarray], start: np.ndarray) -> None:
        self._times, self._start = times, start
        self._basis = self._images = np.empty((0, start.shape[1]))

    def _extend(self) -> None:
        basis, size = self._basis, self._start.shape[1]
        block = (self._images[-len(self._start) :] if len(basis) else self._start)[: size - len(basis)]
        noise = normals("lanczos", (len(basis),), 0, *block.shape) / math.sqrt(size)
        # Once the space holds all of the matrix, only noise is left, and that needs a third sweep.
        for scatter in (0, _LATER_SCATTER if len(basis) else _FIRST_SCATTER, 0):
            block = block + scatter * noise
            block = scipy.linalg.qr((block - block @ basis.T @ basis).T, mode="economic")[0].T
        self._basis, self._images = np.vstack([basis, block]), np.vstack([self._images, self._times(block)])

    def leading(self, wanted: int) -> Leading:
        """The `wanted` largest eigenpairs, which must be at most the matrix's size."""
        step, size = self._start.shape
        for rows in count(step * (wanted // step + 1), step):
            while len(self._basis) < min(rows, size):
                self._extend()
            basis, images = self._basis[:rows], self._images[:rows]
            values, turn = np.linalg.eigh(images @ basis.T)
            values, turn = values[::-1][: wanted + 1], turn.T[::-1][: wanted + 1].copy()
            vectors, images = turn @ basis, turn @ images
            residuals = np.linalg.norm(images - values[:, None] * vectors, axis=1)
            allowed = np.where(np.arange(len(values)) < wanted, TOLERANCE, NEXT_TOLERANCE) * values
            if rows >= size or np.all(residuals <= allowed + 100 * np.finfo(float).eps * values[0]):
                break
        following = float(np.abs(values[wanted:]).sum() + residuals[wanted:].sum())
        return Leading(values[:wanted], vectors[:wanted], images[:wanted], following)
