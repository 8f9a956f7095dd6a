"""The built-in estimators. To add one, write its module and give it an entry here.

Planning imports this, so it stays light. No cell's key holds it, so a new entry recomputes nothing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from mdlsweep.estimators import costs
from mdlsweep.estimators.costs import Size
from mdlsweep.theory.spectrum import directions


@dataclass(frozen=True)
class Entry:
    """What planning knows of an estimator."""

    #: The module that defines it, under its label.
    module: str
    #: Its class in `interface`.
    sort: Literal["TwoStage", "Unquantised", "AllWeights"]
    #: The CPU time of one fit.
    seconds: Callable[[Size], float]
    #: The time of work on a sample that serves all its fits, and every estimator with this same function.
    sample_seconds: Callable[[Size], float] = lambda size: 0.0
    #: The peak memory of both, where it grows with n or m.
    bytes: Callable[[Size], float] = lambda size: 0.0
    #: How many eigenvectors of a network's J it codes, given d; None if it uses the model's own directions.
    eigenvectors: Callable[[int], int] | None = None

    @property
    def needs_network(self) -> bool:
        """Whether it is built on the ReLU network, and so is for `risk` alone."""
        return self.eigenvectors is not None or self.sort == "AllWeights"


_PAPER = "mdlsweep.estimators.codes.paper"

CATALOGUE = {
    "mdl": Entry(_PAPER, "TwoStage", costs.search),
    "mdl_exact": Entry(_PAPER, "TwoStage", costs.search, eigenvectors=directions),
    "mdl_odd": Entry(_PAPER, "TwoStage", partial(costs.search, odd=True)),
    "mdl_degree4": Entry(_PAPER, "TwoStage", costs.search, eigenvectors=lambda d: d + math.comb(d + 3, 4)),
    "mdl_gaussian": Entry("mdlsweep.estimators.codes.gaussian", "TwoStage", costs.gaussian_search),
    "least_squares": Entry("mdlsweep.estimators.baselines.least_squares", "Unquantised", costs.least_squares),
    "ridge": Entry(
        "mdlsweep.estimators.baselines.ridge",
        "AllWeights",
        costs.features,
        costs.spectrum,
        partial(costs.squares, 3),
    ),
    "min_norm": Entry(
        "mdlsweep.estimators.baselines.min_norm",
        "AllWeights",
        costs.refined_solution,
        costs.qr,
        partial(costs.squares, 5),
    ),
    "gradient_descent": Entry(
        "mdlsweep.estimators.baselines.gradient_descent",
        "AllWeights",
        costs.features,
        costs.spectrum,
        partial(costs.squares, 3),
    ),
}

#: What is assumed of a user's function, by the prefix of its name. The module makes an estimator of it.
USERS = {
    "code": Entry("mdlsweep.estimators.codes.users", "TwoStage", costs.search),
    "estimator": Entry("mdlsweep.estimators.interface", "AllWeights", costs.spectrum, bytes=costs.dense),
}

TWO_STAGE = tuple(name for name, entry in CATALOGUE.items() if entry.sort == "TwoStage")
