"""The features X = relu(xW), a tile at a time so that no n×m matrix is held."""

from collections.abc import Iterator

import numpy as np

_TILE_ROWS = 128
_TILE_UNITS = 512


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
