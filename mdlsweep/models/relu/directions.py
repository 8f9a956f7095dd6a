"""The vectors of Corollary 2."""

import functools
import math

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.models.directions import Directions, with_dual
from mdlsweep.theory.spectrum import approx_eigenvalues, directions


@functools.lru_cache(maxsize=8)
def square_mixing(d: int) -> np.ndarray:
    """The d×d matrix that takes the rows w_γ²/|w| to v⁰ and the d − 1 rows v̄^(γ) of eq. (10)."""
    unrefined = (math.sqrt(d) * np.eye(d) - 1 / math.sqrt(d)) / math.sqrt(2)
    refined = math.sqrt(1 + 2 / d) * (unrefined[:-1] - unrefined[-1] / (math.sqrt(d) + 1))
    return np.vstack([np.full(d, 1 / math.sqrt(d)), refined])


def basis(W: np.ndarray) -> np.ndarray:
    """U (D×m): the rows v⁰; W_l; v̄^(γ); v̄^(α,β) for α < β in lexical order (Corollary 2).

    Column j is ψ(w_j), for one function ψ that is homogeneous of degree 1. No column of W may be zero.
    """
    d, m = W.shape
    unit = W / np.sqrt(np.einsum("ij,ij->j", W, W))
    U = np.empty((directions(d), m), unit.dtype)
    mixed = square_mixing(d).astype(unit.dtype) @ (W * unit)
    U[0], U[1 : d + 1], U[d + 1 : 2 * d] = mixed[0], W, mixed[1:]
    unit *= math.sqrt(d + 2)
    row = 2 * d
    for alpha in range(d - 1):
        np.multiply(W[alpha], unit[alpha + 1 :], out=U[row : row + d - 1 - alpha])
        row += d - 1 - alpha
    return U


def check_width(d: int, m: int) -> None:
    """Raise `Undefined` if a network is too narrow to have Corollary 2's directions."""
    if m < (D := directions(d)):
        raise Undefined(f"m = {m} is less than D = {D}, so the D directions are not independent")


def paper_directions(W: np.ndarray) -> Directions:
    """The vectors of Corollary 2, with K = G⁻¹U and the weights μ̃ of eq. (12)."""
    check_width(*W.shape)
    return with_dual(basis(W), approx_eigenvalues(len(W)))
