"""The driver's view of the tables: each is hashed and parsed once, and again whenever it is edited."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.files import until_changed
from mdlsweep.models.linear.eigenbasis import Scaled, eigenbasis
from mdlsweep.studies.linear.definitions import Definition

if TYPE_CHECKING:
    from mdlsweep.models.linear.tables import Table

#: The most multiplications that planning spends on looking for ties. A larger table is taken to have some.
TIE_SEARCH = 2e9


class Outline(NamedTuple):
    """What planning needs to know of a table."""

    rows: int
    columns: int
    bytes: int
    dropped: int
    mean_square: float  # of a row's norm, as read
    rank: int  # of J; of a large table, only an upper bound
    methods: dict[str, tuple[str, ...]]  # for its cells' recipes


_outlines: dict[tuple[str, bool], Outline] = {}
_waiting: dict[Definition, tuple[str, "Table"]] = {}  # what planning read, until it is sent


def _path(design: Definition) -> Path:
    return Path(str(design.table)).expanduser()


@until_changed
def _hash(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _content_digest(path: Path) -> str:
    if not path.is_file():
        raise SweepError(f"the table {path} is not a file; a relative path starts at {Path.cwd()}")
    try:
        return _hash(str(path))
    except OSError as error:
        raise SweepError(f"the table {path} cannot be read: {error.strerror}") from None


def source(design: Definition) -> str:
    """All that decides the numbers read from a design's table: its contents and options, not its name."""
    options = [design.response, sorted(design.ignore), design.decimal]
    return json.dumps(
        [_content_digest(_path(design)), *options, *(["drop"] if design.missing == "drop" else [])]
    )


def _read(design: Definition) -> "Table":
    from mdlsweep.models.linear.tables import Options, read_table  # Arrow is slow to import

    before = source(design)
    if (waiting := _waiting.pop(design, None)) and waiting[0] == before:
        return waiting[1]
    try:
        table = read_table(
            _path(design), Options(design.response, design.ignore, design.decimal, design.missing)
        )
    except ValueError as error:
        raise SweepError(f"table {design.table}: {error}") from None
    if source(design) != before:
        raise SweepError(f"the table {design.table} changed while it was being read; run again")
    return table


def take_values(design: Definition) -> np.ndarray:
    """A design's table. No reference is kept, so its memory is freed with the caller's."""
    return _read(design).values


def outline(design: Definition) -> Outline:
    """The first call reads the table, and so refuses a bad one."""
    if (key := (source(design), design.standardize)) not in _outlines:
        table = _read(design)
        if _path(design).suffix.lower() not in (".npy", ".parquet"):  # which are quick to read again
            _waiting[design] = key[0], table
        rows, columns = table.values.shape
        methods: dict[str, tuple[str, ...]] = {"table": ("mdlsweep.models.linear.tables",)}
        if not table.evident:
            methods["table layout"] = ("mdlsweep.models.linear.delimited",)
        large = rows * columns * max(min(rows, columns), 100) > TIE_SEARCH
        has_response = design.response is not None
        basis = None if large else eigenbasis(Scaled(table.values, has_response, design.standardize))
        rank = len(basis.eigenvalues) if basis else min(rows, columns - has_response)
        if not basis or basis.tied:
            methods["table ties"] = ("mdlsweep.models.linear.eigenbasis",)
        square = float(np.einsum("ij,ij->", table.values, table.values, dtype=float)) / rows
        _outlines[key] = Outline(rows, columns, table.values.nbytes, table.dropped, square, rank, methods)
    return _outlines[key]
