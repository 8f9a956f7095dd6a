"""The paper's code, with equal lengths on a box (§III-B, §IV-C), and three variants of it."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from mdlsweep.estimators.codes.code import Code, paper_step
from mdlsweep.estimators.interface import Geometry, TwoStage
from mdlsweep.models.directions import Directed, Directions
from mdlsweep.theory.spectrum import directions, multiplicity

if TYPE_CHECKING:  # the key of a linear design's cell holds no network
    from mdlsweep.models.relu.network import HiddenLayer


def _box(coded: Directions, n: int, alpha: float, sigma: float) -> Code:
    """The steps Δ_i of eq. (4), and q_i = ⌈2r/Δ_i⌉."""
    step = paper_step(coded.mu, n, alpha, sigma)
    # A ratio that is whole, but for rounding, must not gain a point.
    return Code(coded, step, np.ceil(2 * coded.radius * (1 - 1e-14) / step))


def _approximate(network: Directed, n: int, alpha: float, sigma: float) -> Code:
    """On the model's own directions: for a network, Corollary 2's vectors with the weights μ̃."""
    return _box(network.directions, n, alpha, sigma)


def _odd(network: Directed, n: int, alpha: float, sigma: float) -> Code:
    """With each q_i rounded up to odd, so that 0 is always a grid point."""
    code = _box(network.directions, n, alpha, sigma)
    return Code(code.directions, code.step, code.points | 1)


def _exact(network: "HiddenLayer", n: int, alpha: float, sigma: float) -> Code:
    """On the D leading eigenpairs of J."""
    return _box(network.eigenvectors(directions(network.d)), n, alpha, sigma)


def _degree4(network: "HiddenLayer", n: int, alpha: float, sigma: float) -> Code:
    """Through the fourth group of J's eigenvalues (§IV-E)."""
    count = directions(network.d) + int(multiplicity(network.d, 4))
    return _box(network.eigenvectors(count), n, alpha, sigma)


def _bounds(
    code: Code, geometry: Geometry, n: int, alpha: float, sigma: float, spare_points: int = 1
) -> dict[str, float]:
    """What Theorem 4 and the sharp bound need. q_i is less than 2r/Δ_i plus `spare_points`."""
    coded = code.directions
    assert isinstance(coded, Directions)
    return {
        "coded_directions": len(coded),
        "sum_log_mu": np.log(coded.mu).sum(),
        "sum_inverse_root_mu": (1 / np.sqrt(coded.mu)).sum(),
        "spare_points": spare_points,
        "code_epsilon1": coded.epsilon1,
        "trace": geometry.trace,
        "beta": geometry.beta,
        "stretch": geometry.stretch,
        "rho": geometry.rho,
    }


mdl = TwoStage(_approximate, _bounds)
mdl_odd = TwoStage(_odd, partial(_bounds, spare_points=2))
mdl_exact = TwoStage(_exact, _bounds)
mdl_degree4 = TwoStage(_degree4, _bounds)
