"""All that the regression core knows of a model.

On a set of D directions the true function is written f* = θ*·φ + r: φ = XKᵀ are the projected features,
θ* = v*Uᵀ, and the remainder r holds the dropped directions and any misspecification. An estimate θ then errs
by Δ = e·(φ, r) with e = (θ − θ*, −1), and every stored value is a form in e. So a model need hold nothing of
size m, unless an estimator of all m weights asks it for a `Sample`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
import scipy.linalg

from mdlsweep.estimators.interface import Geometry, Sample
from mdlsweep.memo import keeping
from mdlsweep.models.directions import Directed, Directions
from mdlsweep.models.integrals import Error, Integrals
from mdlsweep.numerics.running_gram import BLOCK, RunningGram

if TYPE_CHECKING:  # the key of a cell of `risk` holds no linear design
    from mdlsweep.models.linear.integrals import GaussianIntegrals, RowAverages


class Split(Protocol):
    """One target on one set of directions: f* = θ*·φ + r."""

    @property
    def theta(self) -> np.ndarray:
        """θ*."""

    @property
    def integrals(self) -> Integrals:
        """Those of the columns (φ, r)."""

    @property
    def dropped_square(self) -> float:
        """The least E Δ² of any θ."""

    @property
    def geometry(self) -> Geometry:
        """It is asked only of directions that have weights μ."""

    def gram(self, n: int, replicate: int) -> np.ndarray:
        """The Gram matrix of (φ, r, ε) over a sample. φ and r need only the accuracy of float32."""

    def rows(self, replicate: int, start: int, stop: int) -> np.ndarray:
        """Those columns at these examples, with the accuracy of float64."""


class Model(Protocol):
    """One seed's regression problem, with its targets by label. Any part may raise `Undefined`.

    It is a frozen dataclass that does no work until it is asked. Cells share work while their models are
    equal, so whatever its values depend on must be one of its fields or an argument below.
    """

    @property
    def network(self) -> Directed:
        """What a code is given."""

    def constants(self, target: str) -> Mapping[str, Callable[[], float]]:
        """How to compute each stored value that no estimator, sample, α or σ changes.

        They are `epsilon1`, `top_eigenvalue`, `target_norm`, `misspecification` (E (f* − f_ṽ)², or NaN if
        ṽ is unknown) and any others. Each raises `Undefined` only if something that it depends on is so.
        """

    def null_error(self, target: str) -> Error:
        """The error of predicting 0."""

    def split(self, directions: Directions, target: str) -> Split:
        """`directions` are the network's own, or others that a code has chosen."""

    def sample(self, n: int, replicate: int) -> Sample:
        """A whole sample, for an estimator of all m weights."""

    def error(self, v: np.ndarray, target: str) -> Error:
        """The error of such an estimator's v."""


def error_of(split: Split, theta: np.ndarray | float) -> Error:
    """The error of θ: e = (θ − θ*, −1)."""
    return Error(split.integrals, np.concatenate((theta - split.theta, (-1.0,))))


def normal_equations(gram: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """ΦᵀΦ and Φᵀ(y − Φθ*), from the Gram matrix of (φ, r, ε)."""
    return gram[:-2, :-2], gram[:-2, -2] + sigma * gram[:-2, -1]


def least_mean_square(moments: np.ndarray) -> float:
    """The least E Δ² of any θ, from the second moments of (φ, r)."""
    cross = moments[:-1, -1]
    theta = scipy.linalg.lstsq(moments[:-1, :-1], cross, lapack_driver="gelsy", check_finite=False)[0]
    return max(float(moments[-1, -1] - cross @ theta), 0.0)


class SampleGrams:
    """The Gram matrices of the columns that `rows(replicate, start, stop)` gives, for n up to `largest`.

    One pass over a replicate serves every n, if they come in ascending order.
    """

    def __init__(self, rows: Callable[[int, int, int], np.ndarray], largest: int, block: int = BLOCK) -> None:
        self.rows, self._largest, self._block = rows, largest, block

    @keeping(1)
    def _running(self, replicate: int) -> RunningGram:
        rows = self.rows
        return RunningGram(lambda start, stop: rows(replicate, start, stop), self._largest, self._block)

    def at(self, n: int, replicate: int, columns: np.ndarray) -> np.ndarray:
        return self._running(replicate).at(n).take(columns, 0).take(columns, 1)


#: That of directions which a user has chosen.
UNKNOWN_GEOMETRY = Geometry(math.nan, math.nan, math.nan, math.nan)


@dataclass(frozen=True, eq=False)
class ExactSplit:
    """The `Split` of a model whose integrals are exact, from the columns (φ, r, ε) in float64."""

    theta: np.ndarray
    integrals: "GaussianIntegrals | RowAverages"
    grams: SampleGrams
    geometry: Geometry = UNKNOWN_GEOMETRY

    @cached_property
    def dropped_square(self) -> float:
        return least_mean_square(self.integrals.moments)

    def gram(self, n: int, replicate: int) -> np.ndarray:
        return self.grams.at(n, replicate, np.arange(len(self.theta) + 2))

    def rows(self, replicate: int, start: int, stop: int) -> np.ndarray:
        return self.grams.rows(replicate, start, stop)
