"""The stored values of the cells of one design, number of directions, seed and replicate."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Values
from mdlsweep.estimators.interface import TwoStage, Unquantised, load
from mdlsweep.numerics.running_gram import RunningGram
from mdlsweep.studies.linear.model import Model, load_design
from mdlsweep.studies.linear.names import ESTIMATORS, TARGETS
from mdlsweep.studies.linear.plugged import user_estimate
from mdlsweep.studies.regression.fits import chain, error_of, ingredients, losses, statistics


class Batch:
    """The work that cells of any n, α, σ, target and estimator share."""

    def __init__(self, cells: Sequence[Cell], inputs: Mapping[str, Any]) -> None:
        first, self._inputs = cells[0], inputs
        design = load_design(first["definition"], inputs)
        self.model = Model(design, first["directions"], first["definition"]["signal_rank"], first["seed"])
        rows = functools.partial(self.model.columns, first["replicate"])
        self._running = RunningGram(rows, max(cell["n"] for cell in cells))
        self._integrals = functools.cache(self.model.integrals)
        self._null = functools.cache(functools.partial(self.model.uncoded, np.zeros(design.m)))

    @functools.cached_property
    def _ingredients(self) -> dict[str, float]:
        mu, spectrum = self.model.mu, self.model.design.eigenvalues
        dropped, trace = spectrum[len(mu) :], spectrum.sum()
        # KJKᵀ is diag(μ), and summing the dropped eigenvalues keeps a small β_D accurate.
        exact = {"stretch": 1.0, "beta": dropped.sum() / trace}
        return ingredients(mu, trace, rho=float(np.linalg.norm(dropped))) | exact

    def _common(self, target: str, alpha: float, sigma: float) -> dict[str, float]:
        model, outside = self.model, target == "response"
        return {
            "trace": self._ingredients["trace"],
            "beta": self._ingredients["beta"],
            "epsilon1": 0.0,
            "top_eigenvalue": model.mu[0],
            "null_risk": self._null(target).risk(np.ones(1), alpha, sigma).value,
            "target_norm": float(np.linalg.norm(model.theta(target))) if outside else 1.0,
            "misspecification": model.design.misspecification if outside else 0.0,
        }

    def _projected(self, cell: Cell) -> tuple[np.ndarray, dict[str, float]]:
        target, n, alpha, sigma = cell["target"], cell["n"], cell["alpha"], cell["sigma"]
        mu, D, estimator = self.model.mu, self.model.D, load(cell["estimator"])
        theta_true, integrals = self.model.theta(target)[:D], self._integrals(target)
        columns = [*range(D), D + TARGETS.index(target), -1]
        gram = self._running.at(n)[np.ix_(columns, columns)]
        if isinstance(estimator, TwoStage):
            code, nodes = estimator.code(mu, 1.0, n, alpha, sigma), cell["search_nodes"]
            theta, values = chain(
                code, gram, theta_true, integrals, n=n, alpha=alpha, sigma=sigma, nodes=nodes
            )
            values |= self._ingredients
        else:
            assert isinstance(estimator, Unquantised)
            theta = _solve(estimator, *statistics(gram, sigma), theta_true, mu)
            values = losses(integrals, error_of(theta, theta_true), alpha, sigma)
        dropped = integrals.mean_square(error_of(theta_true, theta_true)).value
        return theta, values | {"kl_dropped": dropped / (2 * sigma**2)}

    def _users(self, cell: Cell) -> np.ndarray:
        X, signal, noise = self.model.data(cell["target"], cell["replicate"], cell["n"])
        return user_estimate(cell, X, signal + cell["sigma"] * noise, self._inputs)

    def estimate(self, cell: Cell) -> np.ndarray:
        """v̂."""
        if cell["estimator"] in ESTIMATORS:
            return self.model.design.embed(self._projected(cell)[0])
        return self._users(cell)

    def values(self, cell: Cell) -> Values:
        target, alpha, sigma = cell["target"], cell["alpha"], cell["sigma"]
        common = self._common(target, alpha, sigma)
        if cell["estimator"] in ESTIMATORS:
            return common | self._projected(cell)[1]
        return common | losses(self.model.uncoded(self._users(cell), target), np.ones(1), alpha, sigma)


def _solve(
    estimator: Unquantised, gram: np.ndarray, cross: np.ndarray, origin: np.ndarray, mu: np.ndarray
) -> np.ndarray:
    """The estimate in features of variance 1, lest a steep spectrum pass for a lack of rank.

    Only a unique solution is the same in every scale, so one of least norm is sought unscaled.
    """
    scale = np.sqrt(mu)
    whitened = gram / np.outer(scale, scale)
    if np.linalg.matrix_rank(whitened, hermitian=True) < len(mu):
        return estimator.solve(gram, cross, origin)
    return estimator.solve(whitened, cross / scale, origin * scale) / scale


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    return Batch(cells, inputs).values
