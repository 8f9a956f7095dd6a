"""The designs of general linear regression (§III), in the coordinates of J's eigenvectors.

With K the matrix whose rows are those eigenvectors, a row X has the coordinates z = XKᵀ and a
parameter v has θ = vKᵀ, so that Xvᵀ = zθᵀ and E[zᵀz] = diag(μ). Directions with μ = 0 are left out.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mdlsweep.numerics.streams import BLOCK, generator, normals

#: The rows of a table that are scaled at a time.
STRIDE = 2048


@dataclass(frozen=True)
class Gaussian:
    """Independent normal features, whose variances are J's eigenvalues."""

    eigenvalues: np.ndarray  # the positive ones, in descending order
    m: int
    misspecification = math.nan  # there is no response

    def coordinates(self, v: np.ndarray) -> np.ndarray:
        return v[: len(self.eigenvalues)]

    def embed(self, theta: np.ndarray) -> np.ndarray:
        """θK, for θ along the leading eigenvectors."""
        return np.concatenate([theta, np.zeros((*theta.shape[:-1], self.m - theta.shape[-1]))], axis=-1)

    def draw(self, key: tuple[int, ...], block: int) -> tuple[np.ndarray, np.ndarray]:
        """A block of training rows' coordinates, and their residuals."""
        z = normals("linear inputs", key, block * BLOCK, (block + 1) * BLOCK, len(self.eigenvalues))
        z *= np.sqrt(self.eigenvalues)
        return z, np.zeros(BLOCK)


@dataclass(frozen=True)
class Tabulated:
    """A table whose rows are equally likely."""

    eigenvalues: np.ndarray  # the positive ones, in descending order
    vectors: np.ndarray  # K
    rows: np.ndarray  # each row's z
    projection: np.ndarray  # θ of ṽ, the response's least-squares fit of least norm; 0 with no response
    residual: np.ndarray  # what that fit leaves in each row
    misspecification: float  # the mean square of that; NaN with no response

    @property
    def m(self) -> int:
        return self.vectors.shape[1]

    def coordinates(self, v: np.ndarray) -> np.ndarray:
        return self.vectors @ v

    def embed(self, theta: np.ndarray) -> np.ndarray:
        """θK, for θ along the leading eigenvectors."""
        return theta @ self.vectors[: theta.shape[-1]]

    def draw(self, key: tuple[int, ...], block: int) -> tuple[np.ndarray, np.ndarray]:
        """A block of training rows' coordinates, and their residuals: with replacement (Remark 2)."""
        picked = generator("linear rows", *key, block).integers(len(self.rows), size=BLOCK)
        return self.rows[picked], self.residual[picked]


Design = Gaussian | Tabulated


def gaussian(spectrum: np.ndarray) -> Gaussian:
    """The Gaussian design with these eigenvalues. Those too small to square count as 0."""
    ordered = np.sort(spectrum)[::-1]
    return Gaussian(ordered[ordered > 1e-150], len(spectrum))


def _strides(values: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(values), STRIDE):
        yield np.array(values[start : start + STRIDE], dtype=float, order="C")


def _standardized(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and the factor that gives it variance 1; or 0 if it varies by rounding alone."""
    high, low = values.max(axis=0).astype(float), values.min(axis=0).astype(float)
    varies = high - low > 8 * np.finfo(float).eps * np.maximum(high, -low)
    span = np.where(varies, high - low, 1)
    mean = low + sum((part - low).sum(axis=0) for part in _strides(values)) / len(values)
    variance = sum((((part - mean) / span) ** 2).sum(axis=0) for part in _strides(values)) / len(values)
    return mean, varies / (span * np.sqrt(np.where(varies, variance, 1)))


def tabulated(values: np.ndarray, has_response: bool, standardize: bool) -> Tabulated:
    """The design of a table, whose last column may be its response. It holds one more copy of the table."""
    count, m = len(values), values.shape[1] - has_response
    shift, factor = _standardized(values) if standardize else (np.zeros(1), np.ones(1))

    def features() -> Iterator[np.ndarray]:
        return (((part - shift) * factor)[:, :m] for part in _strides(values))

    if count >= m:
        eigenvalues, columns = np.linalg.eigh(sum(part.T @ part for part in features()) / count)
        eigenvalues, vectors = eigenvalues[::-1], columns.T[::-1]
    else:  # J itself would be larger than the table
        _, singular, vectors = np.linalg.svd(np.concatenate(list(features())), full_matrices=False)
        eigenvalues = singular**2 / count
    rank = int(np.sum(eigenvalues > max(count, m, 100) * np.finfo(float).eps * eigenvalues[0]))
    vectors = _oriented(vectors[:rank])

    rows = np.empty((count, rank))
    for index, part in enumerate(features()):
        rows[index * STRIDE : (index + 1) * STRIDE] = part @ vectors.T
    eigenvalues = eigenvalues[:rank].copy()
    if not has_response:
        return Tabulated(eigenvalues, vectors, rows, np.zeros(rank), np.zeros(count), math.nan)
    response = (values[:, -1].astype(float) - shift[-1]) * factor[-1]
    projection = response @ rows / (count * eigenvalues)
    residual = response - rows @ projection
    return Tabulated(eigenvalues, vectors, rows, projection, residual, float(np.mean(residual**2)))


def _oriented(vectors: np.ndarray) -> np.ndarray:
    """The rows, with their largest entries positive. Of entries that tie but for rounding, the first."""
    size = np.abs(vectors)
    largest = np.argmax(size >= (1 - 1e-9) * size.max(axis=1, keepdims=True), axis=1)
    return np.ascontiguousarray(vectors * np.sign(vectors[np.arange(len(vectors)), largest])[:, None])
