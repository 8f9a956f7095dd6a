"""Projected features relu(xW) Vᵀ in float32, fused so that the features never leave the fastest cache.

Two calls of BLAS spend much of their time on packing thin operands and on the relu between them. Here W
and V are packed once, and each input has a vector lane to itself, so its result depends on no other input.
"""

import numpy as np

from mdlsweep.numerics.block_product import ROWS, WIDE, multiply
from mdlsweep.numerics.compiling import kernel
from mdlsweep.numerics.vectors import aligned_zeros, lanes, padded

#: Hidden units are summed in float32 this many at a time, and those sums in float64.
UNITS = 256
#: The inputs in a group.
_INPUTS = WIDE * lanes(np.float32)
#: This many groups of inputs pass through a block of units while it is in cache.
_GROUPS = 4


class Projection:
    """x ↦ relu(xW) Vᵀ, for W (d×m) and rows V. The result is float64, with the accuracy of float32."""

    def __init__(self, W: np.ndarray, V: np.ndarray) -> None:
        self._m, self._count, self._nonzero = W.shape[1], len(V), np.flatnonzero(V.any(axis=1))
        self._W = padded(W.T, np.float32, UNITS, 1)
        V = padded(V if len(self._nonzero) == len(V) else V[self._nonzero], np.float32, ROWS, UNITS)
        # Indexed by block, row and unit, so that a block lies together.
        self._V = V.reshape(len(V), len(self._W) // UNITS, UNITS).transpose(1, 0, 2).copy()

    def zeros(self, n: int) -> np.ndarray:
        """Empty sums for n inputs, indexed by group, row of V that is not 0, and input in the group."""
        return np.zeros((-(-n // _INPUTS), self._V.shape[1], _INPUTS))

    def add(self, x: np.ndarray, sums: np.ndarray, start: int, stop: int) -> None:
        """Add the units from `start`, a multiple of UNITS, to `stop`, which is one too or else is m."""
        groups = padded(x, np.float32, _INPUTS, 1).reshape(len(sums), _INPUTS, x.shape[1])
        inputs = padded(groups.transpose(0, 2, 1), np.float32, 1, 1, 1)
        space = aligned_zeros((UNITS + sums.shape[1], _INPUTS), np.float32)
        W, V = self._W[start : stop + -stop % ROWS], self._V[start // UNITS :]
        _project(inputs, W, V, space, sums.reshape(len(sums), sums.shape[1] * _INPUTS))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        sums = self.zeros(len(x))
        self.add(x, sums, 0, self._m)
        count = len(self._nonzero)
        table = sums[:, :count].transpose(0, 2, 1).reshape(len(sums) * _INPUTS, count)[: len(x)]
        if count == self._count:
            return table
        out = np.zeros((len(x), self._count))
        out[:, self._nonzero] = table
        return out


@kernel()
def _project(inputs: np.ndarray, W: np.ndarray, V: np.ndarray, space: np.ndarray, sums: np.ndarray) -> None:
    """sums += V relu(xW)ᵀ. `space` has a row for each unit of a block, and for each row of V."""
    part = space[UNITS:]
    flat = part.reshape(-1)
    for first in range(0, len(inputs), _GROUPS):
        for start in range(0, len(W), UNITS):
            block, rows = W[start : start + UNITS], V[start // UNITS]
            hidden = space[: len(block)]
            for group in range(first, min(first + _GROUPS, len(inputs))):
                multiply(block, inputs[group], hidden, 0, 0.0)
                multiply(rows, hidden, part, 0, -np.inf)
                totals = sums[group]
                for i in range(len(flat)):
                    totals[i] += flat[i]
