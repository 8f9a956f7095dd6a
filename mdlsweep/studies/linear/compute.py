"""The stored values of the cells of one design, number of directions and seed."""

from collections.abc import Mapping, Sequence
from typing import Any

from mdlsweep.cells import Cell, Evaluate
from mdlsweep.studies.linear.model import LinearModel
from mdlsweep.studies.regression.fits import evaluator


def model_of(cell: Cell, inputs: Mapping[str, Any], largest: int) -> LinearModel:
    return LinearModel(cell["definition"], cell["directions"], cell["seed"], inputs, largest)


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    largest = max(cell["n"] for cell in cells)
    return evaluator(lambda cell: model_of(cell, inputs, largest), inputs)
