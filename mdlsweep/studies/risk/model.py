"""All that the cells of one network share, for one set of directions and a fixed set of targets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlsweep.models.estimate import Estimate
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.directions import Directions
from mdlsweep.models.relu.integrals import Columns, Integrals
from mdlsweep.models.relu.network import training_rows
from mdlsweep.models.relu.targets import Network, Target
from mdlsweep.numerics.running_gram import RunningGram
from mdlsweep.studies.regression.fits import dropped_square, error_of, ingredients
from mdlsweep.theory.spectrum import limit_eigenvalue


@dataclass(frozen=True, eq=False)
class View:
    """One target of a frame: its θ*, and the integrals of the D + 1 columns (φ, r) that concern it."""

    theta: np.ndarray
    #: The columns (φ, r, ε) among the frame's.
    index: np.ndarray
    integrals: Integrals

    def _spread(self, e: np.ndarray) -> np.ndarray:
        full = np.zeros(len(self.integrals.moments))
        full[self.index[:-1]] = e
        return full

    def mean_square(self, e: np.ndarray) -> Estimate:
        return self.integrals.mean_square(self._spread(e))

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Estimate:
        return self.integrals.risk(self._spread(e), alpha, sigma)


class Frame:
    """The columns φ = XKᵀ and each target's remainder f* − θ*·φ, over the population and over samples."""

    def __init__(
        self,
        network: Network,
        directions: Directions,
        targets: Mapping[str, Target],
        exact: bool,
        largest: int,
    ) -> None:
        self.network, self.directions, self._largest = network, directions, largest
        V = np.array([target.v for target in targets.values()])
        thetas = V @ directions.U.T
        left = V - thetas @ directions.K
        # Of a target in the span of K, only rounding is left. An exact 0 costs nothing to carry.
        left[np.linalg.norm(left, axis=1) < 1e-13 * np.linalg.norm(V, axis=1)] = 0
        remainders = [
            Target(v, target.extra, target.misspecification)
            for v, target in zip(left, targets.values(), strict=True)
        ]
        carried = directions is network.directions and tuple(targets) == TARGETS
        self._columns = Columns(network, directions.K, remainders, carried)
        self._moments: np.ndarray | None
        self._moments, self._rho = self._columns.summary() if exact else (None, math.nan)
        integrals = Integrals(self._columns, self._moments)
        D, noise = len(directions.K), len(self._columns.V)
        self.views = {
            name: View(thetas[i], np.array([*range(D), D + i, noise]), integrals)
            for i, name in enumerate(targets)
        }
        self._samples: dict[int, RunningGram] = {}
        self._dropped: dict[str, float] = {}

    def gram(self, target: str, n: int, replicate: int) -> np.ndarray:
        """The Gram matrix of (φ, r, ε) over a sample."""
        if replicate not in self._samples:
            columns, network = self._columns, self.network

            def rows(start: int, stop: int) -> np.ndarray:
                x, noise = training_rows(network.d, network.seed, replicate, start, stop)
                return np.column_stack((columns(x), noise))

            self._samples[replicate] = RunningGram(rows, self._largest)
        index = self.views[target].index
        return self._samples[replicate].at(n).take(index, 0).take(index, 1)

    def dropped(self, target: str) -> float:
        """The least E Δ² of any θ. Without J it is estimated at θ*, the minimiser at infinite width."""
        if target not in self._dropped:
            view = self.views[target]
            if self._moments is None:
                self._dropped[target] = view.mean_square(error_of(view.theta, view.theta)).value
            else:
                index = view.index[:-1]
                self._dropped[target] = dropped_square(view.integrals.moments[np.ix_(index, index)])
        return self._dropped[target]

    @cached_property
    def ingredients(self) -> dict[str, float]:
        directions, D = self.directions, len(self.directions.mu)
        return ingredients(
            directions.mu,
            float(np.sum(self.network.W**2)) / 2,
            epsilon1=directions.epsilon1,
            moments=None if self._moments is None else self._moments[:D, :D],
            rho=self._rho if directions.rest is None else directions.rest,
        )

    @cached_property
    def top_eigenvalue(self) -> float:
        """μ₁, as the largest Rayleigh quotient of J in the span of U; without J, its limit times ‖v⁰‖²."""
        U, G = self.directions.U, self.directions.G
        if self._moments is None or G is None:
            return limit_eigenvalue(self.network.d, 0) * float(U[0] @ U[0])
        root = np.linalg.cholesky(G)
        return float(np.linalg.eigvalsh(root.T @ self._moments[: len(U), : len(U)] @ root)[-1])
