"""The ReLU network as a model for the regression core."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from mdlsweep.estimators.interface import Geometry, Sample
from mdlsweep.memo import keeping
from mdlsweep.models.directions import Directions
from mdlsweep.models.integrals import Error, Integral
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.fisher.regimes import STREAMED_INPUTS
from mdlsweep.models.relu.hidden_layer import features, training_rows
from mdlsweep.models.relu.integrals import Columns, NetworkIntegrals, layer_error
from mdlsweep.models.relu.network import MISSPECIFICATION, Network, Target, all_targets
from mdlsweep.models.relu.network import target as built_in_target
from mdlsweep.models.relu.wide import CarriedSpan, WideNetwork
from mdlsweep.numerics.running_gram import BLOCK
from mdlsweep.numerics.streams import generator
from mdlsweep.studies.regression.model import SampleGrams, error_of, least_mean_square
from mdlsweep.studies.regression.targets import Targets

_KEPT = 64


def _training_columns(columns: Columns, replicate: int, start: int, stop: int) -> np.ndarray:
    x, noise = training_rows(columns.network.d, columns.network.seed, replicate, start, stop)
    return np.column_stack((columns(x), noise))


class ProjectedTargets:
    """The columns φ = XKᵀ, and each of several targets' remainder, over the population and over samples."""

    def __init__(
        self,
        network: Network | CarriedSpan,
        directions: Directions,
        targets: Mapping[str, Target],
        summarised: bool,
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
        self.summary = self.columns.layers.summary() if summarised else None
        moments, errors = (self.summary.moments, self.summary.errors) if self.summary else (None, None)
        self.integrals = NetworkIntegrals(self.columns, moments, errors)
        block = STREAMED_INPUTS if isinstance(network, CarriedSpan) else BLOCK
        self.grams = SampleGrams(partial(_training_columns, self.columns), largest, block)

    @cached_property
    def geometry(self) -> Geometry:
        assert self.summary
        mu, rest, trace = self.directions.mu, self.directions.rest, self.network.trace
        upper, root = self.summary.moments + self.summary.margin, np.sqrt(mu)
        stretch = np.linalg.eigvalsh(upper[: len(mu), : len(mu)] / np.outer(root, root))[-1]
        if rest is None:
            return Geometry(trace, trace - mu.sum(), stretch, self.summary.rho)
        # Eigenvalues cannot sum to more than the trace, but for rounding. Their approximations can.
        return Geometry(trace, max(trace - mu.sum(), 0.0), stretch, rest)

    @cached_property
    def top_eigenvalue(self) -> float:
        """μ₁, as the largest Rayleigh quotient of J in the span of U."""
        assert self.summary
        root = np.linalg.cholesky(self.directions.G)
        return float(np.linalg.eigvalsh(root.T @ self.summary.moments[: len(root), : len(root)] @ root)[-1])


@dataclass(frozen=True)
class _Chosen:
    """The integrals of some of a set of columns."""

    integrals: NetworkIntegrals
    index: np.ndarray
    count: int

    def _spread(self, e: np.ndarray) -> np.ndarray:
        full = np.zeros(self.count)
        full[self.index] = e
        return full

    def mean_square(self, e: np.ndarray) -> Integral:
        return self.integrals.mean_square(self._spread(e))

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Integral:
        return self.integrals.risk(self._spread(e), alpha, sigma)


class NetworkSplit:
    """One of the targets of a `ProjectedTargets`. The geometry comes from one with the same directions."""

    def __init__(self, projected: ProjectedTargets, label: str, summarised: ProjectedTargets) -> None:
        self._summarised = summarised
        D, position = len(projected.directions), projected.labels.index(label)
        self._projected, self._index = projected, np.array([*range(D), D + position, -1])
        self.theta = projected.thetas[position]
        self.integrals = _Chosen(projected.integrals, self._index[:-1], len(projected.columns.V))

    @property
    def geometry(self) -> Geometry:
        return self._summarised.geometry

    @cached_property
    def dropped_square(self) -> float:
        """Without J it is estimated at θ*, the minimiser at infinite width."""
        if (moments := self._projected.integrals.moments) is None:
            return self.integrals.mean_square(error_of(self, self.theta).e).value
        index = self._index[:-1]
        return least_mean_square(moments[np.ix_(index, index)])

    def gram(self, n: int, replicate: int) -> np.ndarray:
        return self._projected.grams.at(n, replicate, self._index)

    def rows(self, replicate: int, start: int, stop: int) -> np.ndarray:
        columns, network = self._projected.columns, self._projected.network
        x, noise = training_rows(network.d, network.seed, replicate, start, stop)
        table = columns.with_extras(columns.layers.precise(x), x)
        return np.column_stack((table, noise))[:, self._index]


@dataclass(frozen=True)
class NetworkModel:
    d: int
    m: int
    seed: int
    #: Whether passes over J are allowed. If not, sums over the units stand in for them where they can.
    exact: bool
    inputs: Mapping[str, Any] = field(repr=False)
    #: The largest n that will be asked for.
    largest: int

    @cached_property
    def network(self) -> Network:
        return (Network if self.exact else WideNetwork)(self.d, self.m, self.seed)

    @cached_property
    def target(self) -> Targets:
        return Targets(self.network, self.inputs)

    @keeping(_KEPT)
    def _projected(self, directions: Directions, labels: tuple[str, ...]) -> ProjectedTargets:
        network = self.network
        if isinstance(network, WideNetwork) and labels == TARGETS:
            span, own = network.span, directions is network.directions
            if own or self.m == math.inf:
                return ProjectedTargets(
                    span, span.directions if own else directions, all_targets(span), True, self.largest
                )
        targets = (
            all_targets(network) if labels == TARGETS else {label: self.target(label) for label in labels}
        )
        exact = self.exact or directions.rest is not None  # eigenvectors have taken such passes already
        return ProjectedTargets(network, directions, targets, exact, self.largest)

    @keeping(_KEPT)
    def split(self, directions: Directions, target: str) -> NetworkSplit:
        # BLAS rounds by shape, so the built-in targets always travel together, and a user's always alone.
        projected = self._projected(directions, TARGETS if target in TARGETS else (target,))
        streamed = not projected.summary and directions is self.network.directions
        return NetworkSplit(
            projected, target, self._projected(directions, TARGETS) if streamed else projected
        )

    def _truth(self, target: str) -> Target:
        span = self._projected(self.network.directions, TARGETS).network
        return built_in_target(target, span) if target in TARGETS else self.target(target)

    def constants(self, target: str) -> dict[str, Callable[[], float]]:
        network, known = self.network, MISSPECIFICATION.get(target)
        return {
            "epsilon1": lambda: network.epsilon1,
            "top_eigenvalue": lambda: self._projected(network.directions, TARGETS).top_eigenvalue,
            "target_norm": lambda: float(np.linalg.norm(self._truth(target).v)),
            "misspecification": lambda: self._truth(target).misspecification if known is None else known,
        }

    def null_error(self, target: str) -> Error:
        return error_of(self.split(self.network.directions, target), 0.0)

    def sample(self, n: int, replicate: int) -> Sample:
        W, targets, (x, noise) = self.network.W, self.target, self.network.sample(n, replicate)
        rng = partial(generator, "user estimator", self.seed, self.d, replicate)
        return Sample(W, x, features, noise, lambda label: targets(label).values(W, x), rng)

    def error(self, v: np.ndarray, target: str) -> Error:
        return layer_error(self.network, self.target(target), v, self.exact)
