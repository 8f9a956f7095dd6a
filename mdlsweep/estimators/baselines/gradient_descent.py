"""`gradient_descent`: all m weights from 0, stopped early once the D directions are learnt (§IV-E).

A step is v ← v − η Xᵀ(Xv − y)/n. After t steps an eigenvalue s of XᵀX/n has learnt 1 − (1 − ηs)^t.
"""

import math
from collections.abc import Mapping

import numpy as np

from mdlsweep.estimators.interface import WholeLayer
from mdlsweep.estimators.baselines.features import Sample
from mdlsweep.estimators.spectral import spectrum
from mdlsweep.theory.spectrum import approx_eigenvalues

#: Training stops when the weakest of the D directions, of eigenvalue μ̃_D, has this share left to learn.
LEFT_TO_LEARN = 0.01

#: The training times at which progress is stored, as multiples of the stopping time.
CHECKPOINTS = 2.0 ** (np.arange(-27, 13) / 2)


def schedule(sample: Sample) -> tuple[float, int]:
    """The step size η and the number of steps. η is 0.1/μ̃₁, or less if the sample would overshoot."""
    mu = approx_eigenvalues(len(sample.W))
    rate = 1 / max(10 * mu[0], sample.once(spectrum).values.max(initial=0) / len(sample.x))
    return rate, math.ceil(math.log(LEFT_TO_LEARN) / math.log1p(-rate * mu[-1]))


def _learnt(sample: Sample, rate: float, steps: np.ndarray | int) -> np.ndarray:
    shrink = np.minimum(rate * sample.once(spectrum).values / len(sample.x), 1 - 1e-16)
    return -np.expm1(np.multiply.outer(steps, np.log1p(-shrink)))


def fit(sample: Sample, y: np.ndarray, sigma: float) -> np.ndarray:
    values, vectors = sample.once(spectrum)
    gain = _learnt(sample, *schedule(sample)) / values
    return sample.leave(vectors @ (gain * (sample.enter(y) @ vectors)))


def progress(sample: Sample, groups: Mapping[int, np.ndarray]) -> dict[str, np.ndarray]:
    """At each checkpoint, the share of a signal along each group of directions that has been learnt.

    For a direction u it is u (I − (I − ηXᵀX/n)^t) uᵀ/‖u‖²; a group's is the mean over its directions.
    """
    values, vectors = sample.once(spectrum)
    rate, stop = schedule(sample)
    steps = np.ceil(stop * CHECKPOINTS)
    learnt = _learnt(sample, rate, steps)
    rows = np.vstack(list(groups.values()))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    squares = (sample.times(rows).T @ vectors) ** 2 / values if sample.wide else (rows @ vectors) ** 2
    shares = np.split(squares, np.cumsum([len(group) for group in groups.values()])[:-1])
    return {"training_time": steps / stop} | {
        f"progress_degree{degree}": learnt @ share.mean(axis=0)
        for degree, share in zip(groups, shares, strict=True)
    }


ESTIMATOR = WholeLayer(fit, progress)
