"""The three sorts of estimator, built in or a user's, and what each is given."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.memo import keeping

if TYPE_CHECKING:  # the key of a cell without a code holds no search
    from mdlsweep.estimators.codes.code import Code
    from mdlsweep.plugins import Function

T = TypeVar("T")


class SharedWork:
    """An object whose work is shared by all the responses that are fitted to it."""

    @keeping(8)
    def once(self, work: Callable[[Self], T]) -> T:
        """`work(self)`, computed at the first call."""
        return work(self)


@dataclass(frozen=True, eq=False)
class Sample(SharedWork):
    """The n training examples of one replicate, before a target and σ give them responses."""

    #: The hidden layer, or None if the model has none.
    weights: np.ndarray | None
    x: np.ndarray
    #: The n×m features X, given `weights` and `x`.
    features: Callable[[Any, np.ndarray], np.ndarray]
    #: Standard normal ε.
    noise: np.ndarray
    #: f* at the examples, given the target's label.
    signal: Callable[[str], np.ndarray]
    #: A new generator for an estimator's own random numbers.
    rng: Callable[[], np.random.Generator]

    @property
    def m(self) -> int:
        return int((self.x if self.weights is None else self.weights).shape[1])

    @keeping(1)
    def _signal(self, target: str) -> np.ndarray:
        return self.signal(target)

    def response(self, target: str, sigma: float) -> np.ndarray:
        """y = f*(x) + σε."""
        return self._signal(target) + sigma * self.noise


@dataclass(frozen=True, eq=False)
class Data:
    """What an estimator of all m weights is given. Its arrays are its own to change."""

    sample: Sample = field(repr=False)
    y: np.ndarray
    alpha: float
    sigma: float

    @cached_property
    def weights(self) -> np.ndarray | None:
        """W (d×m), or None if the model has no hidden layer."""
        return None if self.sample.weights is None else self.sample.weights.copy()

    @cached_property
    def x(self) -> np.ndarray:
        """The inputs, as rows."""
        return self.sample.x.copy()

    @cached_property
    def features(self) -> np.ndarray:
        """X (n×m)."""
        return self.sample.features(self.weights, self.x)

    @cached_property
    def rng(self) -> np.random.Generator:
        return self.sample.rng()


class Geometry(NamedTuple):
    """How a code's directions lie in J. The bounds on its risk need no more of the model."""

    #: tr J.
    trace: float
    #: tr J − Σμ_i.
    dropped_trace: float
    #: s = λ_max(M^−½ KJKᵀ M^−½), with M = diag(μ).
    stretch: float
    #: At least λ_max(PJP), with P the projector off the directions.
    rho: float

    @property
    def beta(self) -> float:
        """β, the share of tr J that the code drops."""
        return self.dropped_trace / self.trace


@dataclass(frozen=True)
class TwoStage:
    """The MDL estimator of a two-stage code."""

    #: The code, given (network, n, alpha, sigma).
    code: Callable[[Any, int, float, float], Code]
    #: The stored values from which its uniform bounds follow, given (code, geometry, n, alpha, sigma).
    bounds: Callable[[Any, Geometry, int, float, float], Mapping[str, float]] | None = None


@dataclass(frozen=True)
class Unquantised:
    """An estimator on the model's D directions that has no code."""

    #: θ, given ΦᵀΦ, Φᵀ(y − Φ·origin), the origin and μ.
    solve: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class AllWeights:
    """An estimator of all m weights."""

    #: v.
    fit: Callable[[Data], np.ndarray]
    #: If False, one fit serves every α, and `Data.alpha` is NaN.
    uses_alpha: bool = True
    #: Further stored values that depend on no response, given the sample and the network.
    describe: Callable[[Sample, Any], Mapping[str, np.ndarray]] = lambda sample, network: {}


Estimator = TwoStage | Unquantised | AllWeights


def load(module: str, source: str | Function) -> Estimator:
    """The estimator that a module defines under a label, or that its `adapt` makes of a user's function.

    Loading by name keeps a module out of the keys of other estimators' cells.
    """
    found = import_module(module)
    estimator: Estimator = getattr(found, source) if isinstance(source, str) else found.adapt(source)
    return estimator


def checked_vector(result: Any, length: int, what: str) -> np.ndarray:
    """What a user's function returned, as floats."""
    array = np.asarray(result)
    if array.shape != (length,) or array.dtype.kind not in "biuf":
        found = "None" if result is None else f"{array.dtype} of shape {array.shape}"
        raise SweepError(f"{what} must return real numbers of shape ({length},), not {found}")
    if not np.isfinite(array).all():
        raise SweepError(f"{what} returned values that are not finite")
    return array.astype(float)


def adapt(function: Function) -> AllWeights:
    """A user's `estimator_<name>(data)`."""
    return AllWeights(lambda data: checked_vector(function(data), data.sample.m, function.name))
