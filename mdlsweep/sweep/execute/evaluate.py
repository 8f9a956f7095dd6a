"""A task's cells, computed into the rows that the store holds."""

import traceback
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Undefined
from mdlsweep.memo import remembering
from mdlsweep.statuses import FAILED, OK, UNDEFINED
from mdlsweep.sweep.store.records import Cells, Layout, row_type

Payload = Mapping[str, Any]


def _outcome(error: BaseException) -> tuple[int, str]:
    if isinstance(error, Undefined):
        return UNDEFINED, str(error)
    return FAILED, "".join(traceback.format_exception(error))


def _values(evaluate: Evaluate, cell: Cell, layout: Layout) -> tuple[list[float], np.ndarray]:
    values = evaluate(cell)
    if unknown := set(values).difference(layout["scalars"], layout["vectors"]):
        raise KeyError(f"the study does not declare {sorted(unknown)}")
    length = max((len(values[name]) for name in layout["vectors"] if name in values), default=0)
    vectors = np.empty((length, len(layout["vectors"])))
    for column, name in enumerate(layout["vectors"]):
        vectors[:, column] = values.get(name, np.nan)
    return [float(values.get(name, np.nan)) for name in layout["scalars"]], vectors


def blank_rows(payload: Payload, study: str) -> np.ndarray:
    """The rows of a task's cells of one study, in the order of computing, with their keys and no values."""
    layout = payload["studies"][study]["layout"]
    blocks = []
    for chain in payload["chains"]:
        if parts := [part for part in chain["parts"] if part["study"] == study]:
            recipes = [recipe for part in parts for recipe in part["recipes"]]
            block = np.zeros((len(chain["seeds"]), len(recipes)), row_type(layout))
            block["coordinates"] = np.array([at for part in parts for at in part["coordinates"]], np.uint64)
            seeds = np.array(chain["seeds"], dtype=np.float64).view(np.uint64)
            block["coordinates"][:, :, layout["axes"].index("seed")] = seeds[:, None]
            block["recipe"] = np.array(recipes, dtype=np.uint64)
            block["scalars"] = np.nan
            blocks.append(block.ravel())
    return np.concatenate(blocks)


class _Filling:
    """One study's rows of a task."""

    def __init__(self, payload: Payload, study: str, inputs: Mapping[str, Any]) -> None:
        self._layout, self._inputs = payload["studies"][study]["layout"], inputs
        self._prepare = import_module(payload["studies"][study]["module"]).prepare
        self._rows, self._done = blank_rows(payload, study), 0
        self._vectors = [np.empty((0, len(self._layout["vectors"])))]
        self._notes: list[str] = []

    def add(self, cells: Sequence[Cell]) -> None:
        """A cell that raises is recorded as failed, and the others go on."""
        status, length, scalars = self._rows["status"], self._rows["length"], self._rows["scalars"]
        evaluate = None
        for row, cell in enumerate(cells, self._done):
            try:
                evaluate = evaluate or self._prepare(cells, self._inputs)
                scalars[row], block = _values(evaluate, cell, self._layout)
                status[row], length[row] = OK, len(block)
                if len(block):
                    self._vectors.append(block)
            except (Exception, SystemExit) as error:
                status[row], note = _outcome(error)
                self._notes.append(note)
        self._done += len(cells)

    def cells(self) -> Cells:
        return Cells(self._rows, np.concatenate(self._vectors), self._notes)


def compute(payload: Payload, inputs: Mapping[str, Mapping[str, Any]]) -> dict[str, Cells]:
    """A task's cells by study, given each study's inputs."""
    studies = {name: _Filling(payload, name, inputs[name]) for name in payload["studies"]}
    for chain in payload["chains"]:
        for seed in chain["seeds"]:
            with remembering() if len(chain["parts"]) > 1 else nullcontext():
                for part in chain["parts"]:
                    studies[part["study"]].add([{**cell, "seed": seed} for cell in part["cells"]])
    return {name: study.cells() for name, study in studies.items()}


def failed(payload: Payload, note: str) -> dict[str, Cells]:
    """The cells of a task that could not be run to its end."""
    found = {}
    for name in payload["studies"]:
        rows = blank_rows(payload, name)
        rows["status"] = FAILED
        found[name] = Cells(rows, np.empty((0, 0)), [note] * len(rows))
    return found
