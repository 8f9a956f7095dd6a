"""`gradient_descent`: all m weights from 0, stopped early once the D directions are learnt (§IV-E).

A step is v ← v − η Xᵀ(Xv − y)/n. After t steps an eigenvalue s of XᵀX/n has learnt 1 − (1 − ηs)^t.
"""

import contextlib
import math

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.estimators.baselines.features import Features, baseline, spectrum
from mdlsweep.models.relu.network import Network
from mdlsweep.theory.spectrum import approx_eigenvalues

#: Training stops when the weakest of the D directions, of eigenvalue μ̃_D, has this share left to learn.
LEFT_TO_LEARN = 0.01

#: The training times at which progress is stored, as multiples of the stopping time.
CHECKPOINTS = 2.0 ** (np.arange(-27, 13) / 2)


def schedule(X: Features) -> tuple[float, int]:
    """The step size η and the number of steps. η is 0.1/μ̃₁, or less if the sample would overshoot."""
    mu = approx_eigenvalues(len(X.W))
    rate = 1 / max(10 * mu[0], X.once(spectrum).values.max(initial=0) / len(X.x))
    return rate, math.ceil(math.log(LEFT_TO_LEARN) / math.log1p(-rate * mu[-1]))


def _learnt(X: Features, rate: float, steps: np.ndarray | int) -> np.ndarray:
    shrink = np.minimum(rate * X.once(spectrum).values / len(X.x), 1 - 1e-16)
    return -np.expm1(np.multiply.outer(steps, np.log1p(-shrink)))


def fit(X: Features, y: np.ndarray, sigma: float) -> np.ndarray:
    values, vectors = X.once(spectrum)
    gain = _learnt(X, *schedule(X)) / values
    return X.leave(vectors @ (gain * (X.enter(y) @ vectors)))


def progress(X: Features, network: Network) -> dict[str, np.ndarray]:
    """At each checkpoint, the share of a signal of each harmonic degree that has been learnt.

    For a direction u it is u (I − (I − ηXᵀX/n)^t) uᵀ/‖u‖². Degrees 0 to 2 are means over their rows of U, and
    the target `tail` stands for degree 4.
    """
    groups = dict(enumerate(np.split(network.U, [1, network.d + 1])))
    with contextlib.suppress(Undefined):
        groups[4] = network.target("tail")[None]
    values, vectors = X.once(spectrum)
    rate, stop = schedule(X)
    steps = np.ceil(stop * CHECKPOINTS)
    learnt = _learnt(X, rate, steps)
    rows = np.vstack(list(groups.values()))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    squares = (X.times(rows).T @ vectors) ** 2 / values if X.wide else (rows @ vectors) ** 2
    shares = np.split(squares, np.cumsum([len(group) for group in groups.values()])[:-1])
    return {"training_time": steps / stop} | {
        f"progress_degree{degree}": learnt @ share.mean(axis=0)
        for degree, share in zip(groups, shares, strict=True)
    }


gradient_descent = baseline(fit, progress)
