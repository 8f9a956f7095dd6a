"""One cell of `bayes`. A single pass over the examples serves every n and target."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Values
from mdlsweep.estimators.barron.bayes import CloseMixture, Mixture, Posterior, predictive_kl
from mdlsweep.models.barron.samples import finite_network, target_values
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.fisher.matrix import fisher_matrix
from mdlsweep.models.relu.hidden_layer import features, predict, training_rows
from mdlsweep.models.relu.network import Network, target
from mdlsweep.numerics.streams import normals
from mdlsweep.studies.bayes import LARGE_NOISE
from mdlsweep.theory.resolvability import box_resolvability, gaussian_resolvability

#: Examples are taken in whole blocks, even past the last n, so that no value depends on the grid.
BLOCK = 64


@dataclass(frozen=True)
class Block:
    """Row k describes example `start + k` and the predictive just before it.

    `q` and `bias` are at the test points, in units of σ. The others are terms of sums over the examples:
    the mixture's code length; its excess over the true density's; and the mean of that over the noise.
    """

    start: int
    q: np.ndarray
    bias: Mapping[str, np.ndarray]
    length: Mapping[str, np.ndarray]
    excess: Mapping[str, np.ndarray]
    mean_excess: Mapping[str, np.ndarray]


def held_out_inputs(cell: Cell) -> np.ndarray:
    return normals("predictive test inputs", (cell["seed"],), 0, cell["test_points"], cell["d"])


def _walk(first: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """`first`, and where it is after each step."""
    places = np.vstack([first, steps])
    for k in range(len(steps)):  # several times faster than cumsum down the columns
        places[k + 1] += places[k]
    return places


def blocks(
    network: Network, x_test: np.ndarray, sigma: float, tau: float, names: set[str]
) -> Iterator[Block]:
    """The endless pass over replicate 0. The posterior is linear in y, so f* and σε are carried apart."""
    W, targets = network.W, target_values(network)
    posterior = Posterior(network.m, len(TARGETS) + 1, sigma, tau)
    squares = [
        np.square(features(W, x_test[i : i + BLOCK])).sum(axis=1) for i in range(0, len(x_test), BLOCK)
    ]
    q_now = np.concatenate(squares) * (tau / sigma) ** 2
    bias_now = dict(zip(TARGETS, -targets(x_test).T / sigma, strict=True))
    for start in count(0, BLOCK):
        x, noise = training_rows(network.d, network.seed, 0, start, start + BLOCK)
        update = posterior.update(features(W, x), np.column_stack([targets(x), sigma * noise]))
        gain = np.ascontiguousarray(predict(W, update.gain, x_test).T) / sigma
        q, log_spread = _walk(q_now, -(gain**2)), update.log_spread
        # Summed over the examples, this is tr(I − S/τ²): the part of the noise that the fit absorbs.
        absorbed = np.einsum("ij,ij->i", update.gain, update.gain) / tau**2
        bias, length, excess, mean_excess = {}, {}, {}, {}
        for name in names:
            signal = update.surprise[:, TARGETS.index(name)]
            surprise = signal + update.surprise[:, -1]
            walked = _walk(bias_now[name], surprise[:, None] * gain)
            bias[name], bias_now[name] = walked[:-1], walked[-1]
            length[name] = log_spread + (surprise**2 + math.log(2 * math.pi * sigma**2)) / 2
            excess[name] = log_spread + (surprise**2 - noise**2) / 2
            mean_excess[name] = log_spread + (signal**2 - absorbed) / 2
        q_now = q[-1]
        yield Block(start, q[:-1], bias, length, excess, mean_excess)


@dataclass(frozen=True)
class Totals:
    """Sums over the first predictives, for one target."""

    mixture: Mixture
    length: float = 0.0
    excess: float = 0.0
    mean_excess: float = 0.0
    kl: Any = 0.0  # at each test point

    def plus(self, block: Block, name: str, examples: int, predictives: int) -> "Totals":
        bias, q = block.bias[name][:predictives], block.q[:predictives]
        return Totals(
            self.mixture.plus(bias, q),
            self.length + block.length[name][:examples].sum(),
            self.excess + block.excess[name][:examples].sum(),
            self.mean_excess + block.mean_excess[name][:predictives].sum(),
            self.kl + predictive_kl(bias, q).sum(axis=0),
        )


def _values(before: Totals, block: Block, name: str, n: int) -> dict[str, float]:
    k = n - block.start
    totals, bias = before.plus(block, name, k, k + 1), block.bias[name][k]
    values = {
        "code_length": totals.length,
        "redundancy": totals.excess / n,
        "time_average_risk": totals.mean_excess / (n + 1),
    }
    for variable, pointwise in {
        "kl": predictive_kl(bias, block.q[k]),
        "kl_of_mean": bias**2 / 2,
        "time_average_kl": totals.kl / (n + 1),
        "averaged_kl": totals.mixture.kl(),
    }.items():
        values[variable] = pointwise.mean()
        values[f"{variable}_mc_error"] = pointwise.std(ddof=1) / math.sqrt(len(pointwise))
    return values


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    first = cells[0]
    network = finite_network(first["d"], first["m"], first["seed"])

    @cache
    def one_pass(sigma: float, tau: float) -> dict[tuple[int, str], dict[str, float]]:
        wanted = sorted((c["n"], c["target"]) for c in cells if (c["sigma"], c["tau"]) == (sigma, tau))
        mixture = CloseMixture() if sigma > LARGE_NOISE else Mixture()
        totals, found = {name: Totals(mixture) for _, name in wanted}, {}
        stream = blocks(network, held_out_inputs(first), sigma, tau, set(totals))
        block = next(stream)
        prior = {name: predictive_kl(block.bias[name][0], block.q[0]).mean() for name in totals}
        for n, name in wanted:
            while n >= block.start + BLOCK:
                totals = {each: total.plus(block, each, BLOCK, BLOCK) for each, total in totals.items()}
                block = next(stream)
            found[n, name] = _values(totals[name], block, name, n) | {"prior_kl": prior[name]}
        return found

    @cache
    def eigenpairs() -> tuple[np.ndarray, np.ndarray]:
        mu, vectors = np.linalg.eigh(fisher_matrix(network.W))
        return np.maximum(mu, 0), vectors  # J has no negative eigenvalue, but for rounding

    @cache
    def truth(name: str) -> tuple[np.ndarray | None, float]:
        f = target(name, network)
        return f.v @ eigenpairs()[1] if first["bounds"] else None, f.misspecification

    def evaluate(cell: Cell) -> Values:
        n, sigma, tau = cell["n"], cell["sigma"], cell["tau"]
        theta, misspecification = truth(cell["target"])
        values = one_pass(sigma, tau)[n, cell["target"]] | {"misspecification": misspecification}
        if theta is not None:
            problem = eigenpairs()[0], theta, n, sigma, tau
            values["gaussian_resolvability"] = gaussian_resolvability(*problem)
            values["box_resolvability"] = box_resolvability(*problem)
        return values

    return evaluate
