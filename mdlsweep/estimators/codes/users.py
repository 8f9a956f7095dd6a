"""A user's `code_<name>(network, n, alpha, sigma)` as an estimator."""

import hashlib
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.estimators.codes.code import Code
from mdlsweep.estimators.interface import TwoStage
from mdlsweep.models.directions import Directed, Directions

if TYPE_CHECKING:
    from mdlsweep.plugins import Function


def adapt(function: "Function") -> TwoStage:
    # Codes with equal directions get one object, and so share all the work on those directions.
    known: WeakValueDictionary[bytes, Directions] = WeakValueDictionary()

    def directions_of(code: Code, network: Directed) -> Directions:
        if isinstance(rows := code.directions, Directions):
            return rows
        if np.array_equal(rows, network.U):
            return network.directions
        key = hashlib.blake2b(rows.data).digest()
        return known.get(key) or known.setdefault(key, code.directions_in(network.U.shape[1]))

    def make(network: Directed, n: int, alpha: float, sigma: float) -> Code:
        try:
            code = function(network, n, alpha, sigma)
            if not isinstance(code, Code):
                raise ValueError(f"it must return a mdlsweep.Code, not {type(code).__name__}")
            return Code(directions_of(code, network), code.step, code.points, code.variance)
        except ValueError as error:
            raise SweepError(f"{function.name}: {error}") from error

    return TwoStage(make)
