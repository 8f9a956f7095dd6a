"""The talk's greedy fits. Each step costs one product of the dictionary with a vector.

A dictionary has a row for each atom, of Euclidean norm 1 or 0. A path ends once no atom can improve the fit.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

#: An atom whose squared distance from the span of the fit is below this counts as lying in it.
DEPENDENT = 1e-10
#: An inner product below this fraction of ‖y‖ is rounding error.
NEGLIGIBLE = 1e-13
#: Gains this close to the best are tied, and the first atom wins, so that rounding does not choose.
TIE = 1e-9


@dataclass(frozen=True)
class Step:
    """The fit `weights @ dictionary[chosen]`, and its residual sum of squares. An atom may recur."""

    chosen: np.ndarray
    weights: np.ndarray
    rss: float


def _choose(products: np.ndarray, remaining: np.ndarray, floor: float, rescale: bool) -> int | None:
    """The atom with the largest ⟨r, φ⟩², over its squared norm off the fit if `rescale`."""
    useful = (remaining > DEPENDENT) & (np.abs(products) > floor)
    if not useful.any():
        return None
    gain = np.divide(products**2, remaining if rescale else 1, out=np.zeros(len(products)), where=useful)
    return int(np.argmax(gain >= (1 - TIE) * gain.max()))


def relaxed(dictionary: np.ndarray, y: np.ndarray) -> Iterator[Step]:
    """f_k = α f_{k−1} + β φ, with the α, β and φ that most reduce ‖y − f_k‖²."""
    floor = NEGLIGIBLE * float(np.linalg.norm(y))
    with_y = dictionary @ y
    fit, with_fit = np.zeros_like(y), np.zeros_like(with_y)
    chosen, weights = np.zeros(0, int), np.zeros(0)
    while True:
        # The residual is orthogonal to the fit, so a step adds the part of an atom that is too.
        slopes = with_fit / (fit @ fit) if len(chosen) else with_fit
        remaining = 1 - slopes * with_fit
        j = _choose(with_y - with_fit, remaining, floor, rescale=True)
        if j is None:
            return
        new = dictionary[j] - slopes[j] * fit
        beta = (new @ (y - fit)) / (new @ new)
        alpha = 1 - beta * slopes[j]
        fit = alpha * fit + beta * dictionary[j]
        with_fit = alpha * with_fit + beta * (dictionary @ dictionary[j])
        chosen, weights = np.append(chosen, j), np.append(alpha * weights, beta)
        yield Step(chosen, weights, float(np.sum((y - fit) ** 2)))


def _projecting(dictionary: np.ndarray, y: np.ndarray, rescale: bool) -> Iterator[Step]:
    """Least squares on all the chosen atoms, by Gram–Schmidt: `frame = mixing @ dictionary[chosen]`."""
    floor = NEGLIGIBLE * float(np.linalg.norm(y))
    residual, products, remaining = y, dictionary @ y, np.ones(len(dictionary))
    frame, mixing = np.zeros((0, len(y))), np.zeros((0, 0))
    chosen, weights = np.zeros(0, int), np.zeros(0)
    while len(chosen) < len(y) and (j := _choose(products, remaining, floor, rescale)) is not None:
        new, removed = dictionary[j], np.zeros(len(chosen))
        for _ in range(2):  # once is not enough for an atom that is nearly in the span
            overlap = frame @ new
            new, removed = new - overlap @ frame, removed + overlap
        norm = np.linalg.norm(new)
        new, row = new / norm, np.append(-removed @ mixing, 1) / norm
        size, with_new = new @ residual, dictionary @ new
        residual, products = residual - size * new, products - size * with_new
        remaining = remaining - with_new**2
        frame, mixing = np.vstack([frame, new]), np.vstack([np.pad(mixing, ((0, 0), (0, 1))), row])
        chosen, weights = np.append(chosen, j), np.append(weights, 0) + size * row
        yield Step(chosen, weights, float(residual @ residual))


#: Forward stepwise adds the atom that most reduces the least-squares error; orthogonal matching pursuit,
#: the one with the largest absolute inner product with the residual.
METHODS: dict[str, Callable[[np.ndarray, np.ndarray], Iterator[Step]]] = {
    "relaxed": relaxed,
    "stepwise": partial(_projecting, rescale=True),
    "omp": partial(_projecting, rescale=False),
}
