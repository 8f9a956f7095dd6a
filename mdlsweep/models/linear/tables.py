"""A user's table of numbers, from text, Parquet or .npy. A fault is a `ValueError` that names it."""

import difflib
import re
import reprlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mdlsweep.models.linear.delimited import Text, numbered

#: Sums of squares of numbers up to here cannot overflow.
LARGEST = 1e100
INDEX_NAMES = {"index", "idx", "id", "row", "row id", "row_id", "rownames", "no", "no.", "nr", "#"}

#: The chosen columns' names and values, the line of each row of a text file, and `Table.evident`.
Columns = tuple[list[str], np.ndarray, np.ndarray | None, bool]


class Options(NamedTuple):
    """How a design reads its table. Columns with no header are named 1, 2, 3 and so on."""

    response: str | None = None
    ignore: tuple[str, ...] = ()
    decimal: str | None = None
    missing: str = "refuse"


class Table(NamedTuple):
    values: np.ndarray  # the features, then the response if there is one; single precision is kept
    dropped: int  # the rows left out for a missing value
    evident: bool  # whether nothing had to be inferred about the file's layout


def _plain(name: str) -> str:
    return " ".join(name.split()).casefold()


def _matches(name: str, names: Sequence[str]) -> list[int]:
    """The columns of this name; else those that differ in case or padding, or as Windows-1252 spoils it."""
    loose = {_plain(name), _plain(name.encode("cp1252", "replace").decode(errors="replace"))}
    exact = [j for j, other in enumerate(names) if other.strip() == name.strip()]
    return exact or [j for j, other in enumerate(names) if _plain(other) in loose]


def _find(name: str, names: Sequence[str], role: str) -> int:
    if len(found := _matches(name, names)) > 1:
        raise ValueError(
            f"{role} {name!r} is ambiguous: columns {found[0] + 1} and {found[1] + 1} have that name"
        )
    if found:
        return found[0]
    close = difflib.get_close_matches(name, names, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"the columns are {reprlib.repr(list(names))}"
    if names == numbered(len(names)):
        hint = f"the table has no header, so give a column's number, from 1 to {len(names)}"
    raise ValueError(f"{role} {name!r} is not a column; {hint}")


def _choose(names: Sequence[str], options: Options, index: Collection[str] = ()) -> list[int]:
    """The positions of the features, then of the response. Leading columns with no name are a saved index."""
    start = next(
        (j for j, name in enumerate(names) if not re.fullmatch(r"(Unnamed: [\d.]+)?", name)), len(names)
    )
    response = [] if options.response is None else [_find(options.response, names, "the response")]
    skipped = {*response, *(_find(name, names, "the ignored column") for name in options.ignore)}
    if features := [j for j in range(start, len(names)) if j not in skipped and names[j] not in index]:
        return features + response
    raise ValueError("has no columns of features")


def _read_npy(path: Path, options: Options) -> Columns:
    try:
        stored = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except ValueError as error:
        raise ValueError(f"is not an array of numbers saved by numpy.save ({error})") from None
    if stored.ndim != 2 or stored.dtype.kind not in "biuf":
        raise ValueError(f"must hold rows by columns of real numbers, not {stored.dtype}, {stored.shape}")
    chosen = _choose(numbered(stored.shape[1]), options)
    precision = np.float32 if np.can_cast(stored.dtype, np.float32) else np.float64
    return [str(j + 1) for j in chosen], stored.take(chosen, axis=1).astype(precision, copy=False), None, True


def _read_parquet(path: Path, options: Options) -> Columns:
    from pyarrow import parquet

    with path.open("rb") as file:
        table = parquet.ParquetFile(file).read(use_threads=False)
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    table = table.select(_choose(table.column_names, options, index))
    values = np.empty(table.shape, np.float32 if {*table.schema.types} == {pa.float32()} else np.float64)
    for j, column in enumerate(table):
        try:
            values[:, j] = column.cast(pa.float64(), safe=False).to_numpy()
        except pa.ArrowException:
            raise ValueError(f"column {table.field(j).name!r} holds {column.type}, not numbers") from None
    return table.column_names, values, None, True


def _read_text(path: Path, options: Options) -> Columns:
    named = [name for name in (options.response, *options.ignore) if name]
    text = Text(path, lambda cell: any(_matches(name, [cell]) for name in named))
    chosen = _choose(text.names, options)
    values, lines = text.read(chosen, options.decimal)
    names = np.array([text.names[j] or str(j + 1) for j in chosen])
    margins = np.isnan(values).all(axis=0) & (names == [str(j + 1) for j in chosen]) & ~np.isin(names, named)
    values = values[:, ~margins] if margins.any() else values
    with np.errstate(all="ignore"):
        totals = np.abs(values[:-1].sum(axis=0) - values[-1:]) < 1e-3 * np.abs(values[-1:])
    if len(values) > 3 and totals.sum() > max(1, values.shape[1] / 2):
        raise ValueError("the last row is the sum of the rows above it: remove it, or move it if it is data")
    return names[~margins].tolist(), values, lines, text.evident


def read_table(path: Path, options: Options) -> Table:
    """The table's numbers. A file is text, which may be compressed, unless its suffix says otherwise."""
    reader = {".npy": _read_npy, ".parquet": _read_parquet, ".pq": _read_parquet}.get(path.suffix.lower())
    try:
        names, values, lines, evident = (reader or _read_text)(path, options)
    except (OSError, pa.ArrowException) as error:
        raise ValueError(f"cannot be read ({error})") from None
    if not values.size:
        raise ValueError("has no rows of numbers")
    if len(names) > 1 + (options.response is not None):
        counts = len(values) > 2 and values[0, 0] in (0, 1) and bool(np.all(np.diff(values[:, 0]) == 1))
        if counts != (_plain(names[0]) in INDEX_NAMES):
            sign = "counts the rows" if counts else "is named like an index"
            raise ValueError(
                f"the first column, {names[0]!r}, {sign}: `ignore` it, or move it if it is a feature"
            )
        names, values = names[counts:], values[:, counts:]
    extremes = np.maximum(values.max(axis=1), -values.min(axis=1)).astype(float)
    dropped = np.isnan(extremes) & (options.missing == "drop")
    for i in np.flatnonzero(~(extremes <= LARGEST) & ~dropped):
        j = np.argmin(np.abs(values[i].astype(float)) <= LARGEST)
        place = (f"row {i + 1}" if lines is None else f"line {lines[i]}") + f", column {names[j]!r}"
        if np.isnan(values[i, j]):
            raise ValueError(f"{place}: the cell is empty or missing; `missing: drop` leaves out such rows")
        raise ValueError(f"{place}: {values[i, j]:g} is beyond ±{LARGEST:g}")
    if dropped.all():
        raise ValueError("every row has a missing value; `ignore` the columns that have most")
    return Table(values[~dropped] if dropped.any() else values, int(dropped.sum()), evident)
