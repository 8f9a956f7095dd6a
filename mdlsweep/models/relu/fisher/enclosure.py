"""Proven bounds on the leading eigenvalues of J, from one float64 pass over nearly invariant rows V.

In a basis that starts with V, J = [[H, B], [Bᵀ, C]]. If 0 ⪯ C ⪯ cI, then J lies between the two matrices
with 0 and cI in place of C, and by Weyl's monotonicity so do its eigenvalues. Those matrices depend on B
only through BBᵀ, so they shrink to twice the size of H. docs/methods/spectrum.md has the whole proof.
"""

import math
from typing import NamedTuple

import numpy as np

from mdlsweep.models.relu.fisher.matrix import combine, remainder_diagonal, sum_of_squares
from mdlsweep.numerics.arc_cosine import TILE, off_diagonal_times
from mdlsweep.numerics.rounding import UNIT, inner, inner_error, largest


class Enclosure(NamedTuple):
    """Each eigenvalue is within `unfinished + rounding` of its entry in `values`."""

    values: np.ndarray
    #: What a better V would remove. Infinite if the other eigenvalues cannot be shown to lie below these.
    unfinished: np.ndarray
    rounding: np.ndarray
    VJ: np.ndarray
    H: np.ndarray


def enclose(W: np.ndarray, U: np.ndarray, mu: np.ndarray, V: np.ndarray) -> Enclosure:
    """Bound J's first len(V) eigenvalues, given rows V that are orthonormal up to rounding."""
    (d, m), k = W.shape, len(V)
    VR, squares = off_diagonal_times(W, V, np.float64)
    diagonal = remainder_diagonal(W)
    # ‖PRP‖₂ ≤ max R_ii + ‖PR₀‖_F. Unless m is far above d⁴, the diagonal would dominate a Frobenius norm.
    c = diagonal.max() + math.sqrt(squares * (1 + 1e-6) - sum_of_squares(VR))
    VR += V * diagonal

    Z = inner(V, U)
    ZM = Z * mu
    H = inner(ZM, Z) + inner(VR, V)
    VJ = combine(ZM, U)
    VJ += VR
    residual = combine(H, V)
    residual -= VJ
    S = residual @ residual.T
    spread, axes = np.linalg.eigh(S)
    B = axes * np.sqrt(np.abs(spread))

    trace = sum_of_squares(W) / 2
    lengths = np.einsum("ij,ij->i", U, U)
    leak = lengths @ mu - np.vdot(ZM, Z)  # the trace of the low-rank part off V
    c += leak + 1e-8 * trace
    lower, lower_error, _ = largest(np.block([[H, B], [B.T, np.zeros((k, k))]]), k)
    upper, upper_error, _ = largest(np.block([[H, B], [B.T, c * np.eye(k)]]), k)
    gap = lower[-1] * (1 - 1e-6) - c
    if gap <= 0:
        return Enclosure(lower, np.full(k, np.inf), np.zeros(k), VJ, H)

    # Rounding, in the order of the proof. ‖V‖_F = √k, and ‖diag(√μ̃) U‖_F² ≤ tr J.
    gamma, size = inner_error(m), math.sqrt(squares + diagonal @ diagonal)
    skew = math.sqrt(sum_of_squares(inner(V, V) - np.eye(k))) + k * gamma
    in_factor = (gamma + 32 * UNIT) * math.sqrt(k * trace)
    in_entries = (0.2 * d + 20) * UNIT * 2 * trace + (d + 16) * UNIT * size
    in_pass = (TILE + m // TILE + 4) * UNIT * math.sqrt(k) * size
    in_H = (inner_error(k) + 3 * UNIT) * trace + gamma * math.sqrt(k * sum_of_squares(VR))
    products = np.linalg.norm(ZM) * math.sqrt(lengths.sum()) + np.linalg.norm(H) * math.sqrt(k)
    in_B = (k + 4 * d + 32) * UNIT * products + in_factor * math.sqrt(trace) + in_entries + in_pass
    along_V = 2 * (skew * upper[0] + in_H + in_B)
    in_S = in_B * (2 * math.sqrt(spread[-1]) + in_B) + along_V**2 + (m + 4 * k + 64) * UNIT * S.trace()
    rounding = (
        skew * upper
        + in_factor * (2 * np.sqrt(upper) + in_factor)
        + (in_entries + 2 * (in_pass + in_H) + in_S / gap)
        + np.maximum(lower_error, upper_error)
    )
    return Enclosure((lower + upper) / 2, np.abs(upper - lower) / 2, rounding, VJ, H)
