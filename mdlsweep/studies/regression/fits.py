"""A cell's estimate and stored values, for any model and estimator.

Each piece of shared work is a method that keeps its results by its arguments, and sees nothing else but the
model. So a coordinate that reaches the work is also in its key.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Undefined, Values
from mdlsweep.estimators.interface import (
    AllWeights,
    Data,
    Estimator,
    Geometry,
    Sample,
    TwoStage,
    Unquantised,
    load,
)
from mdlsweep.memo import keeping
from mdlsweep.models.directions import Directions
from mdlsweep.models.integrals import Error
from mdlsweep.studies.regression import small_noise
from mdlsweep.studies.regression.model import Model, Split, error_of, normal_equations

if TYPE_CHECKING:
    from mdlsweep.estimators.codes.code import Code

_SETTINGS_KEPT = 256


class ProjectedFit(NamedTuple):
    """An estimate on directions."""

    directions: Directions
    split: Split
    theta: np.ndarray
    #: The stored values of its code, if it has one.
    values: dict[str, float]


def _shortest_description(code: "Code", split: Split, cell: Cell) -> tuple[np.ndarray, float, float]:
    """The MDL estimate θ, its optimality gap, and (RSS(θ) − RSS(f*))/(2σ²)."""
    alpha, sigma, gram = cell["alpha"], cell["sigma"], split.gram(cell["n"], cell["replicate"])
    theta, gap = code.fit(*normal_equations(gram, sigma), split.theta, alpha, sigma, cell["search_nodes"])
    e = error_of(split, theta).e
    # RSS(θ) − RSS(f*) = Σ (σε − Δ)² − Σ (σε)².
    excess = (e @ gram[:-1, :-1] @ e - 2 * sigma * (e @ gram[:-1, -1])) / (2 * sigma**2)
    if small_noise.cancels(gram, e, abs(excess) + cell["n"] / 2 + alpha * code.length(theta), sigma):
        return small_noise.refit(code, split, cell)
    return theta, gap, excess


class Fits:
    """The cells of one model."""

    def __init__(self, model: Model, inputs: Mapping[str, Any]) -> None:
        self.model, self._sources = model, inputs["estimators"]

    def values(self, cell: Cell) -> Values:
        """A cell's stored values.

        An undefined cell keeps those that exist without what it lacks. They belong to variables that it
        shares with other cells, and so must not depend on whether the grid has those cells.
        """
        estimator, (constants, lack) = self._estimator(cell["estimator"]), self._constants(cell["target"])
        values: dict[str, Any] = dict(constants)
        try:
            if "target_norm" in values:
                values["null_risk"] = self._null_risk(cell["target"], cell["alpha"], cell["sigma"])
            if lack and isinstance(estimator, TwoStage) and "epsilon1" in values:
                with suppress(Undefined):  # `sphere` is a target that every model has
                    values |= self._of_code(estimator, "sphere", cell["n"], cell["alpha"], cell["sigma"])
            if not lack:
                return self._with_fit(values, estimator, cell)
        except Undefined as reason:
            lack = lack or str(reason)
        raise Undefined(lack, values)

    def _with_fit(self, values: dict[str, Any], estimator: Estimator, cell: Cell) -> Values:
        alpha, sigma = cell["alpha"], cell["sigma"]
        if isinstance(estimator, AllWeights):
            values |= self._all_weights(estimator, cell)[1].losses(alpha, sigma)
            return {**values, **self._description(estimator, cell["n"], cell["replicate"])}
        _, split, theta, of_code = self._projected(estimator, cell)
        values |= error_of(split, theta).losses(alpha, sigma) | of_code
        values["kl_dropped"] = split.dropped_square / (2 * sigma**2)
        if math.isnan(values["misspecification"]):  # a target that is only a function has no known θ*
            values |= {"resolvability": math.nan, "kl_dropped": math.nan}
        return values

    def estimate(self, cell: Cell) -> np.ndarray:
        """A cell's v̂."""
        estimator = self._estimator(cell["estimator"])
        if isinstance(estimator, AllWeights):
            return self._all_weights(estimator, cell)[0]
        fit = self._projected(estimator, cell)
        return fit.theta @ fit.directions.K

    @keeping(1)
    def sample(self, n: int, replicate: int) -> Sample:
        return self.model.sample(n, replicate)

    @keeping(_SETTINGS_KEPT)
    def _estimator(self, label: str) -> Estimator:
        return load(*self._sources[label])

    @keeping(_SETTINGS_KEPT)
    def _constants(self, target: str) -> tuple[dict[str, float], str]:
        """The model's constants that exist, and why the first of the others does not."""
        values, lack = {}, ""
        for name, compute in self.model.constants(target).items():
            try:
                values[name] = compute()
            except Undefined as reason:
                lack = lack or str(reason) or f"{name} is undefined"
        return values, lack

    @keeping(_SETTINGS_KEPT)
    def _null_risk(self, target: str, alpha: float, sigma: float) -> float:
        integrals, e = self.model.null_error(target)
        return integrals.risk(e, alpha, sigma).value

    # Estimators on directions

    def _projected(self, estimator: TwoStage | Unquantised, cell: Cell) -> ProjectedFit:
        if isinstance(estimator, TwoStage):
            return self._two_stage(estimator, cell)
        directions = self.model.network.directions
        split = self.model.split(directions, cell["target"])
        equations = normal_equations(split.gram(cell["n"], cell["replicate"]), cell["sigma"])
        return ProjectedFit(directions, split, estimator.solve(*equations, split.theta, directions.mu), {})

    def _two_stage(self, estimator: TwoStage, cell: Cell) -> ProjectedFit:
        n, alpha, sigma = cell["n"], cell["alpha"], cell["sigma"]
        code = self._code(estimator, n, alpha, sigma)
        directions = code.directions_in(self.model.network.m)
        split = self.model.split(directions, cell["target"])
        theta, gap, excess = _shortest_description(code, split, cell)
        length = code.length(theta)
        values = self._of_code(estimator, cell["target"], n, alpha, sigma) | {
            "redundancy": (excess + alpha * length) / n,
            "resolvability": self._resolvability(code, split, n, alpha, sigma),
            "code_length": length,
            "optimality_gap": gap,
        }
        return ProjectedFit(directions, split, theta, values)

    def _of_code(
        self, estimator: TwoStage, target: str, n: int, alpha: float, sigma: float
    ) -> dict[str, float]:
        """The stored values that the code alone decides. Every target gives the same."""
        code = self._code(estimator, n, alpha, sigma)
        directions = code.directions_in(self.model.network.m)
        values: dict[str, float] = {"even_axes": int(np.sum(code.points % 2 == 0))}
        values |= {"code_length": code.log_normaliser} if code.variance is None else {"gaussian_lengths": 1}
        if math.isnan(directions.mu[0]):
            values["users_directions"] = 1
        if estimator.bounds:
            values |= self._bounds(estimator, self.model.split(directions, target).geometry, n, alpha, sigma)
        return values

    @keeping(_SETTINGS_KEPT)
    def _code(self, estimator: TwoStage, n: int, alpha: float, sigma: float) -> "Code":
        return estimator.code(self.model.network, n, alpha, sigma)

    @keeping(_SETTINGS_KEPT)
    def _bounds(
        self, estimator: TwoStage, geometry: Geometry, n: int, alpha: float, sigma: float
    ) -> Mapping[str, float]:
        assert estimator.bounds
        return estimator.bounds(self._code(estimator, n, alpha, sigma), geometry, n, alpha, sigma)

    @keeping(_SETTINGS_KEPT)
    def _resolvability(self, code: "Code", split: Split, n: int, alpha: float, sigma: float) -> float:
        point = code.reference_point(split.theta)
        integrals, e = error_of(split, point)
        return integrals.mean_square(e).value / (2 * sigma**2) + alpha * code.length(point) / n

    # Estimators of all m weights

    def _all_weights(self, estimator: AllWeights, cell: Cell) -> tuple[np.ndarray, Error]:
        alpha = cell["alpha"] if estimator.uses_alpha else math.nan
        return self._fit(estimator, cell["n"], cell["replicate"], cell["target"], alpha, cell["sigma"])

    @keeping(1)
    def _fit(
        self, estimator: AllWeights, n: int, replicate: int, target: str, alpha: float, sigma: float
    ) -> tuple[np.ndarray, Error]:
        sample = self.sample(n, replicate)
        v = estimator.fit(Data(sample, sample.response(target, sigma), alpha, sigma))
        return v, self.model.error(v, target)

    @keeping(_SETTINGS_KEPT)
    def _description(self, estimator: AllWeights, n: int, replicate: int) -> Mapping[str, np.ndarray]:
        return estimator.describe(self.sample(n, replicate), self.model.network)


def evaluator(model_of: Callable[[Cell], Model], inputs: Mapping[str, Any]) -> Evaluate:
    """What a kind's `prepare` returns. Neighbouring cells share work if their models are equal."""
    fits: Fits | None = None

    def evaluate(cell: Cell) -> Values:
        nonlocal fits
        if (model := model_of(cell)) != (fits and fits.model):
            fits = Fits(model, inputs)
        assert fits
        return fits.values(cell)

    return evaluate
