"""The network's training data with all m features, for the estimators that are not confined to a code."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import lapack

from mdlsweep.cells import Undefined
from mdlsweep.models.relu.hidden_layer import features, predict, training_rows
from mdlsweep.models.relu.network import Network, all_targets, target
from mdlsweep.numerics.running_gram import RunningGram


def finite_network(d: int, m: int, seed: int) -> Network:
    if m == math.inf:
        raise Undefined("this kind fits all m weights, so it needs a finite width")
    return Network(d, m, seed)


def target_values(network: Network) -> Callable[[np.ndarray], np.ndarray]:
    """The function that gives `all_targets` at the rows of x, as columns."""
    targets = all_targets(network).values()
    V = np.array([each.v for each in targets])

    def values(x: np.ndarray) -> np.ndarray:
        extras = [each.extra(x) if each.extra else np.zeros(len(x)) for each in targets]
        return predict(network.W, V, x) + np.column_stack(extras)

    return values


def network_data(network: Network, name: str, n: int, sigma: float) -> dict[str, tuple[Any, np.ndarray]]:
    """The network, its target and the data of `risk` at replicate 0, each with its dimensions."""
    truth = target(name, network)
    x, noise = training_rows(network.d, network.seed, 0, 0, n)
    f = truth.values(network.W, x)
    return {
        "weights": (("input", "unit"), network.W),
        "x": (("example", "input"), x.copy()),
        "y": ("example", f + sigma * noise),
        "f_true": ("example", f),
        "v_true": ("unit", truth.v),
    }


@dataclass(frozen=True, eq=False)
class CompressedSample:
    """n examples' features, targets and standard noise, in at most as many rows as there are columns.

    The rows are not the examples, but any two columns have the inner product that they have over those.
    """

    n: int
    X: np.ndarray
    targets: np.ndarray
    noise: np.ndarray

    @cached_property
    def svd(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        left, singular, right = np.linalg.svd(self.X, full_matrices=False)
        return left, singular, right


def _factor(gram: np.ndarray) -> np.ndarray:
    """A with AᵀA = `gram`, by pivoted Cholesky, which allows dependent columns."""
    norms = np.sqrt(np.diag(gram))
    scale = np.where(norms > 0, norms, 1)
    upper, pivots, rank, _ = lapack.dpstrf(gram / np.outer(scale, scale))
    return np.triu(upper[:rank])[:, np.argsort(pivots)] * norms


def target_squares(network: Network) -> Callable[[int], np.ndarray]:
    """Σ f*² of each of `TARGETS` over the first n examples, apart from any features and their rounding."""
    targets = target_values(network)
    running = RunningGram(lambda *span: targets(training_rows(network.d, network.seed, 0, *span)[0]))
    return lambda n: running.at(n).diagonal()


def compressed_samples(network: Network, directions: np.ndarray | None) -> Callable[[int], CompressedSample]:
    """The sample of each size, of replicate 0, in one pass if the size never falls.

    Its features are X, or X·directionsᵀ. Memory does not grow with n once n exceeds their number.
    """
    W, targets = network.W, target_values(network)
    p = network.m if directions is None else len(directions)

    def rows(start: int, stop: int) -> np.ndarray:
        x, noise = training_rows(network.d, network.seed, 0, start, stop)
        X = features(W, x) if directions is None else predict(W, directions, x)
        return np.column_stack([X, targets(x), noise])

    running = RunningGram(rows)  # whole blocks, so that no row's rounding depends on the grid's largest n

    def sample(n: int) -> CompressedSample:
        A = rows(0, n) if n <= p else _factor(running.at(n))
        return CompressedSample(n, np.asfortranarray(A[:, :p]), A[:, p:-1].T.copy(), A[:, -1].copy())

    return sample
