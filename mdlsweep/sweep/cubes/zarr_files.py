"""A cube as a Zarr folder whose root lists the checksum of every other file.

Zarr sees only a mapping of names to bytes: so it never reads a path as a URL, and no way of reading gets
round the checksums.
"""

import json
import shutil
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import fsspec
import numpy as np
import xarray as xr
from zarr.abc.buffer import Buffer
from zarr.buffer import default_buffer_prototype
from zarr.codecs import ZstdCodec
from zarr.storage import MemoryStore

from mdlsweep.errors import SweepError
from mdlsweep.sweep.cubes.integrity import METADATA
from mdlsweep.sweep.store.folder import check_format

CHUNK_VALUES = 1 << 20


class Unavailable(SweepError):
    """A cube that is absent, damaged, or not the latest run's."""


def _chunks(shape: tuple[int, ...]) -> tuple[int, ...]:
    chunks, room = [], CHUNK_VALUES
    for size in reversed(shape):
        chunks.append(min(size, room))
        room //= chunks[-1]
    return tuple(reversed(chunks))


def write_cube(cube: xr.Dataset, path: Path) -> None:
    """Write a cube to a path that is not yet a result."""
    encoding: dict[Any, dict[str, Any]] = {}
    for name, variable in cube.variables.items():
        encoding[name] = {
            "chunks": _chunks(variable.shape),
            "compressors": [ZstdCodec(level=1, checksum=True)],
        }
        # A lost chunk must never read as a result. That of `status` reads as 0, missing.
        if variable.dtype.kind in "if" and name not in ("status", "reason"):
            encoding[name]["fill_value"] = -1 if variable.dtype.kind == "i" else np.nan
    buffers: dict[str, Buffer] = {}
    store: Any = MemoryStore(buffers)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")  # readers warn unless it is there
        cube.to_zarr(store, zarr_format=3, consolidated=True, encoding=encoding)
    metadata = json.loads(buffers.pop(METADATA).to_bytes())
    files = {name: buffers.pop(name).to_bytes() for name in sorted(buffers)}
    metadata["attributes"]["checksums"] = json.dumps({name: zlib.crc32(data) for name, data in files.items()})
    shutil.rmtree(path, ignore_errors=True)  # what an earlier attempt left
    for name, data in (files | {METADATA: json.dumps(metadata).encode()}).items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)


class _OneVersion(Mapping[str, Buffer]):
    """A cube's files as they were when it was opened: one since replaced, lost or damaged is an error."""

    def __init__(self, files: fsspec.AbstractFileSystem, path: str) -> None:
        self._files, self._path = files, path
        try:
            self._metadata = files.cat_file(f"{path}/{METADATA}")
            self.attributes = json.loads(self._metadata)["attributes"]
            check_format(self.attributes["format_version"], path)
            self._checksums = json.loads(self.attributes["checksums"])
        except (FileNotFoundError, ValueError, LookupError):
            raise Unavailable(f"{path} is not built yet, or is damaged") from None

    def __getitem__(self, name: str) -> Buffer:
        return default_buffer_prototype().buffer.from_bytes(
            self._metadata if name == METADATA else self._checked(name, self._checksums[name])
        )

    def _checked(self, name: str, checksum: int) -> bytes:
        with suppress(FileNotFoundError):
            if zlib.crc32(data := self._files.cat_file(f"{self._path}/{name}")) == checksum:
                return bytes(data)
        raise Unavailable(f"{self._path} was replaced while it was read, or is damaged at {name}")

    def __iter__(self) -> Iterator[str]:
        return iter([METADATA, *self._checksums])

    def __len__(self) -> int:
        return 1 + len(self._checksums)


def open_cube(files: fsspec.AbstractFileSystem, path: str, digest: str | None, lazy: bool) -> xr.Dataset:
    """The cube at a path, which must have that digest if one is given."""
    version: Any = _OneVersion(files, path)
    if digest not in (None, version.attributes["digest"]):
        raise Unavailable(f"{path} is from an earlier run, and the latest has not finished")
    store: Any = MemoryStore(version, read_only=True)
    cube = xr.open_zarr(store, zarr_format=3, consolidated=True, chunks={} if lazy else None)
    del cube.attrs["checksums"]
    # NumPy's StringDType, which Zarr gives, is foreign to pandas and NetCDF.
    cube = cube.assign_coords(
        {name: axis.variable.astype(object) for name, axis in cube.coords.items() if axis.dtype.kind == "T"}
    )
    return cube if lazy else cube.load().drop_encoding()
