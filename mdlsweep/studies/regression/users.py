"""Users' own estimators and targets, run from the text of their files."""

import functools
import hashlib
import linecache
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from mdlsweep.models.relu.network import features
from mdlsweep.models.relu.targets import Network, Target
from mdlsweep.numerics.streams import generator


@dataclass(frozen=True, eq=False)
class Data:
    """What a user's estimator is given. Its arrays are its own to change."""

    weights: np.ndarray
    x: np.ndarray
    y: np.ndarray
    alpha: float
    sigma: float
    rng: np.random.Generator

    @functools.cached_property
    def features(self) -> np.ndarray:
        """X = relu(xW), n×m."""
        return features(self.weights, self.x)


@functools.lru_cache(maxsize=64)
def _module(text: str) -> ModuleType:
    module = ModuleType(f"mdlsweep_plugin_{hashlib.sha256(text.encode()).hexdigest()[:16]}")
    # Dataclasses look their module up, and tracebacks their lines.
    sys.modules[module.__name__] = module
    linecache.cache[module.__name__] = (len(text), None, text.splitlines(keepends=True), module.__name__)
    exec(compile(text, module.__name__, "exec"), module.__dict__)
    return module


def plugin_function(name: str, inputs: Mapping[str, Any]) -> Callable[..., Any]:
    return getattr(_module(inputs[name]), name)


def checked_vector(result: Any, length: int, what: str) -> np.ndarray:
    array = np.asarray(result)
    if array.shape != (length,) or array.dtype.kind not in "biuf":
        found = "None" if result is None else f"{array.dtype} of shape {array.shape}"
        raise ValueError(f"{what} must return real numbers of shape ({length},), not {found}")
    if not np.isfinite(array).all():
        raise ValueError(f"{what} returned values that are not finite")
    return array.astype(float)


def user_target(label: str, network: Network, inputs: Mapping[str, Any]) -> Target:
    name = f"target_{label}"
    result = plugin_function(name, inputs)(
        network.W.copy(), generator("user target", network.seed, network.d)
    )
    if not callable(result):
        return Target(checked_vector(result, network.m, name))
    return Target(
        np.zeros(network.m), lambda x: checked_vector(result(x.copy()), len(x), f"{name}'s function"), np.nan
    )


def user_estimate(
    cell: Mapping[str, Any], W: np.ndarray, x: np.ndarray, y: np.ndarray, inputs: Mapping[str, Any]
) -> np.ndarray:
    name = f"estimator_{cell['estimator']}"
    rng = generator("user estimator", cell["seed"], cell["d"], cell["replicate"])
    data = Data(W.copy(), x.copy(), y.copy(), cell["alpha"], cell["sigma"], rng)
    return checked_vector(plugin_function(name, inputs)(data), W.shape[1], name)
