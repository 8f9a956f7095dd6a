"""Users' own estimators, on a linear design."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdlsweep.cells import Cell
from mdlsweep.numerics.streams import generator
from mdlsweep.studies.regression.users import checked_vector, plugin_function


@dataclass(frozen=True, eq=False)
class Data:
    """What a user's estimator is given. Its arrays are its own to change."""

    features: np.ndarray
    y: np.ndarray
    alpha: float
    sigma: float
    rng: np.random.Generator


def user_estimate(cell: Cell, X: np.ndarray, y: np.ndarray, inputs: Mapping[str, Any]) -> np.ndarray:
    name = f"estimator_{cell['estimator']}"
    rng = generator("linear user estimator", cell["seed"], cell["replicate"])
    return checked_vector(
        plugin_function(name, inputs)(Data(X, y, cell["alpha"], cell["sigma"], rng)), X.shape[1], name
    )
