"""A sample's features as the baselines on all m weights see them: in the smaller of n and m."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

from mdlsweep.estimators.interface import AllWeights, Sample, SharedWork
from mdlsweep.models.relu.hidden_layer import correlate, features, predict

BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Features(SharedWork):
    """The n×m features X = relu(xW). A is whichever of X and Xᵀ is tall, so AᵀA is the smaller square."""

    W: np.ndarray
    x: np.ndarray

    @property
    def wide(self) -> bool:
        """Whether n ≤ m, so that A is Xᵀ."""
        return len(self.x) <= self.W.shape[1]

    @property
    def side(self) -> int:
        return min(len(self.x), self.W.shape[1])

    def blocks(self) -> Iterator[np.ndarray]:
        """The rows of A, a block at a time."""
        for start in range(0, max(len(self.x), self.W.shape[1]), BLOCK):
            part = slice(start, start + BLOCK)
            yield features(self.W[:, part], self.x).T if self.wide else features(self.W, self.x[part])

    # For any function g, g(XᵀX) Xᵀy = Xᵀ g(XXᵀ) y, so both equal `leave(g(AᵀA) enter(y))`.

    def enter(self, y: np.ndarray) -> np.ndarray:
        return y if self.wide else correlate(self.W, self.x, y)

    def leave(self, z: np.ndarray) -> np.ndarray:
        return correlate(self.W, self.x, z) if self.wide else z

    def times(self, V: np.ndarray) -> np.ndarray:
        """X Vᵀ."""
        return predict(self.W, V, self.x)


class Spectrum(NamedTuple):
    """The ascending eigenvalues of AᵀA that rounding can tell from 0, and their eigenvectors as columns."""

    values: np.ndarray
    vectors: np.ndarray


def spectrum(X: Features) -> Spectrum:
    gram = np.zeros((X.side, X.side), order="F")
    for block in X.blocks():
        gram = scipy.linalg.blas.dsyrk(1.0, block.T, 1.0, gram, lower=True, overwrite_c=True)
    values, vectors = scipy.linalg.eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
    first = np.searchsorted(values, 10 * np.finfo(float).eps * values[-1], side="right")
    return Spectrum(values[first:], vectors[:, first:])


def baseline(
    fit: Callable[[Features, np.ndarray, float], np.ndarray],
    describe: Callable[[Features, Any], dict[str, np.ndarray]] | None = None,
) -> AllWeights:
    """The estimator that is `fit(X, y, sigma)`. All the baselines of a sample share its `Features`."""
    return AllWeights(
        lambda data: fit(data.sample.once(_of_sample), data.y, data.sigma),
        uses_alpha=False,
        describe=lambda sample, network: describe(sample.once(_of_sample), network) if describe else {},
    )


def _of_sample(sample: Sample) -> Features:
    assert sample.weights is not None
    return Features(sample.weights, sample.x)
