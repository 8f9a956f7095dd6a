"""A results folder that was sent as a zip file."""

import shutil
import tempfile
import zipfile
import zlib
from functools import cache
from pathlib import Path, PurePosixPath

from mdlsweep.errors import SweepError
from mdlsweep.sweep.store.folder import MANIFEST


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


@cache
def _extract(path: Path, stamp: tuple[int, int]) -> tuple[tempfile.TemporaryDirectory[str], Path]:
    """The temporary folder lasts as long as this process, since a lazy cube reads from it."""
    temporary = tempfile.TemporaryDirectory(prefix="mdlsweep-")
    with zipfile.ZipFile(path) as archive:
        names = {member: PurePosixPath(member.filename) for member in archive.infolist()}
        roots = sorted(name.parent for name in names.values() if name.name == MANIFEST)
        if len(roots) != 1:
            raise SweepError(f"{path} holds {len(roots)} results folders; unpack it, or zip exactly one")
        members = [member for member, name in names.items() if name.is_relative_to(roots[0])]
        if (size := sum(member.file_size for member in members)) > shutil.disk_usage(temporary.name).free:
            raise SweepError(f"{path} unpacks to {size / 1e9:,.1f} GB, for which TMPDIR has no room")
        places = [Path(archive.extract(member, temporary.name)) for member in members]
    return temporary, next(place.parent for place in places if place.name == MANIFEST)


def unpacked(path: Path) -> Path:
    """A temporary copy of the results folder in a zip file. Any other path is returned as it is."""
    if not is_archive(path):
        return path
    try:
        return _extract(path.resolve(), (path.stat().st_mtime_ns, path.stat().st_size))[1]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise SweepError(f"cannot unpack {path}: {error}") from None
