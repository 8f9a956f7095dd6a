"""The hidden layer of §IV-A and the vectors of Corollary 2."""

import functools
import math

import numpy as np

from mdlsweep.numerics.streams import normals
from mdlsweep.theory.spectrum import directions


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
    U = np.empty((directions(d), m))
    mixed = square_mixing(d) @ (W * unit)
    U[0], U[1 : d + 1], U[d + 1 : 2 * d] = mixed[0], W, mixed[1:]
    unit *= math.sqrt(d + 2)
    row = 2 * d
    for alpha in range(d - 1):
        np.multiply(W[alpha], unit[alpha + 1 :], out=U[row : row + d - 1 - alpha])
        row += d - 1 - alpha
    return U
