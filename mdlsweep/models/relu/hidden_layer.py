"""The hidden layer of §IV-A, its training data, and its features X = relu(xW)."""

import math
from collections.abc import Iterator

import numpy as np

from mdlsweep.numerics.streams import normals

#: Products with X are made a tile at a time, so that no n×m matrix is held.
_TILE_ROWS, _TILE_UNITS = 128, 512


def units(d: int, seed: int, start: int, stop: int) -> np.ndarray:
    """Hidden units `start` to `stop` as rows of standard normals: columns of W, times √m."""
    return normals("weights", (seed,), start, stop, d)


def weights(d: int, m: int, seed: int) -> np.ndarray:
    """W (d×m), with entries N(0, 1/m). Apart from that scale, a wider network extends a narrower one."""
    return np.divide(units(d, seed, 0, m).T, math.sqrt(m), order="C")


def sphere_draws(d: int, seed: int, start: int, stop: int) -> np.ndarray:
    """A standard normal for each of these units, from which the target `sphere` is made."""
    return normals("sphere", (seed, d), start, stop, 1)[:, 0]


def quartic(W: np.ndarray) -> np.ndarray:
    """Re((W₁ⱼ + iW₂ⱼ)⁴)/‖w_j‖³ for each unit: the harmonic from which the target `tail` is made."""
    first, second, square = W[0] ** 2, W[1] ** 2, np.einsum("ij,ij->j", W, W)
    return ((first - second) ** 2 - 4 * first * second) / (square * np.sqrt(square))


def training_rows(d: int, seed: int, replicate: int, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """Inputs x and standard normal noise ε of examples `start` to `stop`, for y = f*(x) + σε.

    A larger sample extends a smaller one, and no target or m changes x or ε.
    """
    rows = normals("training", (seed, replicate), start, stop, d + 1)
    return rows[:, :d], rows[:, d]


def features(W: np.ndarray, x: np.ndarray) -> np.ndarray:
    """X = relu(xW), whole."""
    X = x @ W
    return np.maximum(X, 0, out=X)


def _tiles(W: np.ndarray, x: np.ndarray) -> Iterator[tuple[slice, slice, np.ndarray]]:
    for i in range(0, len(x), _TILE_ROWS):
        for j in range(0, W.shape[1], _TILE_UNITS):
            rows, units = slice(i, i + _TILE_ROWS), slice(j, j + _TILE_UNITS)
            yield rows, units, features(W[:, units], x[rows])


def predict(W: np.ndarray, V: np.ndarray, x: np.ndarray) -> np.ndarray:
    """X Vᵀ in float64, for one output layer V or several as rows."""
    out = np.zeros((len(x), *V.shape[:-1]))
    for rows, units, X in _tiles(W, x):
        out[rows] += X @ V[..., units].T
    return out


def correlate(W: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """y X in float64, for one vector y or several as rows."""
    out = np.zeros((*y.shape[:-1], W.shape[1]))
    for rows, units, X in _tiles(W, x):
        out[..., units] += y[..., rows] @ X
    return out
