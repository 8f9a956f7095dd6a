"""The stored values of the cells of one network."""

from collections.abc import Mapping, Sequence
from typing import Any

from mdlsweep.cells import Cell, Evaluate
from mdlsweep.studies.regression.fits import evaluator
from mdlsweep.studies.risk.model import NetworkModel


def model_of(cell: Cell, inputs: Mapping[str, Any], largest: int) -> NetworkModel:
    return NetworkModel(cell["d"], cell["m"], cell["seed"], cell["exact"], inputs, largest)


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    largest = max(cell["n"] for cell in cells)
    return evaluator(lambda cell: model_of(cell, inputs, largest), inputs)
