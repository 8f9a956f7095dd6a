"""What the cells of one network share: targets and frames, each made when first needed."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.estimators.interface import TwoStage, load
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.directions import Directions
from mdlsweep.models.relu.targets import Network, Target, target
from mdlsweep.studies.regression.fits import error_of
from mdlsweep.studies.risk.model import Frame
from mdlsweep.studies.regression.users import user_target

built_in = cache(load)


class Shared:
    def __init__(self, network: Network, exact: bool, largest: int, inputs: Mapping[str, Any]) -> None:
        """`exact` allows passes over J, and `largest` is the largest n."""
        self.network, self.exact, self.inputs, self._largest = network, exact, inputs, largest
        self._targets: dict[str, Target] = {}
        self._directions: dict[Any, Directions | Undefined] = {}
        self._frames: dict[tuple[Any, tuple[str, ...]], Frame] = {}
        self._common: dict[tuple[str, float, float], dict[str, float]] = {}

    def target(self, name: str) -> Target:
        if name not in self._targets:
            network = self.network
            self._targets[name] = (
                target(name, network) if name in TARGETS else user_target(name, network, self.inputs)
            )
        return self._targets[name]

    def _carried(self, name: str) -> Target:
        """A target as a frame carries it: an undefined one keeps its column, as 0."""
        try:
            return self.target(name)
        except Undefined:
            return Target(np.zeros(self.network.m))

    def _directions_of(self, rule: Any) -> Directions:
        if rule not in self._directions:
            network = self.network
            try:
                self._directions[rule] = rule(network.W, network.seed) if rule else network.directions
            except Undefined as reason:
                self._directions[rule] = reason
        if isinstance(found := self._directions[rule], Undefined):
            raise Undefined(*found.args)
        return found

    def frame(self, target: str, estimator: object = None) -> Frame:
        """The frame of an estimator's directions, by default Corollary 2's, that holds a target.

        BLAS rounds by shape, so the built-in targets always travel together, and a user's always alone.
        """
        rule = estimator.directions if isinstance(estimator, TwoStage) else None
        names = TARGETS if target in TARGETS else (target,)
        if (rule, names) not in self._frames:
            directions = self._directions_of(rule)
            targets = {name: self._carried(name) for name in names}
            exact = self.exact or rule is not None
            self._frames[rule, names] = Frame(self.network, directions, targets, exact, self._largest)
        return self._frames[rule, names]

    def common(self, name: str, alpha: float, sigma: float) -> dict[str, float]:
        """The values that no estimator, n or replicate changes. All come from Corollary 2's frame."""
        if (name, alpha, sigma) not in self._common:
            epsilon1, truth = self.network.directions.epsilon1, self.target(name)
            view = self.frame(name).views[name]
            self._common[name, alpha, sigma] = {
                "epsilon1": epsilon1,
                "top_eigenvalue": self.frame(TARGETS[0]).top_eigenvalue,
                "null_risk": view.risk(error_of(0 * view.theta, view.theta), alpha, sigma).value,
                "target_norm": math.sqrt(truth.v @ truth.v),
                "misspecification": truth.misspecification,
            }
        return self._common[name, alpha, sigma]
