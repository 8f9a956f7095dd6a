"""The three sorts of estimator. Each built-in one is a module of this package that defines `ESTIMATOR`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

    from mdlsweep.estimators.codes.code import Code
    from mdlsweep.estimators.baselines.features import Sample
    from mdlsweep.models.relu.directions import Directions


@dataclass(frozen=True)
class TwoStage:
    """The MDL estimator of a two-stage code."""

    #: The code, given (μ, radius, n, alpha, sigma).
    code: Callable[[np.ndarray, float, int, float, float], Code]
    #: The directions that it codes, given W and its seed if it has one; by default those of Corollary 2.
    directions: Callable[[np.ndarray, int | None], Directions] | None = None


@dataclass(frozen=True)
class Unquantised:
    """An estimator on Corollary 2's directions that has no code."""

    #: θ, given ΦᵀΦ, Φᵀ(y − Φ·origin) and the origin.
    solve: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class WholeLayer:
    """An estimator of all m weights."""

    #: v, given the inputs, y and sigma.
    fit: Callable[[Sample, np.ndarray, float], np.ndarray]
    #: Further stored values that depend on the inputs alone, given the directions of each harmonic degree.
    describe: Callable[[Sample, Mapping[int, np.ndarray]], dict[str, np.ndarray]] | None = None


def load(name: str) -> TwoStage | Unquantised | WholeLayer:
    """A built-in estimator. Loading by name keeps it out of the keys of other estimators' cells."""
    return import_module(f"mdlsweep.estimators.{name}").ESTIMATOR
