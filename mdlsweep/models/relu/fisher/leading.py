"""The first D eigenpairs of a seeded network, which `spectrum` and `mdl_exact` share."""

import numpy as np

from mdlsweep.memo import remembered
from mdlsweep.models.relu.fisher.eigenvalues import Eigenpairs, leading_eigenpairs
from mdlsweep.models.relu.shared_sums import Nested


def seeded_eigenpairs(W: np.ndarray, U: np.ndarray, seed: int) -> Eigenpairs:
    """`leading_eigenpairs` for W = `weights(d, m, seed)` and its basis U. Do not write to them."""
    (d, m), D = W.shape, len(U)

    def start() -> tuple[np.ndarray, np.ndarray, float]:
        product, squares = Nested(W, U, seed).remainder_times()  # the pass that `risk` makes too
        return U, product[:D], squares

    latest: dict[int, Eigenpairs] | None = remembered((__name__, d, seed), dict)
    if latest is None:
        return leading_eigenpairs(W, D, start)
    if m not in latest:
        latest.clear()
        latest[m] = leading_eigenpairs(W, D, start)
    return latest[m]
