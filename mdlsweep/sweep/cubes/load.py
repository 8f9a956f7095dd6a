"""Reading results."""

import json
import os
import posixpath
import zlib
from pathlib import Path
from typing import Any

import fsspec
import xarray as xr
from zarr.abc.buffer import Buffer, BufferPrototype
from zarr.abc.store import ByteRequest, Store
from zarr.storage import FsspecStore, LocalStore, WrapperStore

from mdlsweep.errors import SweepError
from mdlsweep.sweep.cubes.assembly import assemble
from mdlsweep.sweep.cubes.integrity import METADATA
from mdlsweep.sweep.store.folder import MANIFEST, Folder, check_format
from mdlsweep.sweep.store.manifest import Manifest


class _Unavailable(SweepError):
    """A cube that is absent, damaged, or not the latest run's."""


class _OneVersion(WrapperStore[Store]):
    """A cube as it was when opened: a chunk that has since been replaced, lost or damaged is an error."""

    def __init__(self, store: Store, metadata: bytes, checksums: dict[str, int]) -> None:
        super().__init__(store)
        self._metadata, self._checksums = metadata, checksums

    def _with_store(self, store: Store) -> "_OneVersion":
        return _OneVersion(store, self._metadata, self._checksums)

    async def get(
        self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        if key == METADATA:
            return prototype.buffer.from_bytes(self._metadata)
        if key not in self._checksums:
            return None
        data = await self._store.get(key, prototype)
        if data is None or zlib.crc32(data.as_numpy_array().data) != self._checksums[key]:
            raise _Unavailable(f"{self._store} was replaced while it was read, or is damaged at {key}")
        return data


def _open(files: fsspec.AbstractFileSystem, path: str, digest: str | None, lazy: bool) -> xr.Dataset:
    try:
        metadata = files.cat_file(f"{path}/{METADATA}")
        attributes = json.loads(metadata)["attributes"]
        check_format(attributes["format_version"], path)
        checksums = json.loads(attributes["checksums"])
    except (FileNotFoundError, ValueError, LookupError):
        raise _Unavailable(f"{path} is not built yet, or is damaged") from None
    if digest not in (None, attributes["digest"]):
        raise _Unavailable(f"{path} is from an earlier run, and the latest has not finished")
    store: Store = (
        LocalStore(path, read_only=True)
        if "local" in files.protocol
        else FsspecStore.from_mapper(files.get_mapper(path), read_only=True)
    )
    pinned: Any = _OneVersion(store, metadata, checksums)
    cube = xr.open_zarr(pinned, zarr_format=3, consolidated=True, chunks={} if lazy else None)
    del cube.attrs["checksums"]
    labels = {
        name: axis.variable.astype(object) for name, axis in cube.coords.items() if axis.dtype.kind == "T"
    }
    cube = cube.assign_coords(
        labels
    )  # NumPy's StringDType, which Zarr gives, is foreign to pandas and NetCDF
    return cube if lazy else cube.load().drop_encoding()


def _study(
    files: fsspec.AbstractFileSystem,
    root: str,
    name: str,
    manifest: Manifest | None,
    partial: bool,
    lazy: bool,
) -> xr.Dataset:
    path = posixpath.join(root, f"{name}.zarr")
    try:
        cube = _open(files, path, manifest.keys[name].digest if manifest else None, lazy)
    except _Unavailable as error:
        if not partial:
            raise SweepError(f"{error}. Run the sweep again, or load with partial=True.") from None
        if manifest is None or "local" not in files.protocol:  # the store is out of reach
            raise
        return assemble(manifest.study(name), Folder(Path(root)))
    if (failed := cube.attrs["unfinished_cells"]) and not partial:
        raise SweepError(
            f"{path} has {failed:,} failed cells. Run the sweep again, or load with partial=True."
        )
    return cube


def load(
    results: str | os.PathLike[str],
    *,
    partial: bool = False,
    lazy: bool = False,
    storage_options: dict[str, Any] | None = None,
) -> xr.DataTree:
    """The cubes of a results folder or fsspec URL, as a tree with a node for each study of its latest run.

    partial: also read a sweep that is running, was interrupted or has failed cells; see `status`.
    lazy: give Dask arrays, for cubes larger than memory.
    """
    files, root = fsspec.url_to_fs(os.fspath(results), **storage_options or {})
    manifest = None
    if files.exists(path := posixpath.join(root, MANIFEST)):
        manifest = Manifest.decode(files.cat_file(path), path)
        names = list(manifest.keys)
    else:  # cubes copied on their own
        found = files.ls(root, detail=False) if files.isdir(root) else []
        names = sorted(Path(path).stem for path in found if Path(path).suffix == ".zarr")
    if not names:
        raise SweepError(
            f"{results} holds no sweep: give the results folder, which has the .zarr cubes in it"
        )
    cubes = {name: _study(files, root, name, manifest, partial, lazy) for name in names}
    studies = {name: json.loads(cube.attrs["config"])["studies"].popitem()[1] for name, cube in cubes.items()}
    top = xr.Dataset(attrs={"config": json.dumps({"studies": studies})})
    return xr.DataTree.from_dict({"/": top, **cubes})
