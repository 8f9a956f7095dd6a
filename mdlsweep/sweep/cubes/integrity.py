"""What a cube says of itself, read without Zarr: its attributes and the checksums of its files."""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.axes import spell_point
from mdlsweep.sweep.store.folder import check_format

METADATA = "zarr.json"


def checksums(cube: Path) -> dict[str, int]:
    files = sorted(path for path in cube.glob("*/**/*") if path.is_file())
    return {path.relative_to(cube).as_posix(): zlib.crc32(path.read_bytes()) for path in files}


def attributes(cube: Path) -> dict[str, Any]:
    """A cube's attributes; none if it is absent, unreadable or not ours."""
    try:
        found = dict(json.loads((cube / METADATA).read_bytes())["attributes"])
    except (OSError, ValueError, LookupError):
        return {}
    check_format(found.get("format_version", 0), cube)
    return found if "checksums" in found else {}


def is_finished(cube: Path, digest: str) -> bool:
    """Whether this was built as the cube of a study with that digest, with no cell left to do."""
    found = attributes(cube)
    return found.get("digest") == digest and not found["unfinished_cells"]


def spell_checksum(total: int) -> str:
    return f"{total % 2**64:016x}"


def is_current(cube: Path, digest: str, store_checksum: str) -> bool:
    """Whether it is finished, shows the values that the store has now, and is still whole."""
    found = attributes(cube)
    if not is_finished(cube, digest) or found["store_checksum"] != store_checksum:
        return False
    return bool(json.loads(found["checksums"]) == checksums(cube))


def check_cells(cubes: Iterable[Path]) -> None:
    """Fail, with the first traceback, if any cell of these cubes did."""
    problems = []
    for cube in cubes:
        found = attributes(cube)
        if count := found.get("unfinished_cells"):
            first, name = json.loads(found["failures"])[0], cube.stem
            cell = spell_point(first["cell"])
            problems.append(f"{count:,} cells of {name} failed. The first is {cell}:\n{first['traceback']}")
    if problems:
        raise SweepError("\n".join([*problems, "All other cells are stored; a rerun tries only these."]))
