"""The report of a results folder: building it, knowing whether it is current, and printing its summary."""

import json
import shutil
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mdlsweep.sweep.cubes import integrity
from mdlsweep.sweep.keys.fingerprint import ROOT, digest
from mdlsweep.sweep.store.folder import Folder, write_atomically


def _checksum(path: Path) -> int | None:
    return zlib.crc32(path.read_bytes()) if path.is_file() else None


def _inputs(cubes: Iterable[Mapping[Any, Any]]) -> str:
    """A digest of the cubes, given their attributes, and of the code that reports on them."""
    code = [ROOT / "mdlsweep" / part for part in ("report", "analysis", "theory")]
    files = sorted(path for part in code for path in part.rglob("*.*") if "__pycache__" not in path.parts)
    marks = [[cube.get(key) for key in ("digest", "store_checksum", "failures", "adopted")] for cube in cubes]
    return digest([marks, list(map(_checksum, files))])


def _stamp(folder: Folder) -> Path:
    return folder.work / "report.json"


def figure_copies(folder: Folder) -> Path:
    """For `snakemake --report`. Snakemake empties a declared folder, and users keep files in `figures`."""
    return folder.work / "figures"


def build_report(folder: Folder) -> Path:
    from mdlsweep.report.page import write_report
    from mdlsweep.sweep.cubes.load import load

    tree = load(folder.root, partial=True)
    page = write_report(tree, folder.root)
    figures = [path for name in tree.children for path in (folder.root / "figures" / name).glob("*.*")]
    shutil.rmtree(figure_copies(folder), ignore_errors=True)
    figure_copies(folder).mkdir(parents=True)
    for path in figures:
        if path.suffix == ".png":
            (copies := figure_copies(folder) / path.parent.name).mkdir(exist_ok=True)
            shutil.copy(path, copies)
    outputs = {
        str(path.relative_to(folder.root)): _checksum(path) for path in [page, folder.findings, *figures]
    }
    stamp = {"inputs": _inputs(cube.attrs for cube in tree.children.values()), "outputs": outputs}
    write_atomically(_stamp(folder), [json.dumps(stamp).encode()])
    return page


def report_is_current(folder: Folder, studies: Iterable[str]) -> bool:
    try:
        stamp = json.loads(_stamp(folder).read_bytes())
    except (OSError, ValueError):
        return False
    intact = all(_checksum(folder.root / name) == checksum for name, checksum in stamp["outputs"].items())
    return intact and stamp["inputs"] == _inputs(integrity.attributes(folder.cube(name)) for name in studies)


def print_summary(folder: Folder, studies: Iterable[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table("study", "finding", box=box.SIMPLE_HEAD)
    previous = None
    for row in json.loads(folder.findings.read_bytes()):
        table.add_row("" if row["study"] == previous else row["study"], row["finding"])
        previous = row["study"]
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    console.print("Cubes:", *(str(folder.cube(name)) for name in studies), soft_wrap=True)
    console.print(f"Report: {folder.report}", soft_wrap=True)
