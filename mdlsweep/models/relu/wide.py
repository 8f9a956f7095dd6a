"""A network of any width, up to infinity, in memory that does not grow with it.

Corollary 2's directions and the built-in targets all lie in the span of the D + 2 carried rows. So an output
layer is held as its coordinates in an orthonormal basis of that span, and all that is needed of the units is
sums over them. docs/methods/width.md derives the formulas.
"""

import math
from functools import cached_property, partial

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.memo import MEMO_BYTES, remembered
from mdlsweep.models.directions import Directions, with_dual
from mdlsweep.models.relu.directions import basis, check_width
from mdlsweep.models.relu.fisher.matrix import FisherSummary
from mdlsweep.models.relu.fisher.wide import PAIR_MARGIN, diagonal_share, pair_error, wide_rest
from mdlsweep.models.relu.hidden_layer import predict, quartic
from mdlsweep.models.relu.network import Network
from mdlsweep.models.relu.shared_sums import carried_units, project_carried
from mdlsweep.numerics.projection import Projection
from mdlsweep.numerics.running_gram import RunningGram
from mdlsweep.theory.spectrum import (
    approx_eigenvalues,
    directions,
    limit_eigenvalue,
    limit_eigenvalues,
    limit_rest,
)

#: The sum over pairs varies this much more than if the vector's entries were all of one size.
_UNEVEN = 1.2


def _block(d: int) -> int:
    """The units that are drawn at a time: few enough for the cache, and enough to hide Python's time."""
    return 1024 * max(1, 100 // directions(d))


def _limit_weights(d: int) -> np.ndarray:
    """What the square of each carried row is multiplied by in J. `quartic` is not normalised."""
    return np.r_[limit_eigenvalues(d), 0, limit_eigenvalue(d, 4) / _quartic_square(d)]


def _quartic_square(d: int) -> float:
    return 192 / ((d + 2) * (d + 4) * (d + 6))


def _summed_rows(d: int, seed: int, start: int, stop: int) -> np.ndarray:
    """For each unit: its carried rows; those times the root of the diagonal that they leave of J; ‖w‖²."""
    Z, rows = carried_units(d, seed, start, stop)
    squares = np.einsum("ij,ij->j", Z, Z)
    diagonal = diagonal_share(d) * squares - _limit_weights(d)[-1] * rows[-1] ** 2
    return np.vstack([rows, rows * np.sqrt(diagonal), squares]).T


class CarriedSpan:
    """A network seen in the span of its carried rows B. It acts like one of D + 2 weights, or m if fewer."""

    def __init__(self, d: int, m: int, seed: int) -> None:
        check_width(d, m)
        self.d, self.m, self.seed = d, m, seed
        count = directions(d) + 2
        if m == math.inf:
            gram = np.diag([1.0] * (count - 1) + [_quartic_square(d)])
            self.diagonal, self.fourth_sum = np.zeros_like(gram), 0.0
        else:
            start = partial(RunningGram, partial(_summed_rows, d, seed), block=_block(d))
            sums = remembered((__name__, d, seed), start).at(m) / m
            gram = sums[:count, :count]
            self.diagonal, self.fourth_sum = sums[count:-1, count:-1] / m, sums[-1, -1] / m
        values, vectors = (each[..., -min(m, count) :] for each in np.linalg.eigh(gram))
        #: The coordinates of B, and the matrix that takes coordinates to combinations of B.
        self.rows, self.combination = vectors * np.sqrt(values), (vectors / np.sqrt(values)).T
        self.target_rows = self.rows[-2:]
        self.directions = with_dual(self.rows[:-2], approx_eigenvalues(d))
        self.trace = d * gram[0, 0] / 2


class _StreamedProjection:
    """A `Projection` on the carried rows that draws its units again for each call, unless they are few."""

    def __init__(self, d: int, m: int, seed: int) -> None:
        self._d, self._m, self._seed = d, m, seed
        self._kept: dict[int, Projection] = {}

    def _part(self, start: int) -> Projection:
        if (part := self._kept.get(start)) is None:
            d, stop = self._d, min(start + _block(self._d), self._m)
            part = Projection(*carried_units(d, self._seed, start, stop, np.float32))
            if 4 * start * (d + directions(d) + 8) < MEMO_BYTES:
                self._kept[start] = part
        return part

    def zeros(self, n: int) -> np.ndarray:
        return self._part(0).zeros(n)

    def add(self, x: np.ndarray, sums: np.ndarray, start: int, stop: int) -> None:
        block = _block(self._d)
        for first in range(start - start % block, stop, block):
            self._part(first).add(x, sums, max(start - first, 0), min(stop - first, block))


class WideLayers:
    """The functions relu(xW) Vᵀ, for output layers V that are given in the coordinates of a `CarriedSpan`."""

    def __init__(self, span: CarriedSpan, V: np.ndarray) -> None:
        self._span, self._V, self._combination = span, V, V @ span.combination
        self._projection = _StreamedProjection(span.d, span.m, span.seed)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        span = self._span
        if span.m == math.inf:
            return self.precise(x)
        return project_carried(self._projection, span.d, span.m, span.seed, self._combination, x)

    def precise(self, x: np.ndarray) -> np.ndarray:
        d, m, seed = self._span.d, self._span.m, self._span.seed
        if m == math.inf:
            # The relu multiplies each harmonic by ±√μ∞, with a minus at degree 4. It averages noise to 0.
            root = np.sqrt(np.r_[limit_eigenvalues(d), 0, limit_eigenvalue(d, 4)])
            rows = np.vstack([basis(x.T), np.zeros(len(x)), -quartic(x.T)])
            return rows.T @ (self._combination * root).T
        starts = range(0, m, _block(d))
        parts = (predict(*carried_units(d, seed, start, min(start + starts.step, m)), x) for start in starts)
        return sum(parts) @ self._combination.T / m

    def summary(self) -> FisherSummary:
        span, d, m = self._span, self._span.d, self._span.m
        C, scale = self._V @ span.rows.T, pair_error(d, m) * self._V @ self._V.T
        return FisherSummary(
            C * _limit_weights(d) @ C.T + self._combination @ span.diagonal @ self._combination.T,
            wide_rest(d, m, 2 * span.trace, span.fourth_sum),
            # The harmonic of `tail` is carried, so its part of the sum over pairs is known.
            errors=_UNEVEN * math.sqrt(1 - (limit_eigenvalue(d, 4) / limit_rest(d)) ** 2) * scale,
            # The errors make a random matrix, whose norm grows as √D. It has not passed 0.7 of this.
            margin=(PAIR_MARGIN + 4 * math.sqrt(directions(d))) * scale,
        )


class _StreamedDirections(Directions):
    """Corollary 2's directions, whose rows of length m are formed only if asked for."""

    def __init__(self, span: CarriedSpan) -> None:
        small = span.directions
        vars(self).update(G=small.G, mu=small.mu, epsilon1=small.epsilon1, _span=span)

    @cached_property
    def _whole(self) -> Directions:
        span = vars(self)["_span"]
        return Network(span.d, span.m, span.seed).directions

    U = property(lambda self: self._whole.U)
    K = property(lambda self: self._whole.K)


class WideNetwork(Network):
    """A `Network` that holds nothing of size m until it is asked for it.

    At m = ∞, W is `Undefined`, and directions and targets are in the coordinates of `span`.
    """

    def __init__(self, d: int, m: int, seed: int) -> None:
        self.d, self.m, self.seed = d, m, seed

    @cached_property
    def span(self) -> CarriedSpan:
        return CarriedSpan(self.d, self.m, self.seed)

    @cached_property
    def W(self) -> np.ndarray:  # type: ignore[override]
        if self.m == math.inf:
            raise Undefined("m is infinite, and the estimator or the target needs all m weights")
        return super().W

    @cached_property
    def directions(self) -> Directions:  # type: ignore[override]
        return self.span.directions if self.m == math.inf else _StreamedDirections(self.span)

    @property
    def target_rows(self) -> np.ndarray:
        return self.span.target_rows if self.m == math.inf else super().target_rows
