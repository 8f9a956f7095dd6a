"""The bytes of a store file: checksummed frames, each holding a batch of cells. See docs/format.md."""

import mmap
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdlsweep.statuses import OK

MAGIC = b"\x89MDL"
CHECKSUM = struct.Struct("<I")
SIZES = struct.Struct("<3Q")
HEAD = len(MAGIC) + CHECKSUM.size + SIZES.size

Layout = Mapping[str, Sequence[str]]


class Frame(NamedTuple):
    rows: bytes
    vectors: bytes
    text: bytes

    def encode(self) -> bytes:
        body = SIZES.pack(*map(len, self)) + b"".join(self)
        return MAGIC + CHECKSUM.pack(zlib.crc32(body)) + body


def frames(data: bytes | mmap.mmap) -> Iterator[Frame | None]:
    """The intact frames, and None for each stretch of bytes that is not one."""
    start = 0
    while 0 <= start < len(data):
        head = data[start : start + HEAD]
        if len(head) == HEAD and head.startswith(MAGIC):
            rows, vectors, text = SIZES.unpack_from(head, HEAD - SIZES.size)
            stop = start + HEAD + rows + vectors + text
            body = data[start + HEAD : stop] if stop <= len(data) else b""
            if (zlib.crc32(body, zlib.crc32(head[-SIZES.size :])),) == CHECKSUM.unpack_from(head, len(MAGIC)):
                yield Frame(body[:rows], body[rows : rows + vectors], body[rows + vectors :])
                start = stop
                continue
        yield None
        start = data.find(MAGIC, start + 1)


def row_type(layout: Layout) -> np.dtype:
    return np.dtype(
        [
            ("coordinates", "<u8", (len(layout["axes"]),)),
            ("recipe", "<u8"),
            ("status", "<u4"),
            ("length", "<u4"),
            ("scalars", "<f8", (len(layout["scalars"]),)),
        ]
    )


@dataclass(frozen=True)
class Cells:
    """Stored cells. `vectors` has a column for each stored vector, and `length` rows for each cell."""

    rows: np.ndarray
    vectors: np.ndarray
    notes: Sequence[str]  # a reason or a traceback for each cell that is not ok, in order

    @classmethod
    def decode(cls, batch: Sequence[Frame], layout: Layout) -> "Cells":
        rows = np.frombuffer(b"".join(frame.rows for frame in batch), row_type(layout))
        vectors = np.frombuffer(b"".join(frame.vectors for frame in batch), "<f8")
        texts = (zlib.decompress(frame.text).decode() for frame in batch if frame.text)
        notes = [note for text in texts for note in text.split("\0")]
        return cls(rows, vectors.reshape(int(rows["length"].sum()), len(layout["vectors"])), notes)

    def encode(self) -> bytes:
        text = "\0".join(note.replace("\0", " ") for note in self.notes).encode(errors="replace")
        packed = zlib.compress(text) if self.notes else b""
        return Frame(self.rows.tobytes(), self.vectors.astype("<f8").tobytes(), packed).encode()

    @cached_property
    def note_column(self) -> np.ndarray:
        column = np.full(len(self.rows), "", dtype=object)
        column[self.rows["status"] != OK] = self.notes
        return column

    def select(self, keep: np.ndarray) -> "Cells":
        """The cells where `keep` is true."""
        notes = self.note_column[keep & (self.rows["status"] != OK)]
        return Cells(self.rows[keep], self.vectors[np.repeat(keep, self.rows["length"])], list(notes))
