"""The MDL estimator on a user's own network and data."""

import numbers
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from mdlsweep.cells import Undefined
from mdlsweep.estimators.catalogue import CATALOGUE, TWO_STAGE
from mdlsweep.estimators.codes.code import Code
from mdlsweep.estimators.interface import TwoStage, load
from mdlsweep.estimators.search.budget import DEFAULT_NODES
from mdlsweep.models.relu.hidden_layer import predict
from mdlsweep.models.relu.network import HiddenLayer
from mdlsweep.numerics.running_gram import RunningGram


@dataclass(frozen=True, eq=False)
class MDLFit:
    """A fitted output layer. Its arrays are read-only."""

    #: The hidden layer W (d×m).
    weights: np.ndarray = field(repr=False)
    #: The output layer (m).
    v: np.ndarray = field(repr=False)
    #: The grid point (D), with v = θK.
    theta: np.ndarray = field(repr=False)
    #: L(θ) in nats, without α.
    code_length: float
    #: No grid point has a description shorter by more than this many nats; 0 is proved optimal.
    optimality_gap: float
    #: ε₁ of the coded directions. Theorem 4 needs it below 1.
    epsilon1: float

    def predict(self, x: ArrayLike) -> np.ndarray:
        """relu(xW)·v for the rows of x (n×d)."""
        return predict(self.weights, self.v, _inputs(x, len(self.weights)))


def _array(name: str, raw: ArrayLike, shape: str) -> np.ndarray:
    try:
        array = np.asarray(raw)
        if array.dtype.kind not in "biufO":
            raise TypeError
        array = array.astype(float, copy=False)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be an array of real numbers with shape ({shape})") from None
    if array.ndim != len(shape.rstrip(",").split(",")):
        raise ValueError(f"{name} must have shape ({shape}), not {array.shape}")
    if not np.isfinite(array).all():
        where = ", ".join(map(str, np.argwhere(~np.isfinite(array))[0]))
        raise ValueError(f"{name} must be finite, but {name}[{where}] is not")
    return array


def _inputs(raw: ArrayLike, d: int) -> np.ndarray:
    x = _array("x", raw, "n, d")
    if x.shape[1] != d:
        raise ValueError(
            f"x has {x.shape[1]} columns, but weights has {d} rows; weights must be d×m and x n×d"
        )
    return x


def _check_number(name: str, value: float, above: float, below: float) -> None:
    if not (isinstance(value, numbers.Real) and above < value < below):
        raise ValueError(f"{name} must be a number above {above:g} and below {below:g}, not {value!r}")


def fit_mdl(
    weights: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    *,
    alpha: float,
    sigma: float,
    estimator: str = "mdl",
    code: Code | None = None,
    search_nodes: int = DEFAULT_NODES,
) -> MDLFit:
    """Fit the output layer v of y = relu(xW)·v + σε by a two-stage code (§III-B, §IV-C).

    `weights` is W (d×m), `x` is n×d and `y` has length n. `estimator` names a built-in code, whose grid is
    made for the paper's scales: entries of W like N(0, 1/m), x like N(0, I), and ‖v‖ ≤ 1. `code` is a `Code`
    of your own, in its place. Bad input raises `ValueError`.
    """
    if estimator not in TWO_STAGE:
        raise ValueError(f"estimator must be one of {', '.join(TWO_STAGE)}, not {estimator!r}")
    if code is not None and (estimator != "mdl" or not isinstance(code, Code)):
        raise ValueError("code must be a mdlsweep.Code, and takes the place of estimator")
    _check_number("alpha", alpha, 1, 1e6)
    _check_number("sigma", sigma, 1e-9, 1e9)
    _check_number("search_nodes", search_nodes, -1, 1e18)
    W = np.array(_array("weights", weights, "d, m"), order="C")
    inputs, response = _inputs(x, len(W)), _array("y", y, "n,")
    if len(W) < 2:
        raise ValueError(f"the input dimension d must be at least 2, not {len(W)}")
    if (n := len(inputs)) != len(response) or not n:
        raise ValueError(f"x and y must have one length of at least 1, not {n} and {len(response)}")
    if len(zero := np.flatnonzero(~W.any(axis=0))):
        raise ValueError(f"column {zero[0]} of weights is 0; drop that unit")

    try:
        if code is None:
            built_in = load(CATALOGUE[estimator].module, estimator)
            assert isinstance(built_in, TwoStage)
            code = built_in.code(HiddenLayer(W), n, alpha, sigma)
        directions = code.directions_in(W.shape[1])
    except Undefined as reason:
        raise ValueError(str(reason)) from None

    def rows(start: int, stop: int) -> np.ndarray:
        return np.column_stack((predict(W, directions.K, inputs[start:stop]), response[start:stop]))

    gram = RunningGram(rows, n).at(n)
    origin = np.zeros(len(directions))
    theta, gap = code.fit(gram[:-1, :-1], gram[:-1, -1], origin, alpha, sigma, int(search_nodes))
    v = theta @ directions.K
    for array in (W, v, theta):
        array.flags.writeable = False
    return MDLFit(W, v, theta, code.length(theta), gap, directions.epsilon1)
