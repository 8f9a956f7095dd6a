"""The eigenvalues of one network's Fisher matrix."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Undefined, Values
from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.fisher.eigenvalues import dense_eigenvalues
from mdlsweep.models.relu.fisher.matrix import orthonormal, remainder_diagonal, sum_of_squares
from mdlsweep.models.relu.fisher.methods import rank_count
from mdlsweep.models.relu.network import weights
from mdlsweep.models.relu.shared_sums import seeded_eigenpairs
from mdlsweep.theory.spectrum import directions


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    return evaluate


def evaluate(cell: Cell) -> Values:
    d, m = cell["d"], cell["m"]
    D, count = directions(d), rank_count(d, m, cell["ranks"])
    if m < D:
        raise Undefined(f"m = {m} is below D = {D}, so J has fewer than D eigenvalues")
    W = weights(d, m, cell["seed"])
    U = basis(W)
    leading = seeded_eigenpairs(W, U, cell["seed"])
    values, errors = leading.values, leading.errors
    if count > D:  # the first D stay as they are, so that `ranks` changes none of them
        further, further_errors = dense_eigenvalues(W, count)
        values, errors = np.r_[values, further[D:]], np.r_[errors, further_errors[D:]]
    trace = sum_of_squares(W) / 2
    return {
        "eigenvalue": values[:count],
        "eigenvalue_error": errors[:count],
        "trace": trace,
        "leading_share": leading.values.sum() / trace,
        "remainder_trace": remainder_diagonal(W).sum(),
        "subspace_angle": _largest_angle(leading.vectors, orthonormal(U)),
    }


def _largest_angle(V: np.ndarray, Q: np.ndarray) -> float:
    """The largest principal angle between the spans of two sets of orthonormal rows, from its sine."""
    outside = V - V @ Q.T @ Q
    return math.asin(min(math.sqrt(np.linalg.eigvalsh(outside @ outside.T)[-1]), 1))
