"""The eigenvalues of one network's Fisher matrix."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Undefined, Values
from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.fisher.eigenvalues import dense_eigenvalues
from mdlsweep.models.relu.fisher.matrix import orthonormal, sum_of_squares
from mdlsweep.models.relu.fisher.regimes import rank_count
from mdlsweep.models.relu.fisher.wide import infinite_eigenvalues, wide_eigenvalues
from mdlsweep.models.relu.gram import seeded_gram
from mdlsweep.models.relu.hidden_layer import weights
from mdlsweep.models.relu.shared_sums import seeded_eigenpairs
from mdlsweep.numerics.arc_cosine import AT_ONE
from mdlsweep.theory.spectrum import directions


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    return evaluate


def evaluate(cell: Cell) -> Values:
    d, m = cell["d"], cell["m"]
    D, count = directions(d), rank_count(d, m, cell["ranks"])
    if m < D:
        raise Undefined(f"m = {m} is below D = {D}, so J has fewer than D eigenvalues")
    if m == math.inf:
        values, errors = infinite_eigenvalues(d, max(count, D))
        trace, angle = d / 2, 0.0
    elif cell.get("wide"):
        G = seeded_gram(d, m, cell["seed"])
        values, errors = wide_eigenvalues(d, m, G)
        trace, angle = d * G[0, 0] / 2, math.nan
    else:
        values, errors, trace, angle = _exact(d, m, cell["seed"], count)
    return {
        "eigenvalue": values[:count],
        "eigenvalue_error": errors[:count],
        "trace": trace,
        "leading_share": values[:D].sum() / trace,
        "remainder_trace": 2 * AT_ONE * trace,
        "subspace_angle": angle,
    }


def _exact(d: int, m: int, seed: int, count: int) -> tuple[np.ndarray, np.ndarray, float, float]:
    """At least the first D eigenvalues, their proven errors, tr J, and the angle."""
    W = weights(d, m, seed)
    U, D = basis(W), directions(d)
    leading = seeded_eigenpairs(W, U, seed)
    values, errors = leading.values, leading.errors
    if count > D:  # the first D stay as they are, so that `ranks` changes none of them
        further, further_errors = dense_eigenvalues(W, count)
        values, errors = np.r_[values, further[D:]], np.r_[errors, further_errors[D:]]
    return values, errors, sum_of_squares(W) / 2, _largest_angle(leading.vectors, orthonormal(U))


def _largest_angle(V: np.ndarray, Q: np.ndarray) -> float:
    """The largest principal angle between the spans of two sets of orthonormal rows, from its sine."""
    outside = V - V @ Q.T @ Q
    return math.asin(min(math.sqrt(np.linalg.eigvalsh(outside @ outside.T)[-1]), 1))
