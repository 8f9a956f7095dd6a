"""The designs of general linear regression (§III), in the coordinates of J's eigenvectors.

With K the matrix whose rows are those eigenvectors, a row X has the coordinates z = XKᵀ and a
parameter v has θ = vKᵀ, so that Xvᵀ = zθᵀ and E[zᵀz] = diag(μ). Directions with μ = 0 are left out.
"""

import math
from dataclasses import dataclass

import numpy as np

from mdlsweep.models.linear.eigenbasis import STRIDE, Scaled, eigenbasis
from mdlsweep.numerics.streams import BLOCK, generator, normals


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
    order: np.ndarray  # the rows as a seed numbers them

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
        picked = self.order[generator("linear rows", *key, block).integers(len(self.rows), size=BLOCK)]
        return self.rows[picked], self.residual[picked]


Design = Gaussian | Tabulated


def tabulated(values: np.ndarray, has_response: bool, standardize: bool) -> Tabulated:
    """The design of a table, whose last column may be its response. It holds one more copy of the table."""
    table = Scaled(values, has_response, standardize)
    eigenvalues, vectors, tied = eigenbasis(table)
    # With ties, the rows are numbered by their contents, so that no value depends on their order in the file.
    order = _by_contents(values) if tied else np.arange(table.count)
    rows = np.empty((table.count, len(eigenvalues)))
    for index, part in enumerate(table.features()):
        z = part @ vectors.T
        # If a sample has nothing but rounding along a direction, that rounding would choose the estimate.
        rows[index * STRIDE : (index + 1) * STRIDE] = np.where(np.abs(z) < 1e-10 * np.sqrt(eigenvalues), 0, z)
    response = table.response() if has_response else np.zeros(table.count)
    projection = response @ rows / (table.count * eigenvalues)
    residual = response - rows @ projection
    misspecification = float(np.mean(residual**2)) if has_response else math.nan
    return Tabulated(eigenvalues, vectors, rows, projection, residual, misspecification, order)


def _by_contents(values: np.ndarray) -> np.ndarray:
    """The order of the rows by their bytes, which is far quicker to find than that by their numbers."""
    return np.argsort(values.astype(">f8", order="C").view(f"V{8 * values.shape[1]}")[:, 0])
