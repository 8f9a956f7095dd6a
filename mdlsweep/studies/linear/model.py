"""A design with its targets and training data, in the terms of `studies.risk.chain`."""

import math
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.models.estimate import Estimate, renyi_rate
from mdlsweep.models.linear.designs import Design, Gaussian, Tabulated, gaussian, tabulated
from mdlsweep.numerics.streams import BLOCK, generator, normals
from mdlsweep.studies.linear.names import TARGETS

_decomposed: dict[tuple[str, bool], Tabulated] = {}
_decomposing = threading.Lock()


def load_design(definition: Mapping[str, Any], inputs: Mapping[str, Any]) -> Design:
    """A cell's design. A worker decomposes each of a study's tables once, whatever the number of seeds."""
    if "eigenvalues" in definition:
        return gaussian(np.array(definition["eigenvalues"]))
    if "power_law" in definition:
        return gaussian(np.arange(1.0, definition["m"] + 1) ** -definition["power_law"])
    if "exponential" in definition:
        return gaussian(np.exp(-definition["exponential"] * np.arange(definition["m"])))
    source, standardize = key = definition["source"], definition["standardize"]
    with _decomposing:
        if key not in _decomposed:
            for other in [other for other in _decomposed if other[0] not in inputs]:
                del _decomposed[other]
            _decomposed[key] = tabulated(inputs[source], definition["has_response"], standardize)
        return _decomposed[key]


@dataclass(frozen=True)
class GaussianIntegrals:
    """Δ is normal, so both integrals have closed forms."""

    variances: np.ndarray  # of (φ, r), which are independent

    def mean_square(self, e: np.ndarray) -> Estimate:
        return Estimate(float(self.variances @ e**2))

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Estimate:
        return Estimate(alpha / 2 * math.log1p(2 * renyi_rate(alpha, sigma) * self.mean_square(e).value))


@dataclass(frozen=True)
class RowAverages:
    """A table's rows are the population, so both integrals are exact means over them."""

    features: np.ndarray
    remainder: np.ndarray

    def _squares(self, e: np.ndarray) -> np.ndarray:
        return (self.features @ e[:-1] + e[-1] * self.remainder) ** 2

    def mean_square(self, e: np.ndarray) -> Estimate:
        return Estimate(float(self._squares(e).mean()))

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Estimate:
        exponents = renyi_rate(alpha, sigma) * self._squares(e)
        # −log mean exp(−t), in a form that neither underflows for large t nor cancels for small t.
        least = exponents.min()
        return Estimate(alpha * float(least - np.log1p(np.expm1(least - exponents).mean())))


@dataclass(frozen=True)
class Model:
    """One seed's targets in a design, split into the D coded directions and a remainder."""

    design: Design
    D: int
    signal_rank: int
    seed: int

    @cached_property
    def mu(self) -> np.ndarray:
        if (rank := len(self.design.eigenvalues)) < self.D:
            raise Undefined(f"directions is above the design's rank, {rank}")
        return self.design.eigenvalues[: self.D]

    @cached_property
    def sphere(self) -> np.ndarray:
        """v* of the target `sphere`, which unlike the others has a part in J's null space."""
        g = generator("linear sphere", self.seed).standard_normal(self.design.m)
        return g / np.linalg.norm(g)

    @cached_property
    def _thetas(self) -> np.ndarray:
        """A row for each target, of its θ* along every eigenvector; 0 if there is no such target."""
        rank = len(self.design.eigenvalues)
        thetas = {name: np.zeros(rank) for name in TARGETS}
        g = generator("linear principal", self.seed).standard_normal(min(self.signal_rank, rank))
        thetas["principal"][: len(g)] = g / np.linalg.norm(g)
        thetas["sphere"] = self.design.coordinates(self.sphere)
        thetas["tail"][len(g) : len(g) + 1] = 1
        if isinstance(self.design, Tabulated):
            thetas["response"] = self.design.projection
        return np.array(list(thetas.values()))

    def theta(self, target: str) -> np.ndarray:
        """θ* along every eigenvector; for `response`, that of ṽ, the least-squares fit of least norm."""
        if target == "response" and math.isnan(self.design.misspecification):
            raise Undefined("the design has no response")
        if target == "tail" and self.signal_rank >= len(self.design.eigenvalues):
            raise Undefined("the design has no eigenvector after the first signal_rank")
        return self._thetas[TARGETS.index(target)]

    def signal(self, target: str, z: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """f* on the rows with these coordinates and residuals."""
        return z @ self.theta(target) + (target == "response") * residual

    def _split(self, D: int, dropped: np.ndarray, target: str) -> GaussianIntegrals | RowAverages:
        design = self.design
        if isinstance(design, Gaussian):
            return GaussianIntegrals(np.append(design.eigenvalues[:D], design.eigenvalues[D:] @ dropped**2))
        remainder = design.rows[:, D:] @ dropped + (target == "response") * design.residual
        return RowAverages(design.rows[:, :D], remainder)

    def integrals(self, target: str) -> GaussianIntegrals | RowAverages:
        """The integrals of (φ, r)."""
        return self._split(self.D, self.theta(target)[self.D :], target)

    def uncoded(self, v: np.ndarray, target: str) -> GaussianIntegrals | RowAverages:
        """The integrals of any parameter's error: there is no φ, and r is f* − f_v."""
        return self._split(0, self.theta(target) - self.design.coordinates(v), target)

    def sample(self, replicate: int, block: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A block of training rows: their coordinates z, the response's residual, and standard noise."""
        key = self.seed, replicate
        noise = normals("linear noise", key, block * BLOCK, (block + 1) * BLOCK, 1)
        return *self.design.draw(key, block), noise[:, 0]

    def columns(self, replicate: int, start: int, stop: int) -> np.ndarray:
        """Training rows of (φ, every target's r, ε). Whole blocks are formed, so `stop` changes no bit."""
        blocks = []
        for block in range(start // BLOCK, math.ceil(stop / BLOCK)):
            z, residual, noise = self.sample(replicate, block)
            remainders = z[:, self.D :] @ self._thetas[:, self.D :].T
            remainders[:, TARGETS.index("response")] += residual
            blocks.append(np.column_stack([z[:, : self.D], remainders, noise]))
        return np.concatenate(blocks)[start % BLOCK :][: stop - start]

    def data(self, target: str, replicate: int, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A whole sample: its n×m features X, f* on them, and standard noise."""
        blocks = (self.sample(replicate, block) for block in range(math.ceil(n / BLOCK)))
        z, residual, noise = (np.concatenate(parts)[:n] for parts in zip(*blocks, strict=True))
        return self.design.embed(z), self.signal(target, z, residual), noise
