"""A results folder: where things are, its lock, and safe writing."""

import fcntl
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mdlsweep.errors import SweepError

FORMAT_VERSION = 2
MANIFEST = "sweep.json"
#: A run renews its lease this often, and one that has not been renewed for this long has lapsed.
RENEW_SECONDS, LEASE_SECONDS = 5, 60


def check_format(version: int, path: object) -> None:
    if version > FORMAT_VERSION:
        raise SweepError(
            f"{path} has format version {version}, and this mdlsweep reads up to {FORMAT_VERSION}: upgrade it"
        )


def obstacle(folder: Path) -> str | None:
    """Why nothing can be written in a folder, which need not exist yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        return f"{nearest} is not a folder"
    return None if os.access(nearest, os.W_OK | os.X_OK) else f"{nearest} is read-only"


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
    def bookkeeping(self) -> Path:
        """Locks, logs and half-made cubes. Nothing in it is a result."""
        return self.root / ".mdlsweep"

    @property
    def runs(self) -> Path:
        return self.bookkeeping / "runs"

    @property
    def outdated(self) -> Path:
        """The list of the cubes that the latest run builds."""
        return self.runs / "outdated.json"

    @property
    def report_stamp(self) -> Path:
        """What the report was made from, and the checksums of its files."""
        return self.bookkeeping / "report.json"

    @property
    def figure_copies(self) -> Path:
        """For `snakemake --report`, which empties a declared folder: users keep files in `figures`."""
        return self.bookkeeping / "figures"

    @property
    def owner(self) -> Path:
        """Holds the path, from the results folder, of the config file that was last run here."""
        return self.bookkeeping / "config-file"

    def staged(self, study: str) -> Path:
        return self.runs / f"{study}.zarr"

    def cube(self, study: str) -> Path:
        return self.root / f"{study}.zarr"

    def check_writable(self) -> None:
        if cause := obstacle(self.root):
            raise SweepError(f"results: cannot write to {self.root}: {cause}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the folder's only writer. The lock dies with this process, so there is never one to clear."""
        try:
            self.bookkeeping.mkdir(parents=True, exist_ok=True)
            file = (self.bookkeeping / "lock").open("a")
        except OSError as error:
            raise SweepError(f"results: cannot write to {self.root}: {error.strerror}") from None
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SweepError(f"another run is using {self.root}; wait for it, or stop it") from None
            with self._leased():
                yield

    @contextmanager
    def _leased(self) -> Iterator[None]:
        """Keep out other machines, since on some network disks a lock holds on one machine alone.

        Each machine writes its own lease before it looks for others, so two cannot both go on.
        """
        own, done = self.bookkeeping / f"lease-{socket.gethostname()}", threading.Event()

        def renew() -> None:
            while not done.wait(RENEW_SECONDS):
                with suppress(OSError):
                    os.utime(own)

        own.touch()
        try:
            now = own.stat().st_mtime  # by the disk's clock, like the others
            for lease in set(self.bookkeeping.glob("lease-*")) - {own}:
                with suppress(FileNotFoundError), lease.open("rb") as file:  # which refreshes NFS's cache
                    if abs(now - os.fstat(file.fileno()).st_mtime) < LEASE_SECONDS:
                        raise SweepError(
                            f"another run is using {self.root}, from {lease.name.removeprefix('lease-')}; "
                            f"wait for it, or stop it. If it was killed, try again in {LEASE_SECONDS} s"
                        )
            threading.Thread(target=renew, daemon=True).start()
            yield
        finally:
            done.set()
            own.unlink(missing_ok=True)
