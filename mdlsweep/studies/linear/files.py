"""The driver's view of the tables: each is hashed and parsed once, and again whenever it is edited."""

import hashlib
import json
import time
from pathlib import Path

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.models.linear.columns import Wanted
from mdlsweep.models.linear.tables import TEXT, read_table
from mdlsweep.studies.linear.definitions import Definition

#: A file changed more recently than this could change again within one tick of its timestamps.
SETTLED_NS = 2 * 10**9

_digests: dict[tuple[int, ...], str] = {}
_sizes: dict[str, tuple[int, int, int]] = {}
_waiting: dict[Definition, tuple[str, np.ndarray]] = {}  # what planning read, until it is sent


def _path(design: Definition) -> Path:
    return Path(str(design.table)).expanduser()


def _content_digest(path: Path) -> str:
    if not path.is_file():
        raise SweepError(f"the table {path} is not a file; a relative path starts at {Path.cwd()}")
    try:
        began, status = time.time_ns(), path.stat()
        version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if version in _digests:
            return _digests[version]
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise SweepError(f"the table {path} cannot be read: {error.strerror}") from None
    if began - status.st_ctime_ns > SETTLED_NS:
        _digests[version] = digest
    return digest


def source(design: Definition) -> str:
    """All that decides the numbers read from a design's table: its contents and options, not its name."""
    return json.dumps(
        [_content_digest(_path(design)), design.response, sorted(design.ignore), design.decimal]
    )


def take_values(design: Definition) -> np.ndarray:
    """A design's table. No reference is kept, so its memory is freed with the caller's."""
    before = source(design)
    if (waiting := _waiting.pop(design, None)) and waiting[0] == before:
        return waiting[1]
    try:
        table = read_table(_path(design), Wanted(design.response, design.ignore), design.decimal)
    except ValueError as error:
        raise SweepError(f"table {design.table}: {error}") from None
    if source(design) != before:
        raise SweepError(f"the table {design.table} changed while it was being read; run again")
    return table.values


def size(design: Definition) -> tuple[int, int, int]:
    """A table's rows, columns and bytes. The first call reads it, and so refuses a bad one."""
    if (key := source(design)) not in _sizes:
        values = take_values(design)
        if _path(design).suffix.lower() in TEXT:  # other formats are quick to read again
            _waiting[design] = key, values
        _sizes[key] = (values.shape[0], values.shape[1], values.nbytes)
    return _sizes[key]
