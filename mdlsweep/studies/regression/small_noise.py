"""The fit of a code where its residuals are far smaller than the terms that they are sums of.

That happens at a small σ if the D directions can interpolate the sample. RSS, as a form in the sample's Gram
matrix, is then a difference of numbers up to 1e18 times its size, and float32 features err by more than σ.
"""

from typing import TYPE_CHECKING

import numpy as np

from mdlsweep.cells import Cell
from mdlsweep.numerics.running_gram import BLOCK, RunningGram
from mdlsweep.studies.regression.model import Split, error_of, normal_equations

if TYPE_CHECKING:
    from mdlsweep.estimators.codes.code import Code

#: Up to this loss to cancellation, float32 features leave four digits of a sum of squares.
CANCELLATION = 1e6


def _gross_square(gram: np.ndarray, e: np.ndarray) -> float:
    """The most that Σ (e·columns)² could be, if nothing cancelled."""
    return float(np.abs(e) @ np.sqrt(gram.diagonal()[: len(e)])) ** 2


def cancels(gram: np.ndarray, e: np.ndarray, description: float, sigma: float) -> bool:
    """Whether the Gram matrix is too coarse for a description of this many nats, whose error is e."""
    return _gross_square(gram, e) > CANCELLATION * 2 * sigma**2 * description


def refit(code: "Code", split: Split, cell: Cell) -> tuple[np.ndarray, float, float]:
    """θ from float64 features, its optimality gap, and (RSS(θ) − RSS(f*))/(2σ²) example by example."""
    n, alpha, sigma, replicate = cell["n"], cell["alpha"], cell["sigma"], cell["replicate"]
    gram = RunningGram(lambda start, stop: split.rows(replicate, start, stop), n).at(n)
    theta, gap = code.fit(*normal_equations(gram, sigma), split.theta, alpha, sigma, cell["search_nodes"])

    e, misfit, excess = error_of(split, theta).e, 0.0, 0.0
    for start in range(0, n, BLOCK):
        rows = split.rows(replicate, start, min(start + BLOCK, n))
        error, noise = rows[:, :-1] @ e / sigma, rows[:, -1]
        misfit += (error - noise) @ (error - noise) / 2
        excess += error @ (error / 2 - noise)

    # Along directions that the sample does not see, a rival may be a whole box away, and there the search's
    # proof holds only to the rounding of the Gram matrix. But no rival has an RSS below 0.
    scaled = gram[:-2, :-2] * np.outer(code.step, code.step)
    if np.linalg.matrix_rank(scaled, hermitian=True) < len(theta):
        rounding = np.finfo(float).eps * _gross_square(gram, code.step * code.points) / (2 * sigma**2)
        gap = min(gap + rounding, misfit + alpha * (code.length(theta) - code.log_normaliser))
    return theta, gap, excess
