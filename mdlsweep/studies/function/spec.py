"""The axes of a user's function, from its parameters."""

import math
import reprlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from mdlsweep.errors import SweepError
from mdlsweep.plugins import Function, find
from mdlsweep.studies.axes import REPLICATE, SEED
from mdlsweep.studies.function import CUBE_WORDS
from mdlsweep.sweep.config.axes import LARGEST, Axis, real, whole
from mdlsweep.sweep.protocol import Cost, Kind, Recipe, StudySettings

#: What a config or a cube already means by these words.
RESERVED = ("kind", "plugins", "seeds", "replicates", *CUBE_WORDS)
#: The time and memory that a cell is taken to need, until some have been measured.
GUESS = 1.0, 5e8
LONGEST_LABEL = 200
SIZES = {"d": "input dimension", "m": "width", "n": "number of examples"}

_size = whole(-LARGEST, infinite=True)


def _value(raw: Any) -> bool | int | float | str:
    """A whole number is always an int, so that a cell does not depend on how its neighbours are written."""
    if isinstance(raw, bool):
        return raw
    with suppress(ValueError):
        return _size(raw)
    with suppress(ValueError):
        number = real(-math.inf, math.inf)(raw)
        return int(number) if number.is_integer() and abs(number) <= LARGEST else number
    if not isinstance(raw, str) or not raw.strip() or not raw.isprintable() or len(raw) > LONGEST_LABEL:
        raise ValueError(f"{reprlib.repr(raw)} is neither a number nor a label of one short line")
    return raw


def _is_whole(raw: Any) -> bool:
    """Whether an axis as written has only whole numbers, but for the factors of its ranges."""
    if isinstance(raw, Mapping):
        return all(_is_whole(value) for key, value in raw.items() if key != "factor")
    if isinstance(raw, list):
        return all(map(_is_whole, raw))
    with suppress(ValueError):
        _size(raw)
        return True
    return False


def _axis(name: str, given: Mapping[str, Any], default: Any, sizes: Collection[str]) -> Axis:
    if name == "seed":
        return Axis(name, SEED.read, "seed", None if default is None else [default], SEED.key)
    if name == "replicate" and name not in given:
        return REPLICATE
    rounded = name in sizes and _is_whole(given.get(name, default))
    return Axis(name, _size if rounded else _value, SIZES.get(name, name), default)


def _kind(label: str, axes: list[Axis], returns: Collection[str] | None = None) -> Kind:
    name = f"study_{label}"
    axes = sorted(axes, key=lambda axis: {"seed": 1, "replicate": 2}.get(axis.name, 0))
    return Kind(
        axes=tuple(axes),
        # They share no work. But cells that differ only on shared axes are planned as one, however many.
        shared=tuple(axis.name for axis in axes if axis.name != "seed"),
        scalars=(),
        variables={},
        returns=returns,
        cost=lambda grid, settings: Cost(GUESS[0] * math.prod(map(len, grid.values())), GUESS[1]),
        recipe=lambda point, settings: Recipe(
            {"function name": name}, functions=(_function(name, settings.plugins),)
        ),
        inputs=lambda settings: {name: _function(name, settings.plugins)},
    )


def _function(name: str, paths: tuple[str, ...]) -> Function:
    if name not in (found := find(paths)):
        raise SweepError(f"plugins: {name} is not in {', '.join(paths)}")
    return found[name]


def labels(plugins: Any) -> dict[str, Function]:
    """The kinds that a study's `plugins` define."""
    found = find(StudySettings(plugins=plugins).plugins).values()
    return {function.label: function for function in found if function.sort == "study"}


def kind_of(function: Function, given: Mapping[str, Any]) -> Kind:
    """`given` has the study's keys and the grid's. A plain default makes an axis of one value."""
    function.check()
    axes = []
    sizes = [*SIZES, *(name for name, kind in function.annotations.items() if kind == "int")]
    for name in function.parameters:
        if name in RESERVED or name.startswith("skipped_"):
            raise SweepError(
                f"{function.name} has a parameter {name!r}, a word that mdlsweep uses; rename it"
            )
        default = function.defaults.get(name)
        axis = _axis(name, given, default if isinstance(default, int | float | str) else None, sizes)
        if axis.key in given or axis.default is not None:
            axes.append(axis)
        elif name not in function.optional:
            raise SweepError(f"{function.name} has a parameter {name!r} with no values; give {axis.key!r}")
    if not axes:
        raise SweepError(f"{function.name} has no parameter to sweep")
    return _kind(function.label, axes, function.returns)


def resolved_kind(label: str, study: Mapping[str, Any]) -> Kind:
    """The kind of a resolved config, which lists every axis. So results open without the function's file."""
    names = {SEED.key: SEED.name, REPLICATE.key: REPLICATE.name}
    keys = (key for key in study if key not in ("kind", "plugins"))
    return _kind(label, [_axis(names.get(key, key), study, None, ()) for key in keys])
