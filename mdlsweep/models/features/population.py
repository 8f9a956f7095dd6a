"""The features X (N×m) of a seed's N inputs, and the leading eigenpairs of J = XᵀX/N.

X is made a few units at a time and never held. XXᵀ/N has J's eigenvalues, and is a sum over units, so the
eigenproblem is solved for it, with vectors of length N.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import erf

from mdlsweep.cells import Undefined
from mdlsweep.models.features import BLOCK, TILE
from mdlsweep.models.features.activations import Activation
from mdlsweep.models.relu.hidden_layer import units
from mdlsweep.numerics.lanczos import Lanczos
from mdlsweep.numerics.streams import normals

#: The leading functions of this many tiles start the iteration.
_START_TILES = 4


def draw_inputs(law: str, d: int, count: int, seed: int) -> np.ndarray:
    """x (count×d), with independent coordinates of mean 0 and variance 1. Every law uses the same normals."""
    z = normals("population", (seed,), 0, count, d)
    if law == "uniform":
        return math.sqrt(3) * erf(z / math.sqrt(2))
    if law == "student":
        chi_square = np.square(normals("population scales", (seed,), 0, count, 5 * d)).reshape(count, d, 5)
        return z * np.sqrt(3 / chi_square.sum(axis=2))
    return z


class Spectrum(NamedTuple):
    """J's D leading eigenpairs. The eigenvectors are the rows of `weights` @ X."""

    mu: np.ndarray
    weights: np.ndarray
    #: φ (N×D): X times each eigenvector.
    features: np.ndarray
    #: A bound on the next eigenvalue.
    following: float


@dataclass(frozen=True, eq=False)
class Population:
    """X_j = √(d/m)·activation(x·z_j/√d + bias·β_j), with z_j the seed's hidden units and normal β_j."""

    x: np.ndarray
    m: int
    activation: Activation
    bias: float
    seed: int

    @property
    def biases(self) -> np.ndarray:
        return self.bias * normals("biases", (self.seed,), 0, self.m, 1)[:, 0]

    @cached_property
    def _units(self) -> np.ndarray:
        d = self.x.shape[1]
        return np.column_stack([units(d, self.seed, 0, self.m) / math.sqrt(d), self.biases])

    @property
    def _scale(self) -> float:
        return math.sqrt(self.x.shape[1] / self.m)

    def _tiles(self, x: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Some units, and their activations with a column for each input."""
        columns = np.vstack([x.T, np.ones(len(x))])
        for start in range(0, self.m, TILE):
            some = slice(start, start + TILE)
            yield some, self.activation(self._units[some] @ columns)

    def features(self, x: np.ndarray) -> np.ndarray:
        """The features of any inputs, whole."""
        X = np.empty((len(x), self.m))
        for some, tile in self._tiles(x):
            X[:, some] = self._scale * tile.T
        return X

    def predict(self, V: np.ndarray) -> tuple[np.ndarray, float]:
        """V Xᵀ, for output layers as rows; and tr J, which the same pass gives."""
        values, squares = np.zeros((len(V), len(self.x))), 0.0
        for some, tile in self._tiles(self.x):
            values += V[:, some] @ tile
            squares += float(np.vdot(tile, tile))
        return self._scale * values, self._scale**2 * squares / len(self.x)

    def correlate(self, Y: np.ndarray) -> np.ndarray:
        """Y X, for functions on the population as rows."""
        return self._scale * np.hstack([Y @ tile.T for _, tile in self._tiles(self.x)])

    def _times_kernel(self, Y: np.ndarray) -> np.ndarray:
        """Y XXᵀ/N."""
        Y, product = np.ascontiguousarray(Y), np.zeros(Y.shape)
        for _, tile in self._tiles(self.x):
            product += (Y @ tile.T) @ tile
        return product * (self._scale**2 / len(self.x))

    @cached_property
    def _lanczos(self) -> Lanczos:
        first = np.vstack([tile for _, tile in islice(self._tiles(self.x), _START_TILES)])
        leading = np.linalg.eigh(first @ first.T)[1].T[::-1][: min(BLOCK, len(self.x))]
        return Lanczos(self._times_kernel, leading @ first)

    def spectrum(self, D: int) -> Spectrum:
        count = len(self.x)
        if min(count, self.m) < D:
            raise Undefined(f"directions is above m or the population, {min(count, self.m)}")
        mu, functions, images, following = self._lanczos.leading(D)
        if (rank := np.sum(mu > max(count, self.m, 100) * np.finfo(float).eps * mu[0])) < D:
            raise Undefined(f"directions is above the rank of the features, {rank}")
        # A sign would otherwise be the processor's choice.
        signs = np.sign(functions[np.arange(D), np.abs(functions).argmax(axis=1)])
        scale = (signs / np.sqrt(count * mu))[:, None]
        return Spectrum(mu, scale * functions, np.ascontiguousarray((count * scale * images).T), following)
