"""One cell of `greedy`: a fit to the target itself, and one to noisy observations of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Values
from mdlsweep.estimators.barron.pursuit import METHODS
from mdlsweep.models.barron import uniform
from mdlsweep.models.barron.uniform import Combination, atom_target, atom_values, draw_atoms

#: Fits meet the test points this many at a time. A last block is padded, so that no shape depends on `terms`.
BLOCK = 16


@dataclass(frozen=True)
class Design:
    """The inputs, and the dictionary on them: `unit` is each atom's values over their Euclidean `norms`."""

    x: np.ndarray
    held_out: np.ndarray
    noise: np.ndarray
    atoms: np.ndarray
    norms: np.ndarray
    unit: np.ndarray


@dataclass(frozen=True)
class Path:
    """After 0, 1, … steps: the mean squared residual, the risk and its standard error. And the last fit."""

    error: np.ndarray
    risk: np.ndarray
    risk_error: np.ndarray
    fit: Combination


def design(cell: Cell) -> Design:
    d, n, seed = cell["d"], cell["n"], cell["seed"]
    x, atoms = uniform.training_inputs(d, n, seed), draw_atoms(d, cell["atoms"], seed)
    unit = atom_values(atoms, x)
    norms = np.sqrt(np.einsum("ij,ij->i", unit, unit))
    unit /= np.where(norms > 0, norms, 1)[:, None]
    noise = cell["noise"] * uniform.training_noise(d, n, seed)
    return Design(x, uniform.held_out_inputs(d, cell["test_points"], seed), noise, atoms, norms, unit)


def follow(data: Design, y: np.ndarray, f: Combination, method: str, terms: int) -> Path:
    """The path of a fit to y, which stays where it is once no atom improves it.

    The risk is that of the fit truncated to [−1, 1], where the target lies: the oracle inequalities are
    about bounded functions.
    """
    truth = f(data.held_out)

    def risks(predictions: np.ndarray) -> np.ndarray:
        square = (np.clip(predictions, -1, 1) - truth) ** 2
        return np.column_stack([square.mean(axis=1), square.std(axis=1, ddof=1) / math.sqrt(len(truth))])

    rss, measured = [y @ y], [*risks(np.zeros((1, len(truth))))]
    chosen, weights = np.zeros(0, int), np.zeros(0)
    chosen_values = np.empty((terms + BLOCK, len(truth)))
    steps = islice(METHODS[method](data.unit, y), terms)
    while block := list(islice(steps, BLOCK)):
        done = len(chosen)
        table = np.zeros((BLOCK, done + BLOCK))
        for row, step in zip(table, block, strict=False):
            chosen, weights = step.chosen, step.weights / data.norms[step.chosen]
            row[: len(chosen)] = weights
            rss.append(step.rss)
        new = data.atoms[np.resize(chosen[done:], BLOCK)]
        chosen_values[done : done + BLOCK] = atom_values(new, data.held_out)
        measured.extend(risks(table @ chosen_values[: done + BLOCK])[: len(block)])
    taken = np.minimum(np.arange(terms + 1), len(chosen))
    risk, risk_error = np.array(measured)[taken].T
    return Path(np.array(rss)[taken] / len(y), risk, risk_error, Combination(data.atoms[chosen], weights))


def comparison(data: Design, f: Combination, inside: bool) -> tuple[np.ndarray, np.ndarray]:
    """A function g in the dictionary's span, as atoms' numbers and weights on their `unit` rows.

    It is f itself if f is inside. Otherwise each of f's atoms is projected on the nearest in the dictionary.
    """
    if inside:
        chosen = np.arange(len(f.weights))
        return chosen, f.weights * data.norms[chosen]
    products = atom_values(f.atoms, data.x) @ data.unit.T
    return products.argmax(axis=1), f.weights * products.max(axis=1)


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    first = cells[0]
    data, n = design(first), first["n"]

    @lru_cache(maxsize=1)
    def approximation(name: str) -> tuple[Combination, np.ndarray, dict[str, float]]:
        f = atom_target(name, first["d"], first["seed"])
        values = f(data.x)
        chosen, weights = comparison(data, f, inside=name != "outside")
        g = weights @ data.unit[chosen]
        summary = {
            "target_square": values @ values / n,
            "comparison_product": values @ g / n,
            "comparison_square": g @ g / n,
            "variation": np.abs(weights).sum() / math.sqrt(n),
        }
        return f, values, summary

    @lru_cache(maxsize=1)
    def paths(name: str, method: str) -> tuple[Path, Path]:
        f, values, _ = approximation(name)
        terms = max(cell["terms"] for cell in cells if (cell["target"], cell["method"]) == (name, method))
        return follow(data, values, f, method, terms), follow(data, values + data.noise, f, method, terms)

    def evaluate(cell: Cell) -> Values:
        exact, noisy = paths(cell["target"], cell["method"])
        k = cell["terms"]
        sizes = np.arange(k + 1)
        # A two-stage code: log p nats name an atom, and ½ log n give its weight.
        nats = math.log(cell["atoms"] * math.sqrt(n))
        selected = int(np.argmin(n * noisy.error[sizes] / (2 * cell["noise"] ** 2) + nats * sizes))
        # The size at which the first oracle inequality asks most of its constant.
        binding = 1 + int(np.argmax((noisy.risk[selected] - exact.risk[sizes[1:]]) / sizes[1:]))
        return approximation(cell["target"])[2] | {
            "error": exact.error[k],
            "training_error": noisy.error[k],
            "test_risk": noisy.risk[k],
            "test_risk_mc_error": noisy.risk_error[k],
            "null_risk": noisy.risk[0],
            "test_error": exact.risk[k],
            "selected_terms": selected,
            "selected_risk": noisy.risk[selected],
            "binding_terms": binding,
            "binding_error": exact.risk[binding],
        }

    return evaluate
