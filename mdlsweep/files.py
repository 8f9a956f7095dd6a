"""Writing a file so that it is whole or absent, reading one only when it has changed, and scratch space."""

import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TypeVar

from mdlsweep.errors import SweepError

T = TypeVar("T")
#: A file changed more recently than this could change again within one tick of its timestamps.
SETTLED_SECONDS = 2
#: How the names of this process's temporary folders begin.
SCRATCH = f"mdlsweep-{uuid.uuid4().hex[:16]}-"


def remove_scratch() -> None:
    """For a process that is about to end without unwinding."""
    for path in Path(tempfile.gettempdir()).glob(f"{SCRATCH}*"):
        shutil.rmtree(path, ignore_errors=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` if the block succeeds.

    It is absolute, so that no library takes it for a URL.
    """
    aside = path.absolute().with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield aside
            with aside.open("rb") as file:
                os.fsync(file.fileno())
            aside.replace(path)
        finally:
            aside.unlink(missing_ok=True)
    except OSError as error:
        raise SweepError(f"cannot write {path}: {error.strerror or error}") from None


def write_atomically(path: Path, pieces: Iterable[bytes]) -> None:
    with replacing(path) as aside, aside.open("wb") as file:
        file.writelines(pieces)


def until_changed(read: Callable[[str], T]) -> Callable[[str], T]:
    """Keep what is read from each path, for as long as the file's size and times stay the same."""
    kept: dict[str, tuple[tuple[int, ...], T]] = {}

    @wraps(read)
    def keeping(path: str) -> T:
        status = os.stat(path)  # noqa: PTH116 (pathlib would take most of the time)
        stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if path in kept and kept[path][0] == stamp:
            return kept[path][1]
        is_settled, found = time.time() - status.st_ctime > SETTLED_SECONDS, read(path)
        if is_settled:
            kept[path] = stamp, found
        return found

    return keeping
