"""One call of a user's function, and the checks on what it returns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Values
from mdlsweep.errors import SweepError
from mdlsweep.studies.function import CUBE_WORDS

#: A cell's vectors are stored at one length, so each one's own is stored under its name and this.
LENGTH = ".length"
_NUMBERS = {float, int, bool, np.float64}


def index_of(name: str) -> str:
    """The dimension of a returned array."""
    return f"{name}_index"


def _items(name: str, result: Any) -> list[tuple[Any, Any]]:
    """Those of a mapping, a named tuple, or a pandas Series or DataFrame."""
    named = result._asdict() if hasattr(result, "_asdict") else result
    if not (items := list(named.items()) if hasattr(named, "items") else []):
        found = "an empty one" if hasattr(named, "items") else type(result).__name__
        raise SweepError(
            f'{name} must return a mapping of names to numbers, as in {{"loss": 0.1}}, not {found}'
        )
    return items


def _stored(name: str, result: Any) -> Values:
    values: dict[str, Any] = {}
    vectors = {}
    for key, value in _items(name, result):
        if not isinstance(key, str) or not key[:1].isalpha() or not key.replace("-", "_").isidentifier():
            raise SweepError(
                f"{name} returned the key {key!r}; use a letter and then letters, digits, _ or -"
            )
        if key in values or key in vectors:
            raise SweepError(f"{name} returned the key {key!r} twice")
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
        if np.ma.is_masked(value):  # what lies under a mask is no result
            array = np.where(value.mask, np.nan, array)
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
    taken = {*axes, *CUBE_WORDS, "seed", "replicate"}
    taken |= {f"{axis}_per_{unit}" for axis in axes for unit in ("D", "d", "m")}

    checked: set[tuple[Any, ...]] = set()

    def evaluate(cell: Cell) -> Values:
        result = function(**{key: float(cell[key]) if key in floats else cell[key] for key in axes})
        plain = type(result) is dict and _NUMBERS.issuperset(map(type, result.values()))
        if plain and tuple(result) in checked:  # the checks would take longer than a quick function
            return result
        values = _stored(name, result)
        for key in values:
            if key.endswith(LENGTH):
                if (dim := index_of(key.removesuffix(LENGTH))) in values or dim in axes:
                    raise SweepError(f"{name} uses the name {dim!r}, which its array's dimension needs")
            elif key in taken or key.startswith("skipped_"):
                raise SweepError(f"{name} returned the key {key!r}, which a cube uses for something else")
        if plain:
            checked.add(tuple(result))
        return values

    return evaluate
