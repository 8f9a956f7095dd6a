"""One call of a user's function, and the checks on what it returns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Values
from mdlsweep.errors import SweepError

#: A cell's vectors are stored at one length, so each one's own is stored under its name and this.
LENGTH = ".length"


def _stored(name: str, result: Any) -> Values:
    if not isinstance(result, Mapping) or not result:
        found = "an empty one" if isinstance(result, Mapping) else type(result).__name__
        raise SweepError(
            f'{name} must return a mapping of names to numbers, as in {{"loss": 0.1}}, not {found}'
        )
    values: dict[str, Any] = {}
    vectors = {}
    for key, value in result.items():
        if not isinstance(key, str) or not key[:1].isalpha() or not key.replace("-", "_").isidentifier():
            raise SweepError(
                f"{name} returned the key {key!r}; use a letter and then letters, digits, _ or -"
            )
        if isinstance(value, float | int):
            values[key] = value
            continue
        try:
            array = np.asarray(value)
        except ValueError:
            array = np.array(None)
        if array.dtype.kind not in "biuf" or array.ndim > 1:
            found = f"{array.dtype} of shape {array.shape}" if array.ndim else type(value).__name__
            raise SweepError(f"{name} returned {found} for {key!r}, and not a real number or a 1-D array")
        if array.ndim:
            vectors[key], values[key + LENGTH] = array, len(array)
        else:
            values[key] = float(array)
    longest = max(map(len, vectors.values()), default=0)
    return values | {key: np.append(a, np.full(longest - len(a), np.nan)) for key, a in vectors.items()}


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    ((name, function),) = inputs.items()
    floats = {key for key, value in function.defaults.items() if isinstance(value, float)}
    floats |= {key for key, kind in function.annotations.items() if kind == "float"}
    axes = cells[0].keys() & function.parameters
    floats = {key for key in floats & axes if not isinstance(cells[0][key], str)}

    def evaluate(cell: Cell) -> Values:
        values = _stored(
            name, function(**{key: float(cell[key]) if key in floats else cell[key] for key in axes})
        )
        for key in values.keys() & {*axes, "status", "reason", "statistic", "skipped"}:
            raise SweepError(f"{name} returned the key {key!r}, which a cube uses for something else")
        return values

    return evaluate
