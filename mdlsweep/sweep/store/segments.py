"""The append-only store of cells: one segment file for each job and kind."""

import itertools
import json
import mmap
import os
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.files import write_atomically
from mdlsweep.sweep.store.folder import FORMAT_VERSION, check_format
from mdlsweep.sweep.store.records import Cells, Frame, frames

CHUNK_BYTES = 16_000_000
SYNC_SECONDS = 5


@dataclass
class Segment:
    """A store file. `damaged` is known once it has been read to its end."""

    path: Path
    header: dict[str, Any] = field(default_factory=dict)
    damaged: bool = False

    def recipe(self, code: int) -> dict[str, Any]:
        """The description that a row's code stands for."""
        return dict(self.header["recipes"][f"{code:016x}"])

    def intact_frames(self) -> Iterator[Frame]:
        """The frames of cells. Without its header, a file has none that can be trusted."""
        with self.path.open("rb") as file:
            if os.fstat(file.fileno()).st_size == 0:
                self.damaged = True
                return
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                stream = frames(data)
                first = next(stream)
                if first is None or first.rows:
                    self.damaged = True
                    return
                self.header = json.loads(first.text)
                check_format(self.header["format_version"], self.path)
                for frame in stream:
                    if frame is None:
                        self.damaged = True
                    elif frame.rows:
                        yield frame

    def chunks(self) -> Iterator[Cells]:
        """The cells, many frames at a time: NumPy's cost for each call would dominate otherwise."""
        batch, size = [], 0
        for frame in self.intact_frames():
            batch.append(frame)
            size += sum(map(len, frame))
            if size > CHUNK_BYTES:
                yield Cells.decode(batch, self.header["layout"])
                batch, size = [], 0
        if batch:
            yield Cells.decode(batch, self.header["layout"])


def cell_files(folder: Path) -> list[Path]:
    """The store files in a folder. Hidden ones, such as the `._*` that macOS adds, are none."""
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in paths if path.suffix == ".cells" and not path.name.startswith(".")]


def segments(store: Path, kind: str | None = None, prefix: str = "") -> list[Segment]:
    """The store's files of one kind or of all, oldest run first."""
    kinds = [store / kind] if kind else sorted(store.iterdir()) if store.is_dir() else []
    return [Segment(path) for each in kinds for path in cell_files(each) if path.name.startswith(prefix)]


def header_frame(header: Mapping[str, Any]) -> bytes:
    return Frame(b"", b"", json.dumps({**header, "format_version": FORMAT_VERSION}).encode()).encode()


class Writer:
    """A new segment. A record that is appended survives the death of this process."""

    def __init__(self, store: Path, kind: str, prefix: str, header: Mapping[str, Any]) -> None:
        self.path = store / kind / f"{prefix}{uuid.uuid4().hex[:8]}.cells"
        write_atomically(self.path, [header_frame(header)])
        self._file = self.path.open("ab", buffering=0)
        self._synced = time.monotonic()

    def append(self, record: bytes) -> None:
        end = self._file.tell()
        try:
            rest = memoryview(record)
            while rest:
                rest = rest[self._file.write(rest) :]
            if time.monotonic() - self._synced > SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            self._file.truncate(end)
            raise SweepError(
                f"cannot write {self.path}: {error.strerror}. Stored cells are safe; make room and run again."
            ) from None

    def close(self) -> None:
        with self._file:
            os.fsync(self._file.fileno())


def add_segment(folder: Path, run: str, header: Mapping[str, Any], cells: Cells) -> None:
    """Store cells in a new file, which is whole or absent."""
    write_atomically(folder / f"{run}.cells", [header_frame(header), cells.encode()])


def keep_only(segment: Segment, keep: Callable[[Cells], np.ndarray]) -> None:
    """Rewrite a file with the cells for which `keep` is true, or remove it if there are none."""
    masks = [keep(cells) for cells in segment.chunks()]
    if all(mask.all() for mask in masks):
        return
    if any(mask.any() for mask in masks):
        kept = (cells.select(mask).encode() for cells, mask in zip(segment.chunks(), masks, strict=True))
        write_atomically(segment.path, itertools.chain([header_frame(segment.header)], kept))
    else:
        segment.path.unlink()


def repair(segment: Segment, quarantine: Path) -> None:
    """Keep a damaged file's intact cells in the store, and set the file itself aside."""

    def intact() -> Iterator[bytes]:
        yield header_frame(segment.header)
        yield from (frame.encode() for frame in segment.intact_frames())

    if segment.header:
        write_atomically(segment.path.with_stem(f"{segment.path.stem}r"), intact())
    quarantine.mkdir(exist_ok=True)
    segment.path.replace(quarantine / segment.path.name)
