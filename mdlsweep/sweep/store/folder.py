"""A results folder: where things are, its lock, and safe writing."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mdlsweep.errors import SweepError
from mdlsweep.files import replacing

FORMAT_VERSION = 2
MANIFEST = "sweep.json"


def check_format(version: int, path: object) -> None:
    if version > FORMAT_VERSION:
        raise SweepError(
            f"{path} has format version {version}, and this mdlsweep reads up to {FORMAT_VERSION}: upgrade it"
        )


def write_atomically(path: Path, pieces: Iterable[bytes]) -> None:
    with replacing(path) as aside, aside.open("wb") as file:
        file.writelines(pieces)


@dataclass(frozen=True)
class Folder:
    root: Path

    @property
    def manifest(self) -> Path:
        return self.root / MANIFEST

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def quarantine(self) -> Path:
        return self.root / "damaged"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def findings(self) -> Path:
        return self.root / "findings.json"

    @property
    def work(self) -> Path:
        """Locks, logs and half-made cubes. Nothing in it is a result."""
        return self.root / ".mdlsweep"

    @property
    def runs(self) -> Path:
        return self.work / "runs"

    def cube(self, study: str) -> Path:
        return self.root / f"{study}.zarr"

    def check_writable(self) -> None:
        nearest = next(path for path in (self.root, *self.root.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise SweepError(f"results: cannot write to {self.root}: {nearest} is not a folder")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise SweepError(f"results: cannot write to {self.root}: {nearest} is read-only")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the folder's only writer. The lock dies with this process, so there is never one to clear."""
        try:
            self.work.mkdir(parents=True, exist_ok=True)
            file = (self.work / "lock").open("a")
        except OSError as error:
            raise SweepError(f"results: cannot write to {self.root}: {error.strerror}") from None
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SweepError(f"another run is using {self.root}; wait for it, or stop it") from None
            yield
