"""Reading results."""

import json
import os
import posixpath
from pathlib import Path
from typing import Any

import fsspec
import xarray as xr

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.studies import results_folder
from mdlsweep.sweep.cubes.assembly import assemble
from mdlsweep.sweep.cubes.zarr_files import Unavailable, open_cube
from mdlsweep.sweep.store.archive import unpacked
from mdlsweep.sweep.store.folder import MANIFEST, Folder
from mdlsweep.sweep.store.manifest import Manifest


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
        cube = open_cube(files, path, manifest.keys[name].digest if manifest else None, lazy)
    except Unavailable as error:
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
    """The cubes of a results folder, its zip file or a URL, with a node for each study of the latest run.

    partial: also read a sweep that is running, was interrupted or has failed cells; see `status`.
    lazy: give Dask arrays, for cubes larger than memory.
    """
    if isinstance(results, str) and "://" in results and not Path(results).exists():
        files, root = fsspec.url_to_fs(results, **storage_options or {})
    else:  # fsspec would read `a::b` as a chain of file systems
        files, root = (
            fsspec.filesystem("file"),
            str(unpacked(results_folder({"results": results})).absolute()),
        )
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
    maker = {f"mdlsweep_{name}": value for name, value in manifest.maker.items()} if manifest else {}
    top = xr.Dataset(attrs={"config": json.dumps({"studies": studies}), **maker})
    return xr.DataTree.from_dict({"/": top, **cubes})
