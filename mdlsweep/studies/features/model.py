"""Random features as a model for the regression core. As in a table, the population's rows are all of x."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.errors import SweepError
from mdlsweep.estimators.interface import Geometry, Sample
from mdlsweep.memo import keeping
from mdlsweep.models.directions import Directions, EigenvectorModel, Eigenvectors
from mdlsweep.models.features.activations import BUILT_IN, Activation
from mdlsweep.models.features.population import Population, Spectrum, draw_inputs
from mdlsweep.models.integrals import Error
from mdlsweep.models.linear.integrals import RowAverages
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.network import MISSPECIFICATION, Network, all_targets
from mdlsweep.numerics.running_gram import BLOCK
from mdlsweep.numerics.streams import generator, normals
from mdlsweep.studies.regression.model import UNKNOWN_GEOMETRY, ExactSplit, SampleGrams
from mdlsweep.studies.regression.targets import Targets

_KEPT = 64
#: Sums of squares of activations up to here cannot overflow.
_LARGEST = 1e50


def _users_activation(name: str, function: Activation, z: np.ndarray) -> np.ndarray:
    result = np.asarray(function(z))
    if result.shape != z.shape or result.dtype.kind not in "biuf":
        raise SweepError(
            f"{name} must return a real number for each entry of z, but for the shape {z.shape} "
            f"it returned {result.dtype} of shape {result.shape}"
        )
    result = result.astype(float, copy=False)
    if not -_LARGEST < result.min() <= result.max() < _LARGEST:
        raise SweepError(f"{name} returned values that are not finite, or are beyond ±{_LARGEST:g}")
    return result


@dataclass(frozen=True)
class Draws:
    """A seed's population, targets and training examples, which every number of directions shares."""

    d: int
    m: int
    activation: str
    bias: float
    #: The law of the inputs, and their number.
    law: str
    count: int
    seed: int
    functions: Mapping[str, Any] = field(repr=False)

    @cached_property
    def population(self) -> Population:
        name = f"activation_{self.activation}"
        activation = BUILT_IN.get(self.activation) or partial(_users_activation, name, self.functions[name])
        x = draw_inputs(self.law, self.d, self.count, self.seed)
        return Population(x, self.network.m, activation, self.bias, self.seed)

    @cached_property
    def network(self) -> Network:
        if self.m == math.inf:
            raise Undefined("features has no formula for an infinite width")
        return Network(self.d, self.m, self.seed)

    @cached_property
    def target(self) -> Targets:
        return Targets(self.network, self.functions)

    @cached_property
    def _built_in(self) -> tuple[np.ndarray, float]:
        """One pass serves every built-in target, and gives tr J."""
        return self.population.predict(np.array([each.v for each in all_targets(self.network).values()]))

    @property
    def trace(self) -> float:
        return self._built_in[1]

    @cached_property
    def top_eigenvalue(self) -> float:
        """μ₁, with the same rounding whatever the number of directions."""
        return float(self.population.spectrum(1).mu[0])

    @keeping(_KEPT)
    def linear_part(self, target: str) -> np.ndarray:
        """X v* on the population."""
        v = self.target(target).v
        return self._built_in[0][TARGETS.index(target)] if target in TARGETS else self.predict(v[None])[:, 0]

    @keeping(_KEPT)
    def signal(self, target: str) -> np.ndarray:
        """f* on the population."""
        extra = self.target(target).extra
        return self.linear_part(target) + (extra(self.population.x) if extra else 0.0)

    def predict(self, V: np.ndarray) -> np.ndarray:
        """X Vᵀ on the population."""
        return self.population.predict(V)[0].T

    @keeping(_KEPT)
    def _block(self, replicate: int, block: int) -> tuple[np.ndarray, np.ndarray]:
        key = self.seed, replicate
        noise = normals("population noise", key, block * BLOCK, (block + 1) * BLOCK, 1)[:, 0]
        return generator("population rows", *key, block).integers(self.count, size=BLOCK), noise

    def examples(self, replicate: int, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """These training examples' rows of the population, drawn with replacement, and their noise ε."""
        blocks = [self._block(replicate, block) for block in range(start // BLOCK, math.ceil(stop / BLOCK))]
        rows, noise = (
            np.concatenate(parts)[start % BLOCK :][: stop - start] for parts in zip(*blocks, strict=True)
        )
        return rows, noise


@dataclass(frozen=True)
class FeaturesModel:
    draws: Draws
    #: The number of coded directions.
    D: int
    #: The largest n that will be asked for.
    largest: int

    @cached_property
    def _spectrum(self) -> Spectrum:
        return self.draws.population.spectrum(self.D)

    @cached_property
    def network(self) -> EigenvectorModel:
        population, spectrum = self.draws.population, self._spectrum
        directions = Eigenvectors(spectrum.mu, lambda: population.correlate(spectrum.weights))
        return EigenvectorModel(population.m, directions, self.draws.d)

    @cached_property
    def _geometry(self) -> Geometry:
        spectrum, trace = self._spectrum, self.draws.trace
        # Where all of J is coded, the difference is rounding alone.
        return Geometry(trace, max(trace - spectrum.mu.sum(), 0.0), 1.0, spectrum.following)

    def constants(self, target: str) -> dict[str, Callable[[], float]]:
        draws = self.draws

        def misspecification() -> float:
            # What is orthogonal to every ReLU feature need not be so to these, so ṽ is unknown.
            outside = MISSPECIFICATION[target] if target in TARGETS else draws.target(target).extra
            return math.nan if outside else 0.0

        return {
            "epsilon1": lambda: self.network.epsilon1,
            "beta": lambda: self._geometry.beta,
            "trace": lambda: draws.trace,
            "top_eigenvalue": lambda: draws.top_eigenvalue,
            "target_norm": lambda: float(np.linalg.norm(draws.target(target).v)),
            "misspecification": misspecification,
        }

    def null_error(self, target: str) -> Error:
        return self._error(self.draws.signal(target))

    @keeping(4)
    def _features(self, directions: Directions) -> np.ndarray:
        return self.draws.predict(directions.K)

    @keeping(_KEPT)
    def split(self, directions: Directions, target: str) -> ExactSplit:
        draws = self.draws
        if directions is self.network.directions:
            phi, geometry = self._spectrum.features, self._geometry
            theta = self._spectrum.weights @ draws.linear_part(target)
        else:  # a user's code has chosen them
            phi, geometry = self._features(directions), UNKNOWN_GEOMETRY
            theta = directions.U @ draws.target(target).v
        remainder = draws.signal(target) - phi @ theta

        def rows(replicate: int, start: int, stop: int) -> np.ndarray:
            picked, noise = draws.examples(replicate, start, stop)
            return np.column_stack([phi[picked], remainder[picked], noise])

        return ExactSplit(theta, RowAverages(phi, remainder), SampleGrams(rows, self.largest), geometry)

    def sample(self, n: int, replicate: int) -> Sample:
        draws, (rows, noise) = self.draws, self.draws.examples(replicate, 0, n)
        return Sample(
            draws.network.W,
            draws.population.x[rows],
            lambda weights, x: draws.population.features(x),
            noise,
            lambda target: draws.signal(target)[rows],
            partial(generator, "user estimator", draws.seed, draws.d, replicate),
        )

    def error(self, v: np.ndarray, target: str) -> Error:
        return self._error(self.draws.signal(target) - self.draws.predict(v[None])[:, 0])

    def _error(self, difference: np.ndarray) -> Error:
        return Error(RowAverages(np.empty((len(difference), 0)), difference), np.ones(1))
