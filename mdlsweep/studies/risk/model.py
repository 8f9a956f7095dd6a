"""The ReLU network as a model for the regression core."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.estimators.interface import Geometry, Sample, checked_vector
from mdlsweep.memo import keeping
from mdlsweep.models.directions import Directions
from mdlsweep.models.estimate import Estimate
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.integrals import Columns, Integrals, layer_integrals
from mdlsweep.models.relu.network import features, predict, training_rows
from mdlsweep.models.relu.targets import Network, Target, target
from mdlsweep.numerics.streams import generator
from mdlsweep.studies.regression.model import Error, SampleGrams, error_of, least_mean_square
from mdlsweep.theory.spectrum import limit_eigenvalue

_KEPT = 64


def _training_columns(columns: Columns, replicate: int, start: int, stop: int) -> np.ndarray:
    x, noise = training_rows(columns.network.d, columns.network.seed, replicate, start, stop)
    return np.column_stack((columns(x), noise))


class Projected:
    """The columns φ = XKᵀ, and each of several targets' remainder, over the population and over samples."""

    def __init__(
        self,
        network: Network,
        directions: Directions,
        targets: Mapping[str, Target],
        exact: bool,
        largest: int,
    ) -> None:
        self.network, self.directions, self.labels = network, directions, tuple(targets)
        V = np.array([target.v for target in targets.values()])
        self.thetas = V @ directions.U.T
        left = V - self.thetas @ directions.K
        # Of a target in the span of K, only rounding is left. An exact 0 costs nothing to carry.
        left[np.linalg.norm(left, axis=1) < 1e-13 * np.linalg.norm(V, axis=1)] = 0
        remainders = [
            Target(v, target.extra, target.misspecification)
            for v, target in zip(left, targets.values(), strict=True)
        ]
        carried = directions is network.directions and self.labels == TARGETS
        self.columns = Columns(network, directions.K, remainders, carried)
        #: The exact second moments of the columns, if there has been a pass over J.
        self.moments: np.ndarray | None
        self.moments, self._rho = self.columns.summary() if exact else (None, math.nan)
        self.integrals = Integrals(self.columns, self.moments)
        self.grams = SampleGrams(partial(_training_columns, self.columns), largest)

    @cached_property
    def geometry(self) -> Geometry:
        mu, rest, trace = self.directions.mu, self.directions.rest, float(np.sum(self.network.W**2)) / 2
        stretch = math.nan
        if self.moments is not None:
            root = np.sqrt(mu)
            stretch = np.linalg.eigvalsh(self.moments[: len(mu), : len(mu)] / np.outer(root, root))[-1]
        if rest is None:
            return Geometry(trace, trace - mu.sum(), stretch, self._rho)
        # Eigenvalues cannot sum to more than the trace, but for rounding. Their approximations can.
        return Geometry(trace, max(trace - mu.sum(), 0.0), stretch, rest)

    @cached_property
    def top_eigenvalue(self) -> float:
        """μ₁, as the largest Rayleigh quotient of J in the span of U; without J, its limit times ‖v⁰‖²."""
        U, G = self.directions.U, self.directions.G
        if self.moments is None:
            return limit_eigenvalue(self.network.d, 0) * float(U[0] @ U[0])
        root = np.linalg.cholesky(G)
        return float(np.linalg.eigvalsh(root.T @ self.moments[: len(U), : len(U)] @ root)[-1])


@dataclass(frozen=True)
class _Chosen:
    """The integrals of some of a set of columns."""

    integrals: Integrals
    index: np.ndarray

    def _spread(self, e: np.ndarray) -> np.ndarray:
        full = np.zeros(len(self.integrals.moments))
        full[self.index] = e
        return full

    def mean_square(self, e: np.ndarray) -> Estimate:
        return self.integrals.mean_square(self._spread(e))

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Estimate:
        return self.integrals.risk(self._spread(e), alpha, sigma)


class NetworkSplit:
    """One of the targets of a `Projected`."""

    def __init__(self, projected: Projected, label: str) -> None:
        D, position = len(projected.directions), projected.labels.index(label)
        self._projected, self._index = projected, np.array([*range(D), D + position, -1])
        self.theta = projected.thetas[position]
        self.integrals = _Chosen(projected.integrals, self._index[:-1])

    @property
    def geometry(self) -> Geometry:
        return self._projected.geometry

    @cached_property
    def dropped_square(self) -> float:
        """Without J it is estimated at θ*, the minimiser at infinite width."""
        if self._projected.moments is None:
            return self.integrals.mean_square(error_of(self, self.theta).e).value
        index = self._index[:-1]
        return least_mean_square(self._projected.integrals.moments[np.ix_(index, index)])

    def gram(self, n: int, replicate: int) -> np.ndarray:
        return self._projected.grams.at(n, replicate, self._index)

    def rows(self, replicate: int, start: int, stop: int) -> np.ndarray:
        columns, network = self._projected.columns, self._projected.network
        x, noise = training_rows(network.d, network.seed, replicate, start, stop)
        table = columns.with_extras(predict(network.W, columns.V, x), x)
        return np.column_stack((table, noise))[:, self._index]


class Targets:
    """A network's targets by label, built in or a user's."""

    def __init__(self, network: Network, functions: Mapping[str, Any]) -> None:
        self._network, self._functions = network, functions

    @keeping(_KEPT)
    def __call__(self, label: str) -> Target:
        network, name = self._network, f"target_{label}"
        if label in TARGETS:
            return target(label, network)
        result = self._functions[name](network.W.copy(), generator("user target", network.seed, network.d))
        if not callable(result):
            return Target(checked_vector(result, network.m, name))

        def function(x: np.ndarray) -> np.ndarray:
            return checked_vector(result(x.copy()), len(x), f"{name}'s function")

        return Target(np.zeros(network.m), function, np.nan)


@dataclass(frozen=True)
class NetworkModel:
    d: int
    m: int
    seed: int
    #: Whether passes over J are allowed.
    exact: bool
    inputs: Mapping[str, Any] = field(repr=False)
    #: The largest n that will be asked for.
    largest: int

    @cached_property
    def network(self) -> Network:
        if self.m == math.inf:
            raise Undefined("m is infinite")
        return Network(self.d, self.m, self.seed)

    @cached_property
    def target(self) -> Targets:
        return Targets(self.network, self.inputs)

    def _carried(self, label: str) -> Target:
        """An undefined target keeps its column, as 0."""
        try:
            return self.target(label)
        except Undefined:
            return Target(np.zeros(self.m))

    @keeping(_KEPT)
    def _projected(self, directions: Directions, labels: tuple[str, ...]) -> Projected:
        targets = {label: self._carried(label) for label in labels}
        exact = self.exact or directions.rest is not None  # eigenvectors have taken such passes already
        return Projected(self.network, directions, targets, exact, self.largest)

    @keeping(_KEPT)
    def split(self, directions: Directions, target: str) -> NetworkSplit:
        # BLAS rounds by shape, so the built-in targets always travel together, and a user's always alone.
        return NetworkSplit(self._projected(directions, TARGETS if target in TARGETS else (target,)), target)

    @keeping(_KEPT)
    def constants(self, target: str) -> dict[str, float]:
        directions, truth = self.network.directions, self.target(target)
        return {
            "epsilon1": directions.epsilon1,
            "top_eigenvalue": self._projected(directions, TARGETS).top_eigenvalue,
            "target_norm": math.sqrt(truth.v @ truth.v),
            "misspecification": truth.misspecification,
        }

    def null_error(self, target: str) -> Error:
        return error_of(self.split(self.network.directions, target), 0.0)

    def sample(self, n: int, replicate: int) -> Sample:
        W, targets, (x, noise) = self.network.W, self.target, self.network.sample(n, replicate)
        rng = partial(generator, "user estimator", self.seed, self.d, replicate)
        return Sample(W, x, features, noise, lambda label: targets(label).values(W, x), rng)

    def error(self, v: np.ndarray, target: str) -> Error:
        return Error(layer_integrals(self.network, self.target(target), v, self.exact), np.array([-1.0]))
