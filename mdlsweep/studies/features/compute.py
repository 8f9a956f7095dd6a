"""The stored values of the cells of one seed's features."""

from collections.abc import Mapping, Sequence
from typing import Any

from mdlsweep.cells import Cell, Evaluate
from mdlsweep.studies.features.model import FeaturesModel, Problem
from mdlsweep.studies.regression.fits import evaluator


def problem_of(cell: Cell, inputs: Mapping[str, Any]) -> Problem:
    d, m, law, count = cell["d"], cell["m"], cell["inputs"], cell["population"]
    return Problem(d, m, cell["activation"], cell["bias"], law, count, cell["seed"], inputs)


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    problem, largest = problem_of(cells[0], inputs), max(cell["n"] for cell in cells)
    return evaluator(lambda cell: FeaturesModel(problem, cell["directions"], largest), inputs)
