"""Running a sweep from Python."""

import os
import subprocess
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.studies import parse_config, read_config
from mdlsweep.sweep.cubes.integrity import check_cells
from mdlsweep.sweep.execute.shard import compute_shard
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.sweep.plan.shards import draft, freeze
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.workflow import driver
from mdlsweep.workflow.installation import job_command
from mdlsweep.workflow.reporting import build_report, report_is_current

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client


def _compute_in_a_job(folder: Folder, run: str, cores: int) -> None:
    """A process of its own runs today's code, and spares scripts the `__main__` guard that Dask needs."""
    log = folder.runs / run / "shard-0.log"
    options = {"results": folder.root, "log": log, "run": run, "shard": 0, "cores": cores}
    code = subprocess.run([*job_command(), "compute", *(f"--{k}={v}" for k, v in options.items())]).returncode
    if code:
        said = log.read_text().splitlines()[-1:] if code == 1 and log.exists() else []
        raise SweepError("".join(said) or f"the job that computes cells ended with status {code}; see {log}")


def run(
    config: str | os.PathLike[str] | Mapping[str, Any],
    client: "Client | None" = None,
    *,
    cores: int | None = None,
    report: bool = True,
) -> "xr.DataTree":
    """Compute what a config's results folder lacks, without Snakemake, and return its cubes.

    config: a YAML file, or a mapping of the same form.
    client: a Dask client to compute with. By default, `run.scheduler` or a new local cluster.
    cores: the size of a local cluster. By default, all that this process may use.
    report: whether to build the report. If not, one that is outdated is removed.
    """
    from dask.system import CPU_COUNT

    from mdlsweep.sweep.cubes.load import load

    parsed = parse_config(config if isinstance(config, Mapping) else read_config(config))
    folder, names = Folder(parsed.results), [study.name for study in parsed.studies]
    with folder.locked():
        plan = make_plan(parsed, elsewhere=client is not None)
        frozen, shards = draft(plan, sharded=False)
        freeze(plan, frozen, shards)
        if shards and client:
            compute_shard(folder, frozen.name, 0, client)
        elif shards:
            _compute_in_a_job(folder, frozen.name, cores or CPU_COUNT)
        for study in (item.study for item in plan.studies if not item.current):
            driver.stage_cube(study, folder, staged := folder.runs / frozen.name / f"{study.name}.zarr")
            if not folder.cube(study.name).exists():
                staged.rename(folder.cube(study.name))
        if not report_is_current(folder, names):
            folder.report.unlink(missing_ok=True)
            if report:
                build_report(folder)
        check_cells(map(folder.cube, names))
        return load(folder.root)
