"""The stored values of the cells of one seed's features."""

from collections.abc import Mapping, Sequence
from typing import Any

from mdlsweep.cells import Cell, Evaluate
from mdlsweep.studies.features.model import Draws, FeaturesModel
from mdlsweep.studies.regression.fits import evaluator


def draws_of(cell: Cell, inputs: Mapping[str, Any]) -> Draws:
    d, m, law, count = cell["d"], cell["m"], cell["inputs"], cell["population"]
    return Draws(d, m, cell["activation"], cell["bias"], law, count, cell["seed"], inputs)


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    draws, largest = draws_of(cells[0], inputs), max(cell["n"] for cell in cells)
    return evaluator(lambda cell: FeaturesModel(draws, cell["directions"], largest), inputs)
