"""The built-in activations. Each is given an array z, which it may overwrite."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from mdlsweep.numerics.compiling import kernel

Activation = Callable[[np.ndarray], np.ndarray]

#: Beyond ±_REACH, each smooth activation is a straight line to rounding.
_REACH = 40
_PIECES_PER_UNIT = 64
_DEGREE = 5


@kernel()
def _piecewise(z: np.ndarray, pieces: np.ndarray, slope: float) -> None:
    """Replace each z by its piece's polynomial. Beyond the last piece, go on with this slope."""
    for i in range(len(z)):
        place = (min(max(z[i], -_REACH), _REACH) + _REACH) * _PIECES_PER_UNIT
        piece = np.uint64(place)
        t, value = place - piece, pieces[piece, _DEGREE]
        for k in range(_DEGREE - 1, -1, -1):
            value = value * t + pieces[piece, k]
        z[i] = value + slope * max(z[i] - _REACH, 0.0)


class _Interpolated:
    """A smooth function, to 10⁻¹⁴ absolutely. NumPy's own would take most of the time of a pass over X."""

    def __init__(self, function: Activation, slope: float) -> None:
        self._function, self._slope = function, slope

    @cached_property
    def _pieces(self) -> np.ndarray:
        nodes = (np.polynomial.chebyshev.chebpts1(_DEGREE + 1) + 1) / 2
        z = (nodes[:, None] + np.arange(2 * _REACH * _PIECES_PER_UNIT + 1)) / _PIECES_PER_UNIT - _REACH
        return np.linalg.solve(np.vander(nodes, increasing=True), self._function(z)).T.copy()

    def __call__(self, z: np.ndarray) -> np.ndarray:
        flat = z.ravel()
        _piecewise(flat, self._pieces, self._slope)
        return flat.reshape(z.shape)


BUILT_IN: dict[str, Activation] = {
    "relu": lambda z: np.maximum(z, 0, out=z),
    "leaky_relu": lambda z: np.maximum(z, 0.01 * z, out=z),
    "abs": lambda z: np.abs(z, out=z),
    "softplus": _Interpolated(lambda z: np.logaddexp(0, z), slope=1.0),
    "gelu": _Interpolated(lambda z: z * ndtr(z), slope=1.0),
    "tanh": _Interpolated(np.tanh, slope=0.0),
}
