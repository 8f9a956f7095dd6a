"""Cells whose estimator fits the whole output layer: the baselines, and users' own."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Undefined, Values
from mdlsweep.estimators.interface import WholeLayer
from mdlsweep.estimators.baselines.features import Sample
from mdlsweep.models.relu.integrals import Integrals, layer_integrals
from mdlsweep.models.relu.network import training_rows
from mdlsweep.studies.regression.fits import losses
from mdlsweep.studies.regression.users import user_estimate
from mdlsweep.studies.risk.shared import Shared, built_in


class Draw:
    """One sample, with the work that its cells share."""

    def __init__(self, shared: Shared, n: int, replicate: int) -> None:
        network = shared.network
        x, self._noise = training_rows(network.d, network.seed, replicate, 0, n)
        self._shared, self.sample = shared, Sample(network.W, x)
        self._signal: tuple[str, np.ndarray] | None = None
        self._fitted: tuple[tuple[Any, ...], Integrals] | None = None
        self._described: dict[str, Mapping[str, np.ndarray]] = {}

    def response(self, target: str, sigma: float) -> np.ndarray:
        """y = f*(x) + σε."""
        if self._signal is None or self._signal[0] != target:
            self._signal = target, self._shared.target(target).values(self.sample.W, self.sample.x)
        return self._signal[1] + sigma * self._noise

    def estimate(self, cell: Cell) -> np.ndarray:
        """v̂."""
        y = self.response(cell["target"], cell["sigma"])
        if estimator := self._built_in(cell):
            return estimator.fit(self.sample, y, cell["sigma"])
        return user_estimate(cell, self.sample.W, self.sample.x, y, self._shared.inputs)

    def _built_in(self, cell: Cell) -> WholeLayer | None:
        estimator = None if is_users(cell, self._shared.inputs) else built_in(cell["estimator"])
        return estimator if isinstance(estimator, WholeLayer) else None

    def _groups(self) -> dict[int, np.ndarray]:
        """Directions by harmonic degree: those of Corollary 2, and `tail` as one of degree 4."""
        U, d = self._shared.network.directions.U, self._shared.network.d
        groups = {0: U[:1], 1: U[1 : d + 1], 2: U[d + 1 :]}
        with contextlib.suppress(Undefined):
            groups[4] = self._shared.target("tail").v[None]
        return groups

    def values(self, cell: Cell) -> Values:
        shared, estimator, name = self._shared, self._built_in(cell), cell["estimator"]
        common = shared.common(cell["target"], cell["alpha"], cell["sigma"])
        # A built-in baseline ignores α, so one fit serves neighbouring cells.
        key = cell["target"], cell["sigma"], name, None if estimator else cell["alpha"]
        if self._fitted is None or self._fitted[0] != key:
            truth = shared.target(cell["target"])
            self._fitted = key, layer_integrals(shared.network, truth, self.estimate(cell), shared.exact)
        if estimator and estimator.describe and name not in self._described:
            self._described[name] = estimator.describe(self.sample, self._groups())
        scores = losses(self._fitted[1], np.array([-1.0]), cell["alpha"], cell["sigma"])
        return {**common, **scores, **self._described.get(name, {})}


def is_users(cell: Cell, inputs: Mapping[str, Any]) -> bool:
    return f"estimator_{cell['estimator']}" in inputs


def fits_whole_layer(cell: Cell, inputs: Mapping[str, Any]) -> bool:
    return is_users(cell, inputs) or isinstance(built_in(cell["estimator"]), WholeLayer)
