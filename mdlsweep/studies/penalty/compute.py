"""One cell of `penalty`: the penalised estimate, an over-fit one, and the extremes over all estimates."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Undefined, Values
from mdlsweep.estimators.barron.penalties import L1, Bic, Fisher, Fit, Penalty, Ridge
from mdlsweep.models.barron.samples import (
    CompressedSample,
    compressed_samples,
    finite_network,
    target_squares,
)
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.integrals import layer_error
from mdlsweep.models.relu.network import Network, target
from mdlsweep.studies.penalty import NESTED, WITHOUT_TAU

PENALTIES: Mapping[str, Callable[[CompressedSample, Cell], Penalty]] = {
    "l1": lambda sample, cell: L1(sample, cell["sigma"]),
    "ridge": lambda sample, cell: Ridge(sample, cell["sigma"], cell["tau"], 2),
    "ridge_code": lambda sample, cell: Ridge(sample, cell["sigma"], cell["tau"], 1),
    "bic": lambda sample, cell: Bic(sample, cell["sigma"], cell["radius"]),
    "fisher": lambda sample, cell: Fisher(sample, cell["sigma"], cell["tau"]),
}


def directions(network: Network, cell: Cell) -> np.ndarray | None:
    return network.directions.U if cell["penalty"] in NESTED else None


def output_layer(network: Network, cell: Cell, fit: Fit) -> np.ndarray:
    rows = directions(network, cell)
    return fit.v if rows is None else fit.v @ rows


def signal(sample: CompressedSample, cell: Cell) -> np.ndarray:
    return sample.targets[TARGETS.index(cell["target"])]


def estimates(sample: CompressedSample, penalty: Penalty, cell: Cell) -> tuple[Fit, Fit]:
    """The minimiser of the penalised likelihood, and the over-fit estimate."""
    y = signal(sample, cell) + cell["sigma"] * sample.noise
    return penalty.fit(y, cell["sigma"] ** 2), penalty.overfit(y)


def on_sample(sample: CompressedSample, penalty: Penalty, cell: Cell) -> tuple[Fit, dict[str, float]]:
    f, noise, n, sigma = signal(sample, cell), sample.noise, sample.n, cell["sigma"]

    def measure(fit: Fit, suffix: str = "") -> dict[str, float]:
        error = (sample.X @ fit.v - f) / sigma
        return {
            f"loss{suffix}": error @ error / (4 * n),
            f"likelihood_ratio{suffix}": error @ (error / 2 - noise),
            f"penalty_value{suffix}": fit.penalty,
        }

    best, overfit = estimates(sample, penalty, cell)
    # 2n·loss + pen is the criterion of data without noise. And LR + pen − n·loss is, but for a constant,
    # ‖f* + 2σε − Xv‖²/(4σ²) + pen: the criterion of data with twice the noise, at twice the variance.
    resolving, worst = penalty.fit(f, sigma**2), penalty.fit(f + 2 * sigma * noise, 2 * sigma**2)
    at_worst = measure(worst)
    return best, {
        **measure(best),
        **measure(overfit, "_overfit"),
        "rss": np.sum((f + sigma * noise - sample.X @ best.v) ** 2),
        "size": np.count_nonzero(best.v),
        "resolvability": 2 * measure(resolving)["loss"] + resolving.penalty / n,
        "least_discrepancy": at_worst["likelihood_ratio"] + worst.penalty - n * at_worst["loss"],
        "duality_gap": max(best.gap, resolving.gap, worst.gap),
    }


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    network = finite_network(cells[0]["d"], cells[0]["m"], cells[0]["seed"])
    truth = cache(lambda name: target(name, network))
    squares = target_squares(network)

    @cache
    def samples(nested: bool) -> Callable[[int], CompressedSample]:
        return lru_cache(maxsize=1)(compressed_samples(network, network.directions.U if nested else None))

    def measure(cell: Cell) -> Values:
        name, n, sigma, values = cell["target"], cell["n"], cell["sigma"], {}
        # The null loss exists without the penalty, and the Kraft integrals without the target.
        with suppress(Undefined):
            truth(name)
            values["null_loss"] = squares(n)[TARGETS.index(name)] / (4 * n * sigma**2)
        try:
            sample = samples(cell["penalty"] in NESTED)(n)
            penalty = PENALTIES[cell["penalty"]](sample, cell)
            values |= {"log_kraft": penalty.log_kraft, "log_kraft_bound": penalty.log_kraft_bound}
            f = truth(name)
        except Undefined as reason:
            raise Undefined(str(reason), values) from None
        best, measured = on_sample(sample, penalty, cell)
        error = layer_error(network, f, output_layer(network, cell, best), cell["exact"])
        # The talk's Bhattacharyya divergence is the Rényi risk at α = 2.
        return values | measured | error.losses(2, sigma)

    found: dict[tuple[Any, ...], Values] = {}

    def evaluate(cell: Cell) -> Values:
        tau = None if cell["penalty"] in WITHOUT_TAU else cell["tau"]
        key = cell["n"], cell["sigma"], tau, cell["target"], cell["penalty"]
        if key not in found:
            found[key] = measure(cell)
        return found[key]

    return evaluate
