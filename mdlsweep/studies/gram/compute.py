"""How far one network's Gram matrix is from the identity."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Values
from mdlsweep.models.relu.gram import GramStream


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    d = cells[0]["d"]
    stream = GramStream(d, cells[0]["seed"])
    return lambda cell: deviations(d, stream.at(cell["m"]))


def deviations(d: int, G: np.ndarray) -> Values:
    """A cell's stored values."""
    E = G - np.eye(len(G))
    eigenvalues = np.linalg.eigvalsh(E)
    return {
        "max_deviation": np.abs(E).max(),
        "spectral_deviation": max(-eigenvalues[0], eigenvalues[-1]),
        "frobenius_deviation": math.sqrt(eigenvalues @ eigenvalues),
        "lemma1_deviation": _lemma1_deviation(d, G),
        "trace": d * G[0, 0] / 2,  # tr J = ‖W‖_F²/2, and |v⁰|² = ‖W‖_F²/d
    }


@functools.lru_cache(maxsize=1)
def _lemma1_terms(d: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The matrix that takes the first 2d rows of U to v⁰; W_l; v^(γ), undoing eq. (10); and for the inner
    products of those, the values that Lemma 1 names and the allowance that it adds to δ."""
    last = np.full(d - 1, -1 / math.sqrt(d))
    unrefine = np.eye(2 * d + 1, 2 * d)
    unrefine[d + 1 : 2 * d, d + 1 :] += last / (math.sqrt(d) + 1)
    unrefine[2 * d, d + 1 :] = last
    unrefine[d + 1 :] /= math.sqrt(1 + 2 / d)

    centre, allowance = np.eye(2 * d + 1), np.zeros((2 * d + 1, 2 * d + 1))
    centre[d + 1 :, d + 1 :] -= (1 - np.eye(d)) / (d - 1)
    allowance[d + 1 :, d + 1 :] = _xi(d) * np.abs(centre[d + 1 :, d + 1 :])
    return unrefine, centre, allowance


def _xi(d: int) -> float:
    """The least ξ(d) for which Lemma 5 holds, since E|v^(γ)|² = (d−1)/(d+2)."""
    return 3 / (d + 2)


def _lemma1_deviation(d: int, G: np.ndarray) -> float:
    """The least δ at which Lemma 1's event holds."""
    unrefine, centre, allowance = _lemma1_terms(d)
    head, shrink = unrefine @ G[: 2 * d], d / (d + 2)  # eq. (9)
    products = shrink * G[2 * d :, 2 * d :]  # of the v^(α,β)
    np.fill_diagonal(products, np.maximum(np.abs(products.diagonal() - 1) - _xi(d), 0))
    return max(
        (np.abs(head[:, : 2 * d] @ unrefine.T - centre) - allowance).max(),
        np.abs(head[:, 2 * d :]).max() * math.sqrt(shrink),
        np.abs(products).max(),
    )
