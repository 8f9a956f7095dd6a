"""Axes, and the ways that a config may spell their values."""

import difflib
import re
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

MAX_RANGE = 100_000
MAX_COUNT = 10_000_000
LARGEST = 10**15  # whole numbers up to here are exact in float64
NAME = re.compile(r"[^\W_][\w-]{0,63}")


def suggest(word: object, known: Iterable[str]) -> str:
    """The end of an error about an unknown word: its likely meaning, or else the choices."""
    known = list(known)
    close = difflib.get_close_matches(str(word).strip().lower(), known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


def spell_point(point: Mapping[str, Any]) -> str:
    """Coordinates as a message gives them: `d=5, m=1024`."""
    return ", ".join(f"{axis}={value}" for axis, value in point.items())


def _decimal(raw: Any) -> Decimal:
    # YAML reads 1e4 as text, and Snakemake's --config reads every nested number as text.
    try:
        value = Decimal(str(raw)) if isinstance(raw, str | int | float) else None
    except InvalidOperation:
        value = None
    if value is None or not value.is_finite():
        hint = "; write a list as [a, b], and decimals with a point" if isinstance(raw, str) else ""
        raise ValueError(f"{reprlib.repr(raw)} is not a number{hint}")
    if value and not -100 < value.adjusted() < 100:
        raise ValueError(f"{reprlib.repr(raw)} is out of range")
    return value


def whole(least: int, most: int = LARGEST) -> Callable[[Any], int]:
    """A reader of whole numbers, however spelt: 10000, 1e4, 1.0e+4 or 10_000."""

    def read(raw: Any) -> int:
        value = _decimal(raw)
        if value != value.to_integral_value():
            raise ValueError(f"{raw} is not a whole number")
        if not least <= value <= most:
            limit = f"at least {least:,}" if value < least else f"at most {most:,}"
            raise ValueError(f"must be {limit}, not {raw}")
        return int(value)

    return read


def real(above: float, below: float) -> Callable[[Any], float]:
    """A reader of numbers in an open interval, to 12 digits so that 1.2000000000000002 is 1.2."""

    def read(raw: Any) -> float:
        value = float(f"{_decimal(raw):.12g}")
        if not above < value < below:
            limit = f"above {above:g}" if value <= above else f"below {below:g}"
            raise ValueError(f"must be {limit}, not {raw}")
        return value

    return read


def name(raw: Any) -> str:
    """A name that is safe in a path, a command, a page and a spreadsheet."""
    if not isinstance(raw, str) or not NAME.fullmatch(raw):
        raise ValueError(
            f"{reprlib.repr(raw)} is not a valid name: use up to 64 letters, digits, _ or -, "
            "starting with a letter or digit (in quotes if it reads as a number)"
        )
    return raw


def choice(*known: str) -> Callable[[Any], str]:
    """A reader of one of the given labels."""

    def read(raw: Any) -> str:
        if raw not in known:
            raise ValueError(f"{reprlib.repr(raw)} is unknown; {suggest(name(raw), known)}")
        return str(raw)

    return read


def _range(raw: Mapping[Any, Any]) -> list[str]:
    if set(raw) not in ({"from", "to", "step"}, {"from", "to", "factor"}):
        raise ValueError(f"a range has from, to, and either step or factor, not {reprlib.repr(list(raw))}")
    value, stop = _decimal(raw["from"]), _decimal(raw["to"])
    step, factor = _decimal(raw.get("step", 0)), _decimal(raw.get("factor", 1))
    if not (step > 0 or (factor > 1 and value > 0)):
        raise ValueError("a range needs a step above 0, or a factor above 1 and a start above 0")
    values: list[str] = []
    while value <= stop:
        if len(values) == MAX_RANGE:
            raise ValueError(f"a range may have at most {MAX_RANGE:,} values")
        values.append(f"{value.normalize():f}")
        value = value * factor + step
    return values


@dataclass(frozen=True)
class Axis:
    """A dimension of a cube. `read` turns one value as written into its canonical form."""

    name: str
    read: Callable[[Any], Any]
    long_name: str
    default: Any = None  # as a config would write it; None if the config must give it
    count_key: str | None = None  # the config's key, where a single number means "this many, from 0"
    named: bool = False  # a mapping gives labels (its keys), not a range

    @property
    def key(self) -> str:
        return self.count_key or self.name

    def values(self, raw: Any) -> Sequence[Any]:
        """The sorted, distinct values of a list, a range, a count or one value."""
        if isinstance(raw, Mapping):
            raw = list(raw) if self.named else _range(raw)
        if raw is None or raw == []:
            raise ValueError("has no values")
        if isinstance(raw, list | tuple):
            return tuple(sorted({self.read(item) for item in raw}))
        if self.count_key:
            return range(whole(1, MAX_COUNT)(raw))
        return (self.read(raw),)

    def spell(self, values: Sequence[Any]) -> int | list[Any]:
        """The one way that a resolved config writes these values."""
        return len(values) if self.count_key and values[-1] == len(values) - 1 else list(values)
