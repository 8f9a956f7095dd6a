"""Projected features relu(xW) Vᵀ in float32, fused so that the features never leave the fastest cache.

Two calls of BLAS spend much of their time on packing thin operands and on the relu between them. Here W
and V are packed once, and each input has a vector lane to itself, so its result depends on no other input.
"""

import numpy as np

from mdlsweep.models.aligned import aligned_zeros, padded
from mdlsweep.models.jit import kernel
from mdlsweep.models.tile_product import ROWS, WIDE, multiply
from mdlsweep.models.vectors import lanes

#: The inputs in a group.
_INPUTS = WIDE * lanes(np.float32)
#: Hidden units are summed in float32 this many at a time, and those sums in float64.
_UNITS = 256
#: This many groups of inputs pass through a block of units while it is in cache.
_GROUPS = 4


class Projection:
    """x ↦ relu(xW) Vᵀ, for W (d×m) and rows V. The result is float64, with the accuracy of float32."""

    def __init__(self, W: np.ndarray, V: np.ndarray) -> None:
        d, m = W.shape
        blocks = -(-m // _UNITS)
        units = -(-m // (blocks * ROWS)) * ROWS
        self._count, self._nonzero = len(V), np.flatnonzero(V.any(axis=1))
        self._W = padded(W.T, np.float32, blocks * units, 1).reshape(blocks, units, d)
        V = padded(V[self._nonzero], np.float32, ROWS, blocks * units)
        # Indexed by block, set of ROWS rows, unit and row, so that it is read from start to end.
        self._V = V.reshape(-1, ROWS, blocks, units).transpose(2, 0, 3, 1).copy()

    def __call__(self, x: np.ndarray) -> np.ndarray:
        n, d = x.shape
        groups = padded(x, np.float32, _INPUTS, 1).reshape(-1, _INPUTS, d)
        inputs = padded(groups.transpose(0, 2, 1), np.float32, 1, 1, 1)
        out = np.zeros((len(inputs) * _INPUTS, self._count))
        space = aligned_zeros((self._W.shape[1] + self._V.shape[1] * ROWS, _INPUTS), np.float32)
        _project(inputs, self._W, self._V, self._nonzero, space, out)
        return out[:n]


@kernel()
def _project(
    inputs: np.ndarray, W: np.ndarray, V: np.ndarray, columns: np.ndarray, space: np.ndarray, out: np.ndarray
) -> None:
    """out[:, columns] = relu(xW) Vᵀ. `space` has a row for each unit of a block, and for each row of V."""
    hidden, part = space[: W.shape[1]], space[W.shape[1] :]
    flat = part.reshape(-1)
    for first in range(0, len(inputs), _GROUPS):
        groups = min(_GROUPS, len(inputs) - first)
        totals = np.zeros((groups, len(flat)))
        for block in range(len(W)):
            for group in range(groups):
                multiply(W[block], inputs[first + group], hidden, 0, 0.0)
                for k in range(V.shape[1]):
                    multiply(V[block, k].T, hidden, part[k * ROWS :], 0, -np.inf)
                for i in range(len(flat)):
                    totals[group, i] += flat[i]
        for group in range(groups):
            for lane in range(_INPUTS):
                for k in range(len(columns)):
                    out[(first + group) * _INPUTS + lane, columns[k]] = totals[group, k * _INPUTS + lane]
