"""A user's table of numbers, from CSV, TSV, Parquet or .npy. A fault is a `ValueError` that names it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from mdlsweep.models.linear.columns import Wanted, choose, is_index, numbered
from mdlsweep.models.linear.delimited import read_delimited

TEXT = (".csv", ".tsv", ".tab", ".txt")
#: Sums of squares of numbers up to here cannot overflow.
LARGEST = 1e100


class Table(NamedTuple):
    """The features' columns, then the response's if one is wanted. Single precision is kept as it is."""

    names: list[str]
    values: np.ndarray


def _read_npy(path: Path, wanted: Wanted) -> Table:
    try:
        stored = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise ValueError(f"is not an array of numbers saved by numpy.save ({error})") from None
    if stored.ndim != 2 or stored.dtype.kind not in "biuf":
        raise ValueError(f"must hold rows by columns of real numbers, not {stored.dtype}, {stored.shape}")
    names = numbered(stored.shape[1])
    chosen = choose(names, wanted)
    precision = np.float32 if np.can_cast(stored.dtype, np.float32) else np.float64
    values = np.asarray(stored).take(chosen, axis=1).astype(precision, copy=False)
    return Table([names[j] for j in chosen], values)


def _read_parquet(path: Path, wanted: Wanted) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as source:
            file = pq.ParquetFile(source)
            schema = file.schema_arrow
            index = (schema.pandas_metadata or {}).get("index_columns", [])
            chosen = choose(schema.names, wanted, [j for j, name in enumerate(schema.names) if name in index])
            fields = [schema.field(j) for j in chosen]
            single = all(field.type == pa.float32() for field in fields)
            values = np.empty((file.metadata.num_rows, len(fields)), np.float32 if single else np.float64)
            for j, field in enumerate(fields):
                if schema.names.count(field.name) > 1:
                    raise ValueError(f"has several columns named {field.name!r}")
                numeric = (
                    pa.types.is_integer,
                    pa.types.is_floating,
                    pa.types.is_boolean,
                    pa.types.is_decimal,
                )
                if not any(test(field.type) for test in numeric):
                    raise ValueError(f"column {field.name!r} holds {field.type}, not numbers")
                column = file.read([field.name], use_threads=False).column(0)
                values[:, j] = column.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowException as error:
        raise ValueError(f"is not a readable Parquet file ({error})") from None
    return Table([field.name for field in fields], values)


def _check(table: Table) -> None:
    if not len(table.values):
        raise ValueError("has no rows")
    extremes = np.maximum(table.values.max(axis=1), -table.values.min(axis=1)).astype(float)
    for i in np.flatnonzero(~(extremes <= LARGEST))[:1]:
        row = table.values[i].astype(float)
        j = int(np.argmin(np.abs(row) <= LARGEST))
        fault = "the cell is empty or NaN" if np.isnan(row[j]) else f"{row[j]:g} is beyond ±{LARGEST:g}"
        raise ValueError(f"row {i + 1}, column {table.names[j]!r}: {fault}")


def read_table(path: Path, wanted: Wanted, decimal: str | None = None) -> Table:
    """The table's numbers. `decimal` is a text file's decimal mark, where the file leaves that open."""
    suffix = path.suffix.lower()
    if suffix in TEXT:
        table = Table(*read_delimited(path, wanted, decimal))
    elif suffix in (".parquet", ".pq"):
        table = _read_parquet(path, wanted)
    elif suffix == ".npy":
        table = _read_npy(path, wanted)
    else:
        raise ValueError("must be a .csv, .tsv, .txt, .parquet or .npy file")
    _check(table)
    features = len(table.names) - (wanted.response is not None)
    if features > 1 and is_index(table.names[0], table.values[:, 0]):
        return Table(table.names[1:], table.values[:, 1:])
    return table
