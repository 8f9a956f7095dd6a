"""Axes, and the ways that a config may spell their values."""

import difflib
import math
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
#: What an axis may be relative to, as in `m: {per_D: 10}`: another axis, and the unit's size given that.
UNITS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "D": ("d", lambda d: d * (d + 3) / 2),
    "d": ("d", lambda d: d),
    "m": ("m", lambda m: m),
}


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


def spell_value(value: Any) -> Any:
    """A coordinate as JSON can hold it."""
    return "inf" if value == math.inf else value


def _is_infinity(raw: Any) -> bool:
    return str(raw).lower() in ("inf", ".inf", "infinity", "∞")


class whole:
    """A reader of whole numbers, however spelt: 10000, 1e4, 1.0e+4 or 10_000; and perhaps of `inf`."""

    def __init__(self, least: int, most: int = LARGEST, *, infinite: bool = False) -> None:
        self.least, self.most, self.infinite = least, most, infinite

    def __call__(self, raw: Any) -> Any:
        if self.infinite and _is_infinity(raw):
            return math.inf
        value = _decimal(raw)
        if value != value.to_integral_value():
            raise ValueError(f"{raw} is not a whole number")
        if not self.least <= value <= self.most:
            limit = f"at least {self.least:,}" if value < self.least else f"at most {self.most:,}"
            raise ValueError(f"must be {limit}, not {raw}")
        return int(value)


class real:
    """A reader of numbers in an open interval, to 12 digits so that 1.2000000000000002 is 1.2."""

    def __init__(self, above: float, below: float) -> None:
        self.above, self.below = above, below

    def __call__(self, raw: Any) -> float:
        value = float(f"{_decimal(raw):.12g}")
        if not self.above < value < self.below:
            limit = f"above {self.above:g}" if value <= self.above else f"below {self.below:g}"
            raise ValueError(f"must be {limit}, not {raw}")
        return value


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


def _range(raw: Mapping[Any, Any], rounded: bool) -> list[str]:
    if set(raw) not in ({"from", "to", "step"}, {"from", "to", "factor"}):
        raise ValueError(f"a range has from, to, and either step or factor, not {reprlib.repr(list(raw))}")
    value, stop = _decimal(raw["from"]), _decimal(raw["to"])
    step, factor = _decimal(raw.get("step", 0)), _decimal(raw.get("factor", 1))
    if not (step > 0 or (factor > 1 and value > 0)):
        raise ValueError("a range needs a step above 0, or a factor above 1 and a start above 0")
    values: list[str] = []
    while (shown := value.to_integral_value() if rounded else value) <= stop:
        if len(values) == MAX_RANGE:
            raise ValueError(f"a range may have at most {MAX_RANGE:,} values")
        values.append(f"{shown.normalize():f}")
        value = value * factor + step
    return values


def _listed(raw: Any, read: Callable[[Any], Any]) -> tuple[Any, ...]:
    """The sorted, distinct values of one value, a range, or a list of values and ranges."""
    values: set[Any] = set()
    ranged = 0
    for item in raw if isinstance(raw, list) else [] if raw is None else [raw]:
        if not isinstance(item, Mapping):
            values.add(read(item))
        elif any(map(_is_unit, item)):
            raise ValueError("an axis is relative as a whole, and to one unit, as in {per_D: [10, 40]}")
        else:
            if not (items := _range(item, rounded=isinstance(read, whole))):
                raise ValueError(f"has no values from {item['from']} to {item['to']}")
            if (ranged := ranged + len(items)) > MAX_RANGE:
                raise ValueError(f"the ranges of an axis may have at most {MAX_RANGE:,} values")
            values.update(map(read, items))
    if not values:
        raise ValueError("has no values")
    if len({isinstance(value, str) for value in values}) > 1:
        raise ValueError("give numbers or labels, not both")
    return tuple(sorted(values))


def _is_unit(key: Any) -> bool:
    return str(key).startswith("per_")


def ratio(raw: Any) -> float:
    return math.inf if _is_infinity(raw) else real(0, LARGEST)(raw)


class Ratios(tuple[float, ...]):
    """The values of a relative axis, which are multiples of one of `UNITS`."""

    unit: str

    @classmethod
    def read(cls, key: str, raw: Any) -> "Ratios":
        if (unit := key.removeprefix("per_")) not in UNITS:
            raise ValueError(f"unknown key {key[:70]!r}; choose from per_{', per_'.join(UNITS)}")
        ratios = cls(_listed(raw, ratio))
        ratios.unit = unit
        return ratios

    @property
    def base(self) -> str:
        """The axis that they are relative to."""
        return UNITS[self.unit][0]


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
        """The sorted, distinct values of an axis as a config writes it, or its `Ratios`."""
        raw = list(raw) if isinstance(raw, tuple) else raw  # as a default may be
        if isinstance(raw, Mapping) and self.named:
            raw = list(raw)
        if isinstance(raw, Mapping) and len(raw) == 1 and any(map(_is_unit, raw)):
            return Ratios.read(*next(iter(raw.items())))
        if self.count_key and not isinstance(raw, Mapping | list | None):
            return range(whole(1, MAX_COUNT)(raw))
        return _listed(raw, self.read)

    def spell(self, values: Sequence[Any]) -> Any:
        """The one way that a resolved config writes these values."""
        if self.count_key and values[-1] == len(values) - 1:
            return len(values)
        spelt = list(map(spell_value, values))
        return {f"per_{values.unit}": spelt} if isinstance(values, Ratios) else spelt
