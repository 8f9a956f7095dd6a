"""A linear design as a model for the regression core, in the coordinates z of J's eigenvectors."""

import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from mdlsweep.cells import Undefined, setting_up
from mdlsweep.estimators.interface import Geometry, Sample
from mdlsweep.memo import keeping
from mdlsweep.models.directions import Directions, EigenvectorModel, Eigenvectors
from mdlsweep.models.integrals import Error
from mdlsweep.models.linear.designs import Design, Gaussian, Tabulated, tabulated
from mdlsweep.models.linear.integrals import GaussianIntegrals, RowAverages
from mdlsweep.models.linear.spectra import spectrum
from mdlsweep.numerics.streams import BLOCK, generator, normals
from mdlsweep.studies.linear import TARGETS
from mdlsweep.studies.regression.model import ExactSplit, SampleGrams, error_of

_KEPT = 64

_decomposed: dict[tuple[str, bool], Tabulated] = {}
_decomposing = threading.Lock()


def load_design(definition: Mapping[str, Any], inputs: Mapping[str, Any]) -> Design:
    """A cell's design. A worker decomposes each of a study's tables once, whatever the number of seeds."""
    if "source" not in definition:
        return Gaussian(*spectrum(definition))
    source, standardize = key = definition["source"], definition["standardize"]
    with _decomposing, setting_up():
        if key not in _decomposed:
            for other in [other for other in _decomposed if other[0] not in inputs]:
                del _decomposed[other]
            _decomposed[key] = tabulated(inputs[source], definition["has_response"], standardize)
        return _decomposed[key]


@dataclass(frozen=True, eq=False)
class Draws:
    """What a seed draws in a design: its targets, and its training examples."""

    design: Design
    signal_rank: int
    seed: int

    @cached_property
    def _sphere(self) -> np.ndarray:
        g = generator("linear sphere", self.seed).standard_normal(self.design.m)
        return g / np.linalg.norm(g)

    @cached_property
    def thetas(self) -> np.ndarray:
        """A row for each target, of its coordinates; 0 if there is no such target."""
        rank = len(self.design.eigenvalues)
        thetas = {name: np.zeros(rank) for name in TARGETS}
        g = generator("linear principal", self.seed).standard_normal(min(self.signal_rank, rank))
        thetas["principal"][: len(g)] = g / np.linalg.norm(g)
        thetas["sphere"] = self.design.coordinates(self._sphere)
        thetas["tail"][len(g) : len(g) + 1] = 1
        if isinstance(self.design, Tabulated):
            thetas["response"] = self.design.projection
        return np.array(list(thetas.values()))

    def theta(self, target: str) -> np.ndarray:
        """The coordinates of v*; for `response`, those of ṽ, the least-squares fit of least norm."""
        if target == "response" and math.isnan(self.design.misspecification):
            raise Undefined("the design has no response")
        if target == "tail" and self.signal_rank >= len(self.design.eigenvalues):
            raise Undefined("the design has no eigenvector after the first signal_rank")
        return self.thetas[TARGETS.index(target)]

    def parameter(self, target: str) -> np.ndarray:
        """v*. Only `sphere` has a part in J's null space."""
        return self._sphere if target == "sphere" else self.design.embed(self.theta(target))

    def signal(self, z: np.ndarray, residual: np.ndarray, target: str) -> np.ndarray:
        """f* on the rows with these coordinates and residuals."""
        return z @ self.theta(target) + (target == "response") * residual

    def examples(
        self, columns: Callable[..., np.ndarray], replicate: int, start: int, stop: int
    ) -> np.ndarray:
        """`columns(z, residual, noise)` at these examples. Blocks are whole, so `stop` changes no bit."""
        key, blocks = (self.seed, replicate), []
        for block in range(start // BLOCK, math.ceil(stop / BLOCK)):
            noise = normals("linear noise", key, block * BLOCK, (block + 1) * BLOCK, 1)[:, 0]
            blocks.append(columns(*self.design.draw(key, block), noise))
        return np.concatenate(blocks)[start % BLOCK :][: stop - start]

    def integrals(self, rows: np.ndarray, target: str) -> GaussianIntegrals | RowAverages:
        """Those of the functions with these coordinates. The last also has the target's residual."""
        design = self.design
        if isinstance(design, Gaussian):
            return GaussianIntegrals(rows * design.eigenvalues @ rows.T)
        remainder = design.rows @ rows[-1] + (target == "response") * design.residual
        return RowAverages(design.rows @ rows[:-1].T, remainder)


def _leading_columns(
    dropped: np.ndarray, z: np.ndarray, residual: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """(φ, every target's r, ε), given the targets' coordinates after the first D."""
    D = z.shape[1] - dropped.shape[1]
    remainders = z[:, D:] @ dropped.T
    remainders[:, TARGETS.index("response")] += residual
    return np.column_stack([z[:, :D], remainders, noise])


class LeadingSplit:
    """A target on J's D leading eigenvectors, whose features φ are the first D coordinates."""

    def __init__(self, draws: Draws, D: int, target: str, grams: SampleGrams, geometry: Geometry) -> None:
        design, (self.theta, dropped) = draws.design, np.split(draws.theta(target), [D])
        self.geometry, self._grams = geometry, grams
        self._index = np.array([*range(D), D + TARGETS.index(target), -1])
        self.integrals: GaussianIntegrals | RowAverages
        if isinstance(design, Gaussian):
            variances = np.append(design.eigenvalues[:D], design.eigenvalues[D:] @ dropped**2)
            self.integrals = GaussianIntegrals(np.diag(variances))
        else:
            remainder = design.rows[:, D:] @ dropped + (target == "response") * design.residual
            self.integrals = RowAverages(design.rows[:, :D], remainder)
        self.dropped_square = self.integrals.mean_square(error_of(self, self.theta).e).value

    def gram(self, n: int, replicate: int) -> np.ndarray:
        return self._grams.at(n, replicate, self._index)

    def rows(self, replicate: int, start: int, stop: int) -> np.ndarray:
        return self._grams.rows(replicate, start, stop)[:, self._index]


def _chosen_split(draws: Draws, directions: Directions, target: str, largest: int) -> ExactSplit:
    """A target on directions that a user's code has chosen."""
    theta, coded = directions.U @ draws.parameter(target), draws.design.coordinates(directions.K.T).T
    rows = np.vstack([coded, draws.theta(target) - theta @ coded])

    def columns(z: np.ndarray, residual: np.ndarray, noise: np.ndarray) -> np.ndarray:
        table = np.column_stack([z @ rows.T, noise])
        table[:, -2] += (target == "response") * residual
        return table

    grams = SampleGrams(partial(draws.examples, columns), largest)
    return ExactSplit(theta, draws.integrals(rows, target), grams)


@dataclass(frozen=True)
class LinearModel:
    definition: Mapping[str, Any]
    #: The number of coded directions.
    D: int
    seed: int
    inputs: Mapping[str, Any] = field(repr=False)
    #: The largest n that will be asked for.
    largest: int

    @cached_property
    def draws(self) -> Draws:
        return Draws(load_design(self.definition, self.inputs), self.definition["signal_rank"], self.seed)

    @cached_property
    def network(self) -> EigenvectorModel:
        design, D = self.draws.design, self.D
        if (rank := len(design.eigenvalues)) < D:
            raise Undefined(f"directions is above the design's rank, {rank}")
        return EigenvectorModel(
            design.m, Eigenvectors(design.eigenvalues[:D], lambda: design.embed(np.eye(D)))
        )

    @cached_property
    def _geometry(self) -> Geometry:
        mu = self.draws.design.eigenvalues
        dropped = mu[len(self.network.mu) :]
        # KJKᵀ is diag(μ), and summing the dropped eigenvalues keeps a small β_D accurate.
        return Geometry(mu.sum(), dropped.sum(), 1.0, float(np.linalg.norm(dropped)))

    @cached_property
    def _grams(self) -> SampleGrams:
        columns = partial(_leading_columns, self.draws.thetas[:, self.D :])
        return SampleGrams(partial(self.draws.examples, columns), self.largest)

    def constants(self, target: str) -> dict[str, Callable[[], float]]:
        draws, outside = self.draws, target == "response"

        def norm() -> float:
            theta = draws.theta(target)
            return float(np.linalg.norm(theta)) if outside else 1.0

        return {
            "epsilon1": lambda: self.network.epsilon1,
            "beta": lambda: self._geometry.beta,
            "trace": lambda: draws.design.eigenvalues.sum(),
            "top_eigenvalue": lambda: draws.design.eigenvalues.max(initial=0),
            "target_norm": norm,
            "misspecification": lambda: draws.design.misspecification if outside else 0.0,
        }

    @keeping(_KEPT)
    def null_error(self, target: str) -> Error:
        return self.error(np.zeros(self.draws.design.m), target)

    @keeping(_KEPT)
    def split(self, directions: Directions, target: str) -> LeadingSplit | ExactSplit:
        if directions is self.network.directions:
            return LeadingSplit(self.draws, self.D, target, self._grams, self._geometry)
        return _chosen_split(self.draws, directions, target, self.largest)

    def sample(self, n: int, replicate: int) -> Sample:
        draws = self.draws
        table = draws.examples(lambda *columns: np.column_stack(columns), replicate, 0, n)
        z, residual, noise = np.ascontiguousarray(table[:, :-2]), table[:, -2].copy(), table[:, -1].copy()
        rng = partial(generator, "linear user estimator", self.seed, replicate)
        signal = partial(draws.signal, z, residual)
        return Sample(None, draws.design.embed(z), lambda weights, x: x, noise, signal, rng)

    def error(self, v: np.ndarray, target: str) -> Error:
        difference = self.draws.theta(target) - self.draws.design.coordinates(v)
        return Error(self.draws.integrals(difference[None], target), np.ones(1))
