"""Tables of means and intervals, rounded to their precision, for the screen and for LaTeX."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mdlsweep.analysis.cubes import as_dataset, axis_of, derived_coordinates, select, show, spread
from mdlsweep.analysis.summary import estimate_of
from mdlsweep.errors import SweepError

ABSENT = "–"
_NUMBERS = re.compile(r"\(?-?[\d.]+( ± [\d.]+| \[-?[\d.]+, -?[\d.]+\])?\)?(e-?\d+)?")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", ABSENT: "--", "∞": r"$\infty$"}
)


def rounded(mean: float, low: float = math.nan, high: float = math.nan) -> str:
    """A value with its interval, whose half-width has two digits: "0.512 ± 0.034", "0.95 [0.75, 1.00]".

    Without an interval the value has four digits.
    """
    if not math.isfinite(mean):
        return ABSENT if math.isnan(mean) else show(mean)
    half = (high - low) / 2
    if not 1e-12 * abs(mean) < half < math.inf:
        return re.sub(
            r"e\+?(-?)0*", r"e\1", f"{mean:.4g}" if mean % 1 or abs(mean) >= 1e6 else f"{mean:z.0f}"
        )
    power = math.floor(math.log10(max(abs(mean), half)))
    last = int(f"{half:.1e}".partition("e")[2]) - 1  # the power of ten of the last digit
    power = 0 if -4 < power < 6 else power

    def digits(value: float) -> str:
        return f"{round(value / 10.0**power, power - last):z.{max(0, power - last)}f}"

    symmetric = math.isclose(high - mean, mean - low, rel_tol=1e-3)
    text = (
        f"{digits(mean)} ± {digits(half)}" if symmetric else f"{digits(mean)} [{digits(low)}, {digits(high)}]"
    )
    return f"({text})e{power}" if power else text


def _latex(value: Any) -> str:
    text = show(value)
    if not _NUMBERS.fullmatch(text):
        return text.translate(_LATEX)
    text = re.sub(r"e(-?\d+)", r" \\times 10^{\1}", text)
    return "${}$".format(text.replace("±", r"\pm").replace(" [", r"\ ["))


class Table(pd.DataFrame):
    """A DataFrame of text, whose `to_latex()` escapes names and sets numbers as mathematics."""

    @property
    def _constructor(self) -> type["Table"]:  # pandas' documented way to keep a subclass
        return Table

    def to_latex(self, *args: Any, **options: Any) -> Any:
        labelled = any(self.index.names) and options.get("index", True)
        plain = pd.DataFrame(self).reset_index(drop=not labelled)
        defaults = {"column_format": "r" * plain.shape[1]}
        escaped = plain.map(_latex).rename(columns=_latex)
        return escaped.to_latex(*args, **{**defaults, **options, "index": False, "escape": False})


def table(
    cube: xr.Dataset | xr.DataTree,
    variables: str | Sequence[str],
    /,
    rows: str | Sequence[str] = (),
    **point: Any,
) -> Table:
    """The means of `variables` with their 95% intervals, as text, with a row for each value of `rows`.

    `point` fixes or narrows other axes. One that is left with several values adds a level to the rows.
    """
    part = select(as_dataset(cube), point)
    names, wanted = ([each] if isinstance(each, str) else list(each) for each in (variables, rows))
    if not names:
        raise SweepError("name at least one variable, such as ['risk', 'bound']")
    estimates = {name: estimate_of(part, name) for name in names}
    sizes = {str(dim): size for found in estimates.values() for dim, size in found.mean.sizes.items()}
    inner = [axis_of(part, name) for name in wanted]
    if unknown := [name for name, dim in zip(wanted, inner, strict=True) if dim not in sizes]:
        raise SweepError(f"rows: {unknown[0]!r} is not one of these variables' axes, {', '.join(sizes)}")
    sizes = {dim: sizes[dim] for dim in [*(dim for dim in sizes if dim not in inner), *inner]}
    levels = [dim for dim in sizes if sizes[dim] > 1 or dim in inner]
    levels += [name for name in derived_coordinates(part) if axis_of(part, name) in levels]

    def column(values: xr.Variable) -> np.ndarray:
        return spread(values, sizes).ravel()

    columns = {name: list(map(rounded, *map(column, found[:3]))) for name, found in estimates.items()}
    frame = Table(columns)
    if levels:
        frame = frame.set_index([pd.Index(column(part[name].variable), name=name) for name in levels])
    return frame
