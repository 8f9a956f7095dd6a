"""The steps of a frozen run, as Snakemake's jobs and `mdlsweep.run` both take them.

Each imports its heavy libraries itself, so that a job pays for its own step only.
"""

import shutil
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from mdlsweep.errors import SweepError
from mdlsweep.statuses import MISSING
from mdlsweep.sweep.cubes import integrity
from mdlsweep.sweep.keys.running_code import check_own_code
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.store.folder import Folder

if TYPE_CHECKING:
    pass


def stage_cube(study: Study, folder: Folder, staged: Path) -> None:
    """Build a study's cube aside, and clear its place, so that one rename publishes it."""
    from mdlsweep.sweep.cubes.assembly import assemble, write_cube

    check_own_code(study.keys.assembly)
    cube = assemble(study, folder)
    if missing := int((cube["status"] == MISSING).sum()):
        raise SweepError(f"the store lacks {missing:,} cells of {study.name}; run the sweep again")
    write_cube(cube, staged)
    if not integrity.is_current(folder.cube(study.name), study.keys.digest, cube.attrs["store_checksum"]):
        retire(folder.cube(study.name), folder)


def retire(cube: Path, folder: Folder) -> None:
    """Remove a cube in one step: deleting it in place could leave half of it."""
    if cube.exists():
        folder.runs.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(cube.rename(folder.runs / f"retired-{uuid.uuid4().hex}"))
