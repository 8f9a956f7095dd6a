"""The one driver of a run: plan, compute, build the cubes, and report on them.

`run` takes the steps in turn. Under Snakemake the Snakefile takes the first, and a job takes each of the
others. So each step imports its heavy libraries itself.
"""

import json
import shutil
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsweep.errors import SweepError
from mdlsweep.files import write_atomically
from mdlsweep.plugins import Function, find
from mdlsweep.statuses import MISSING
from mdlsweep.sweep.config.file import record_owner
from mdlsweep.sweep.config.studies import Config, StudyConfig
from mdlsweep.sweep.cubes import integrity
from mdlsweep.sweep.keys.fingerprint import digest
from mdlsweep.sweep.keys.methods import difference
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.keys.running_code import check_own_code
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.planning import Plan, make_plan
from mdlsweep.sweep.plan.resources import all_cores
from mdlsweep.sweep.plan.shards import PlannedRun, plan_jobs, write_plan
from mdlsweep.sweep.plan.timings import Timings
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.manifest import read_manifest
from mdlsweep.workflow.installation import PACKAGE

if TYPE_CHECKING:
    from distributed import Client

#: A further process must build this many cubes to be worth its start.
CUBES_PER_PROCESS = 12


def outdated(plan: Plan) -> list[str]:
    """The studies whose cubes a plan builds."""
    return [item.study.name for item in plan.studies if not item.current]


@contextmanager
def started(config: Config, sharded: bool, elsewhere: bool = False) -> Iterator[tuple[Plan, PlannedRun]]:
    """Hold the results folder, with a new plan written in it for the other steps to read."""
    folder = Folder(config.results)
    with folder.locked():
        plan = make_plan(config, elsewhere)
        planned, shards = plan_jobs(plan, sharded)
        write_plan(plan, planned, shards)
        record_owner(config)
        write_atomically(folder.outdated, [json.dumps(outdated(plan)).encode()])
        yield plan, planned


def change_since_last_run(config: Config) -> str:
    """In words, why a folder's latest run is not of this config, with today's code and data; or nothing."""
    manifest = read_manifest(Folder(config.results))
    if set(manifest.keys) != {study.name for study in config.studies}:
        return "it lists other studies"
    for now in map(key_study, config.studies):
        then = manifest.study(now.name)
        if manifest.study_config(now.name, plugin=str).resolved() != now.config.resolved():
            return f"{now.name}: its keys changed"
        for axis in (axis for axis, labels in now.keys.labels.items() if labels != then.keys.labels[axis]):
            return f"{now.name}: the file behind a {axis} changed"
        _, distinct = np.unique(then.recipe_codes - now.recipe_codes, return_index=True)
        for index in zip(*np.unravel_index(distinct, now.config.shape), strict=True):
            if change := difference(then.recipe(index), now.recipe(index)):
                return f"{now.name}: {change}"
    return ""


def _stage_cube(study: Study, folder: Folder) -> None:
    from mdlsweep.sweep.cubes.assembly import assemble
    from mdlsweep.sweep.cubes.zarr_files import write_cube

    check_own_code(study.keys.assembly)
    cube = assemble(study, folder)
    if missing := int((cube["status"] == MISSING).sum()):
        raise SweepError(f"the store lacks {missing:,} cells of {study.name}; run the sweep again")
    write_cube(cube, folder.staged(study.name))


def stage_cubes(folder: Folder, cores: int, names: Sequence[str] = ()) -> Sequence[str]:
    """Build these cubes aside, by default the outdated ones, so that one rename publishes each."""
    from joblib import Parallel, delayed

    changing = [] if names else json.loads(folder.outdated.read_bytes())
    names, manifest = names or changing, read_manifest(folder)
    processes = max(1, min(cores, len(names) // CUBES_PER_PROCESS))
    Parallel(processes)(delayed(_stage_cube)(manifest.study(name), folder) for name in names)
    if changing:
        _remove_report(folder)
    for cube in filter(Path.exists, map(folder.cube, names)):  # deleting one in place could leave half of it
        shutil.rmtree(cube.rename(folder.runs / f"retired-{uuid.uuid4().hex}"))
    return names


def _checksum(path: Path) -> int | None:
    return zlib.crc32(path.read_bytes()) if path.is_file() else None


def _claims(studies: Iterable[StudyConfig]) -> dict[str, list[Function]]:
    """The `claim_<name>` functions in the files that each study names."""
    found = {study.name: find(study.settings.plugins).values() for study in studies}
    return {name: [each for each in functions if each.sort == "claim"] for name, functions in found.items()}


def _report_inputs(cubes: Iterable[Mapping[Any, Any]], claims: Mapping[str, list[Function]]) -> str:
    """A digest of the cubes, given their attributes, and of the code that reports on them."""
    code = [PACKAGE / part for part in ("report", "analysis", "theory")]
    files = sorted(path for part in code for path in part.rglob("*.*") if "__pycache__" not in path.parts)
    marks = [[cube.get(key) for key in ("digest", "store_checksum", "failures", "adopted")] for cube in cubes]
    plugins = [[name, each.plugin.identity] for name, functions in claims.items() for each in functions]
    return digest([marks, list(map(_checksum, files)), plugins])


def stored_studies(folder: Folder) -> list[StudyConfig]:
    manifest = read_manifest(folder)
    return [manifest.study(name).config for name in manifest.keys]


def build_report(folder: Folder, cores: int, trusted: Iterable[StudyConfig] | None = None) -> Path:
    """`trusted` are the studies, if users' claims may run. Else the page shows them as last judged."""
    from mdlsweep.report.page import write_report
    from mdlsweep.sweep.cubes.load import load

    tree = load(folder.root, partial=True)
    claims = None if trusted is None else _claims(trusted)
    page = write_report(tree, folder.root, claims=claims, cores=cores)
    figures = [path for name in tree.children for path in (folder.root / "figures" / name).glob("*.*")]
    shutil.rmtree(folder.figure_copies, ignore_errors=True)
    folder.figure_copies.mkdir(parents=True)
    for path in figures:
        if path.suffix == ".png":
            (copies := folder.figure_copies / path.parent.name).mkdir(exist_ok=True)
            shutil.copy(path, copies)
    outputs = {
        str(path.relative_to(folder.root)): _checksum(path) for path in [page, folder.findings, *figures]
    }
    inputs = _report_inputs((cube.attrs for cube in tree.children.values()), claims or {})
    stamp = {"inputs": inputs, "outputs": outputs}
    write_atomically(folder.report_stamp, [json.dumps(stamp).encode()])
    return page


def report_is_current(config: Config) -> bool:
    folder = Folder(config.results)
    try:
        stamp = json.loads(folder.report_stamp.read_bytes())
    except (OSError, ValueError):
        return False
    intact = all(_checksum(folder.root / name) == checksum for name, checksum in stamp["outputs"].items())
    cubes = (integrity.attributes(folder.cube(study.name)) for study in config.studies)
    return intact and stamp["inputs"] == _report_inputs(cubes, _claims(config.studies))


def _remove_report(folder: Folder) -> None:
    if folder.report.exists() or folder.findings.exists():
        from mdlsweep.report.page import remove_report

        remove_report(folder.root)


def has_finished(plan: Plan) -> bool:
    """Whether every cube and the report are built, without a failed cell."""
    studies = [item.study for item in plan.studies]
    built = all(integrity.is_finished(plan.folder.cube(each.name), each.keys.digest) for each in studies)
    return built and report_is_current(plan.config)


def record_duration(plan: Plan, planned: PlannedRun, began: float) -> None:
    """`plan` learns from a finished run on this machine what is spent beyond the cells."""
    if planned.shards == 1:
        Timings.record_run(plan.folder, planned.name, time.time() - began)


def print_findings(plan: Plan) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    folder = plan.folder
    table = Table("study", "finding", box=box.SIMPLE_HEAD)
    previous = None
    for row in json.loads(folder.findings.read_bytes()):
        table.add_row("" if row["study"] == previous else row["study"], row["finding"])
        previous = row["study"]
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    console.print("Cubes:", *(str(folder.cube(study.name)) for study in plan.config.studies), soft_wrap=True)
    console.print(f"Report: {folder.report}", soft_wrap=True)


def run(config: Config, cores: int | None, client: "Client | None" = None, report: bool = True) -> Plan:
    """Take every step in this process, by default on all cores. With 0 it computes the cells itself."""
    from mdlsweep.sweep.execute.shard import compute_shard

    began, cores = time.time(), all_cores() if cores is None else cores
    cores = min(cores, config.run.cpus or cores)
    with started(config, sharded=False, elsewhere=client is not None) as (plan, planned):
        folder = plan.folder
        if planned.shards:
            compute_shard(folder, planned.name, 0, client or planned.scheduler or cores)
        for name in stage_cubes(folder, cores):
            folder.staged(name).rename(folder.cube(name))
        if not report_is_current(config):
            _remove_report(folder)
            if report:
                build_report(folder, max(1, cores), config.studies)
        if report and has_finished(plan):
            record_duration(plan, planned, began)
    return plan


def check_cells(folder: Folder) -> None:
    """The last step, so that a failed cell fails the run only once everything else is built."""
    integrity.check_cells(map(folder.cube, read_manifest(folder).keys))
