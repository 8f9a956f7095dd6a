"""A seeded network, and the true functions f* that it is asked to learn."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from mdlsweep.cells import Undefined
from mdlsweep.memo import keeping
from mdlsweep.models.directions import Directed, Directions, Eigenvectors
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.directions import basis, paper_directions
from mdlsweep.models.relu.fisher.eigenvalues import Eigenpairs, leading_eigenpairs
from mdlsweep.models.relu.fisher.matrix import fisher_matrix, fisher_times
from mdlsweep.models.relu.hidden_layer import features, predict, quartic, sphere_draws, training_rows, weights
from mdlsweep.models.relu.shared_sums import seeded_eigenpairs
from mdlsweep.numerics.streams import normals
from mdlsweep.theory.spectrum import directions

CUBIC_AMPLITUDE = 0.2
#: The mean square distance of each built-in target from the model, whatever the network.
MISSPECIFICATION = dict.fromkeys(TARGETS, 0.0) | {"misspecified": CUBIC_AMPLITUDE**2}


def _whole(name: str, value: float, least: int) -> int:
    """A whole number, which may be spelt as a float, as in m=1e4."""
    if not (isinstance(value, numbers.Real) and least <= value < math.inf and value % 1 == 0):
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def _rows(name: str, raw: ArrayLike, length: int) -> np.ndarray:
    array = np.asarray(raw, dtype=float)
    if array.ndim not in (1, 2) or array.shape[-1] != length:
        raise ValueError(f"{name} must be one or more rows of length {length}, not of shape {array.shape}")
    return array


class HiddenLayer(Directed):
    """What follows from a hidden layer W (d×m) alone. Each part is computed when first needed."""

    def __init__(self, W: np.ndarray) -> None:
        self.W = W
        self.d, self.m = W.shape

    @cached_property
    def directions(self) -> Directions:  # type: ignore[override]
        """Corollary 2's directions. They are `Undefined` if m < D."""
        return paper_directions(self.W)

    def features(self, x: ArrayLike) -> np.ndarray:
        """X = relu(xW), for the rows of x."""
        return features(self.W, _rows("x", x, self.d))

    def fisher(self) -> np.ndarray:
        """J = E[XᵀX] (m×m)."""
        return fisher_matrix(self.W)

    def fisher_times(self, V: ArrayLike) -> np.ndarray:
        """VJ, for one output layer or several as rows, without storing J."""
        rows = _rows("V", V, self.m)
        return fisher_times(self.W, np.atleast_2d(rows)).reshape(rows.shape)

    def eigenpairs(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The `count` largest eigenvalues of J in descending order, and their eigenvectors as rows."""
        pairs = self._eigenpairs(_whole("count", count, 1))
        return pairs.values.copy(), pairs.vectors.copy()

    @keeping(4)
    def eigenvectors(self, count: int) -> Directions:
        """J's `count` leading eigenvectors as directions. They are their own dual basis."""
        values, errors, vectors, rest = self._eigenpairs(count)
        if values[-1] <= errors[-1]:
            raise Undefined(f"eigenvalue {count} of J is 0 to within its error, so it has no spacing")
        return Eigenvectors(values, lambda: vectors, rest)

    @keeping(4)
    def _eigenpairs(self, count: int) -> Eigenpairs:
        if self.m < count:
            raise Undefined(f"m = {self.m} is less than the {count} directions that are wanted of J")
        return self._solve(count)

    def _solve(self, count: int) -> Eigenpairs:
        return leading_eigenpairs(self.W, count)


class Network(HiddenLayer):
    """The network that every study sees for (d, m, seed), with its targets and training samples."""

    def __init__(self, d: int, m: int, seed: int) -> None:
        self.d, self.m, self.seed = _whole("d", d, 2), _whole("m", m, 1), _whole("seed", seed, 0)

    def __repr__(self) -> str:
        return f"Network(d={self.d}, m={self.m}, seed={self.seed})"

    @cached_property
    def W(self) -> np.ndarray:  # type: ignore[override]
        """The hidden layer (d×m), with entries N(0, 1/m)."""
        W = weights(self.d, self.m, self.seed)
        W.flags.writeable = False
        return W

    def sample(self, n: int, replicate: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Training inputs x (n×d) and standard normal noise ε, for y = f*(x) + σε."""
        return training_rows(self.d, self.seed, _whole("replicate", replicate, 0), 0, _whole("n", n, 1))

    def target(self, name: str) -> np.ndarray:
        """The output layer v* of a built-in target. For `misspecified` it is the nearest one."""
        return target(name, self).v

    @property
    def target_rows(self) -> np.ndarray:
        """The two rows from which the targets `sphere` and `tail` are made."""
        return np.array([sphere_draws(self.d, self.seed, 0, self.m), quartic(self.W)])

    @property
    def trace(self) -> float:
        """tr J."""
        return float(np.sum(self.W**2)) / 2

    def _solve(self, count: int) -> Eigenpairs:
        if count == directions(self.d):  # `spectrum` and narrower networks share this work
            return seeded_eigenpairs(self.W, basis(self.W), self.seed)
        return super()._solve(count)


class Seeded(Protocol):
    """What the built-in targets need of a network. Its output layers may be in any orthonormal basis."""

    d: int
    m: int
    seed: int

    @property
    def directions(self) -> Directions: ...

    @property
    def target_rows(self) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Target:
    """f*(x) = relu(xW)·v + extra(x)."""

    v: np.ndarray
    extra: Callable[[np.ndarray], np.ndarray] | None = None
    #: E extra², if `extra` is homogeneous of degree 1 and orthogonal to every feature, so that v is
    #: Theorem 5's ṽ. NaN if nothing is known about `extra`.
    misspecification: float = 0.0

    def values(self, W: np.ndarray, x: np.ndarray) -> np.ndarray:
        """f* at the rows of x, in float64."""
        return predict(W, self.v, x) + (self.extra(x) if self.extra else 0.0)


def _unit(v: np.ndarray) -> np.ndarray:
    return v / np.linalg.norm(v)


def principal(network: Seeded) -> Target:
    """gK, normalised, with g standard normal: all the signal lies in the D directions."""
    K = network.directions.K
    return Target(_unit(normals("principal", (network.seed, network.d), 0, len(K), 1)[:, 0] @ K))


def sphere(network: Seeded) -> Target:
    """Uniform on the unit sphere. Its signal fades as m grows."""
    return Target(_unit(network.target_rows[0]))


def tail(network: Seeded) -> Target:
    """v_j = Re((W₁ⱼ + iW₂ⱼ)⁴)/‖w_j‖³, projected off U and normalised: a harmonic of degree 4."""
    U, K = network.directions.U, network.directions.K
    if network.m == len(U):
        raise Undefined(f"m = D = {network.m} leaves no direction for the target 'tail'")
    v = network.target_rows[1]
    return Target(_unit(v - (U @ v) @ K))


def _cubic(x: np.ndarray) -> np.ndarray:
    """0.2 h(x), where h is a harmonic of degree 3 with mean square 1, so orthogonal to every feature."""
    d = x.shape[1]
    harmonic = x[:, 0] * (x[:, 0] ** 2 - 3 * x[:, 1] ** 2) / np.einsum("ij,ij->i", x, x)
    return CUBIC_AMPLITUDE * math.sqrt((d + 2) * (d + 4) / 24) * harmonic


def misspecified(network: Seeded) -> Target:
    """Half of `principal`, plus a function that no output layer can express."""
    return Target(principal(network).v / 2, _cubic, MISSPECIFICATION["misspecified"])


def target(name: str, network: Seeded) -> Target:
    """A built-in target. It raises `Undefined` where the network is too narrow for it."""
    if name not in TARGETS:
        raise ValueError(f"the target must be one of {', '.join(TARGETS)}, not {name!r}")
    return {make.__name__: make for make in (principal, sphere, tail, misspecified)}[name](network)


def all_targets(network: Seeded) -> dict[str, Target]:
    """Every built-in target, with 0 for one that is undefined.

    BLAS rounds by shape, so they are always computed together, whichever the grid asks for.
    """

    def existing(name: str) -> Target:
        try:
            return target(name, network)
        except Undefined:
            return Target(np.zeros(network.target_rows.shape[1]))

    return {name: existing(name) for name in TARGETS}
