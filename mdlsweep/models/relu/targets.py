"""A seeded network, and the true functions f* that it is asked to learn."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.models.relu.directions import Directions, paper_directions
from mdlsweep.models.relu.network import predict, quartic, sphere_draws, weights
from mdlsweep.numerics.streams import normals

CUBIC_AMPLITUDE = 0.2


@dataclass(frozen=True)
class Network:
    """The network that every study sees for (d, m, seed)."""

    d: int
    m: int
    seed: int

    @cached_property
    def W(self) -> np.ndarray:
        return weights(self.d, self.m, self.seed)

    @cached_property
    def directions(self) -> Directions:
        """Corollary 2's directions. They are `Undefined` if m < D."""
        return paper_directions(self.W)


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


def principal(network: Network) -> Target:
    """gK, normalised, with g standard normal: all the signal lies in the D directions."""
    K = network.directions.K
    return Target(_unit(normals("principal", (network.seed, network.d), 0, len(K), 1)[:, 0] @ K))


def sphere(network: Network) -> Target:
    """Uniform on the unit sphere. Its signal fades as m grows."""
    return Target(_unit(sphere_draws(network.d, network.seed, 0, network.m)))


def tail(network: Network) -> Target:
    """v_j = Re((W₁ⱼ + iW₂ⱼ)⁴)/‖w_j‖³, projected off U and normalised: a harmonic of degree 4."""
    W, U, K = network.W, network.directions.U, network.directions.K
    if network.m == len(U):
        raise Undefined(f"m = D = {network.m} leaves no direction for the target 'tail'")
    v = quartic(W)
    return Target(_unit(v - (U @ v) @ K))


def _cubic(x: np.ndarray) -> np.ndarray:
    """0.2 h(x), where h is a harmonic of degree 3 with mean square 1, so orthogonal to every feature."""
    d = x.shape[1]
    harmonic = x[:, 0] * (x[:, 0] ** 2 - 3 * x[:, 1] ** 2) / np.einsum("ij,ij->i", x, x)
    return CUBIC_AMPLITUDE * math.sqrt((d + 2) * (d + 4) / 24) * harmonic


def misspecified(network: Network) -> Target:
    """Half of `principal`, plus a function that no output layer can express."""
    return Target(principal(network).v / 2, _cubic, CUBIC_AMPLITUDE**2)


def target(name: str, network: Network) -> Target:
    """A built-in target. It raises `Undefined` where the network is too narrow for it."""
    return {make.__name__: make for make in (principal, sphere, tail, misspecified)}[name](network)
