"""The logarithm of a sum of Gaussian curves, at many points at once."""

import math
from typing import Any

import numpy as np

from mdlsweep.numerics.compiling import helper, kernel
from mdlsweep.numerics.vectors import REGISTER_BYTES, aligned_zeros, load, padded, store, zeros

_REGISTERS = 4
_STEP = _REGISTERS * REGISTER_BYTES // 8
_TAYLOR = tuple(1 / (64**k * math.factorial(k)) for k in range(8, -1, -1))


@helper
def _exp(x: Any) -> Any:
    """exp(x) for x ≤ 0, to 1e-14 absolutely, as the 64th power of a polynomial. NumPy's is not vectorised."""
    x = max(-40.0, x)  # in this order, NaN stays
    value = _TAYLOR[0] * x + _TAYLOR[1]
    for k in range(2, len(_TAYLOR)):
        value = value * x + _TAYLOR[k]
    for _ in range(6):
        value = value * value
    return value


@kernel()
def _sum_densities(terms: np.ndarray, nodes: np.ndarray, logs: np.ndarray, out: np.ndarray) -> None:
    """At each node z, the largest offset + curvature·(z − bias)², and the sum of exp(each − largest).

    `terms` stacks the rows of bias, offset and curvature; `out` stacks the largest and the sums.
    """
    count = len(logs)
    for j in range(0, terms.shape[1], _STEP):
        for node in range(len(nodes)):
            largest = zeros(terms, 1, _REGISTERS) - np.inf
            for k in range(count):
                distance = nodes[node] - load(terms, k, j, 1, _REGISTERS)
                curvature = load(terms, 2 * count + k, j, 1, _REGISTERS)
                each = load(terms, count + k, j, 1, _REGISTERS) + curvature * (distance * distance)
                store(logs, k, 0, each)
                largest = max(largest, each)
            total = zeros(terms, 1, _REGISTERS)
            for k in range(count):
                total = total + _exp(load(logs, k, 0, 1, _REGISTERS) - largest)
            store(out, node, j, largest)
            store(out, len(nodes) + node, j, total)


def log_gaussian_sum(
    nodes: np.ndarray, bias: np.ndarray, offset: np.ndarray, curvature: np.ndarray
) -> np.ndarray:
    """log Σ_k exp(offset_k + curvature_k·(z − bias_k)²) over the rows k, with a row for each node z."""
    # An odd number of steps keeps the rows from sharing cache sets.
    width = (-(-bias.shape[1] // _STEP) | 1) * _STEP
    terms = padded(np.vstack([bias, offset, curvature]), np.float64, 1, width)
    out = aligned_zeros((2 * len(nodes), width))
    _sum_densities(terms, nodes, aligned_zeros((len(bias), _STEP)), out)
    largest, total = np.split(out[:, : bias.shape[1]], 2)
    return np.log(total) + largest
