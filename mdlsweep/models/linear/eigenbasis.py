"""A table's scaled features, and the one basis of eigenvectors of their second moment J.

An eigensolver leaves each sign to rounding, and the whole basis where eigenvalues tie. A code and a target
depend on both, so a rule fixes them. Planning imports this, so it needs only NumPy.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

#: The rows of a table that are scaled at a time.
STRIDE = 2048
#: Eigenvalues this close, relatively, count as equal: rounding would visibly turn their eigenvectors.
EIGENVALUE_TIE = 1e-6
#: The same for the entries of a well-determined eigenvector.
ENTRY_TIE = 1e-9
EPS = np.finfo(float).eps


class Scaled:
    """A table's features and response, each with mean 0 and variance 1 if `standardize`."""

    def __init__(self, values: np.ndarray, has_response: bool, standardize: bool) -> None:
        self._values, self.count, self.m = values, len(values), values.shape[1] - has_response
        self._shift, self._factor = np.zeros(1), np.ones(1)
        if standardize:
            self._shift, self._factor = self._moments()

    def _strides(self) -> Iterator[np.ndarray]:
        for start in range(0, self.count, STRIDE):
            yield np.array(self._values[start : start + STRIDE], dtype=float, order="C")

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's mean, and the factor that gives it variance 1; or 0 if only rounding varies it."""
        high, low = self._values.max(axis=0).astype(float), self._values.min(axis=0).astype(float)
        varies = high - low > 8 * EPS * np.maximum(high, -low)
        span = np.where(varies, high - low, 1)
        mean = low + sum((part - low).sum(axis=0) for part in self._strides()) / self.count
        variance = sum((((part - mean) / span) ** 2).sum(axis=0) for part in self._strides()) / self.count
        return mean, varies / (span * np.sqrt(np.where(varies, variance, 1)))

    def features(self) -> Iterator[np.ndarray]:
        """X, `STRIDE` rows at a time."""
        return (((part - self._shift) * self._factor)[:, : self.m] for part in self._strides())

    def response(self) -> np.ndarray:
        return (self._values[:, -1].astype(float) - self._shift[-1]) * self._factor[-1]


class Eigenbasis(NamedTuple):
    eigenvalues: np.ndarray  # the positive ones, in descending order
    vectors: np.ndarray  # as rows
    tied: bool  # whether the rule settled a tie that rounding could otherwise have decided


def eigenbasis(table: Scaled) -> Eigenbasis:
    count, m = table.count, table.m
    if count >= m:
        eigenvalues, columns = np.linalg.eigh(sum(part.T @ part for part in table.features()) / count)
        eigenvalues, vectors = eigenvalues[::-1], columns.T[::-1]
    else:  # J itself would be larger than the table
        _, singular, vectors = np.linalg.svd(np.concatenate(list(table.features())), full_matrices=False)
        eigenvalues = singular**2 / count
    rank = int(np.sum(eigenvalues > max(count, m, 100) * EPS * eigenvalues[0]))
    return canonical(eigenvalues[:rank], vectors[:rank])


def canonical(eigenvalues: np.ndarray, vectors: np.ndarray) -> Eigenbasis:
    """The basis that depends on the eigenspaces alone. Eigenvalues that tie become their mean.

    In each eigenspace, the next vector is the unit vector with the largest entry that is orthogonal to those
    before it. Of features that could have that entry, the first gets it. Without ties this only sets a sign.

    Such vectors inherit the table's symmetries, under which a small sample fits several grid points equally
    well, and rounding would choose among them. So tied vectors are then reflected in an irrational direction.
    """
    eigenvalues, basis, tied = eigenvalues.copy(), np.empty(vectors.shape), False
    rounding = 64 * EPS * eigenvalues[:1].sum()
    gaps = -np.diff(eigenvalues, prepend=np.inf, append=0)
    edges = [*np.flatnonzero(gaps[:-1] > EIGENVALUE_TIE * eigenvalues + rounding), len(eigenvalues)]
    for start, stop in pairwise(edges):
        space, eigenvalues[start:stop] = vectors[start:stop], eigenvalues[start:stop].mean()
        # Rounding turns an eigenspace by its own size over the gap to the next (Davis–Kahan).
        tolerance = np.clip(rounding / min(gaps[start], gaps[stop]), ENTRY_TIE, 0.1)
        reach = np.einsum("ij,ij->j", space, space)  # the square of the largest entry that a feature can have
        turns = np.empty((len(space), len(space)))
        for i in range(start, stop):
            rivals = np.flatnonzero(reach >= (1 - tolerance) ** 2 * reach.max())
            # The feature's unit vector, projected on what is left of the eigenspace, in its coordinates.
            turn = space[:, rivals[0]] - basis[start:i, rivals[0]] @ turns[: i - start]
            turns[i - start] = turn / np.linalg.norm(turn)
            basis[i] = turns[i - start] @ space
            reach -= basis[i] ** 2
            tied |= len(space) > 1 or (len(rivals) > 1 and tolerance > ENTRY_TIE)
        if len(space) > 1:
            normal = np.exp(np.linspace(0, 1, len(space)))
            basis[start:stop] -= np.outer(normal, 2 / (normal @ normal) * normal @ basis[start:stop])
    return Eigenbasis(eigenvalues, basis, bool(tied))
