"""The targets of a study on the network: the built-in ones, and users' own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mdlsweep.estimators.interface import checked_vector
from mdlsweep.memo import keeping
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.network import Network, Target, target
from mdlsweep.numerics.streams import generator


class Targets:
    """A network's targets by label, built in or a user's."""

    def __init__(self, network: Network, functions: Mapping[str, Any]) -> None:
        self._network, self._functions = network, functions

    @keeping(64)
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
