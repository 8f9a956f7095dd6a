"""What the Snakefile knows of a sweep. Importing this loads no SciPy, Numba, xarray, Zarr or distributed.

All that mdlsweep takes from Snakemake's `workflow` object, whose attributes are no public interface, is in
`_Session`. That is why `pyproject.toml` bounds Snakemake's version.
"""

import atexit
import copy
import json
import logging
import os
import re
import shlex
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
from snakemake.io import IOFile
from snakemake.logging import logger
from snakemake.utils import update_config

from mdlsweep.errors import SweepError
from mdlsweep.files import write_atomically
from mdlsweep.sweep.config.file import from_file, read_config, read_yaml
from mdlsweep.sweep.config.studies import parse_config, results_folder
from mdlsweep.sweep.plan.planning import Plan, make_plan
from mdlsweep.sweep.plan.resources import Request
from mdlsweep.sweep.plan.shards import PlannedRun, plan_jobs
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.workflow import driver, process
from mdlsweep.workflow.installation import CONFIGS, job_command

#: The output of the rule `assemble`.
STAGED = "cubes.staged"
#: What Snakemake says even when told to be quiet, and its account of a job that has given its own.
CHATTER = re.compile(
    "Assuming unrestricted|Building DAG|Using shell|Conda environments: ignored|Select jobs|Execute "
    "|Touching output|Job rate limit|Removing output files|Job failed, going on|Complete log|Elapsed time"
    "|Exiting because a job|WorkflowError:\nAt least one job"
    f"|RuleException:.*exit status {process.REFUSED}\\.",
    re.DOTALL,
)
#: What Snakemake expands in a path, and what its cluster executors leave to a shell.
PATTERN = re.compile(r"[{}\n]|<[a-z][a-z0-9_]*>")
SHELL_SYNTAX = re.compile(r"""['"`$\\]""")


@contextmanager
def _refusing() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback."""
    try:
        yield
    except (SweepError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)


class _Session:
    """How Snakemake was started."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_job = not workflow.is_main_process  # on a cluster, a job parses the Snakefile again
        self.is_module = not workflow.modifier.is_main_snakefile()
        #: The list itself: Snakemake hands it to cluster jobs as it then stands.
        self.config_files: list[Path] = workflow.overwrite_configfiles

    @property
    def executes(self) -> bool:
        """Like what follows, this is known only once the Snakefile has been parsed."""
        return bool(self._workflow.executor_plugin and not self._workflow.dryrun and not self._workflow.touch)

    @property
    def local_cores(self) -> int | None:
        """None if jobs go to a cluster."""
        return int(self._workflow.resource_settings.cores or 1) if self._workflow.local_exec else None

    @property
    def shares_disk(self) -> bool:
        storage = self._workflow.storage_settings
        shared = set(map(str, storage.shared_fs_usage))
        return not storage.default_storage_provider and {"input-output", "sources"} <= shared

    def last_inputs(self, output: str) -> list[str]:
        """What a file was made from. A current one must keep these, or the change would trigger a rerun."""
        return [] if self.is_job else list(self._workflow.persistence.input(IOFile(output)) or [])

    def force(self, files: Iterable[str]) -> None:
        if self._workflow.dag is not None:
            self._workflow.dag.forcefiles.update(files)


def _refuse_path(path: Path, syntax: re.Pattern[str], reader: str) -> None:
    if found := syntax.search(str(path)):
        raise SweepError(f"results: {reader} cannot take a path with {found[0]!r} in it, as {path} has")


def _redate(cubes: Iterable[Path]) -> None:
    """Snakemake fails a job whose input is dated ahead, as a copy from another machine may be."""
    for path in (path for cube in cubes for path in (cube, cube / ".snakemake_timestamp")):
        if path.exists() and path.stat().st_mtime > time.time():
            os.utime(path)


class Sweep:
    """The paths, inputs and resources of the rules.

    Snakemake's own tests of freshness, by times and by `.snakemake/`, can pass an outdated cube. So the
    driver plans from the store and the cubes, and forces the jobs that the plan calls for. Cluster jobs
    only read the plan that the driver wrote.
    """

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._session = _Session(workflow)
        self._outdated: list[str] = []
        self.studies: list[str] = []
        with _refusing():
            raw = copy.deepcopy(dict(config))
            if not (self._session.is_module or self._session.is_job):
                raw = self._own_config(raw)
            self._folder = folder = Folder(results_folder(raw))
            _refuse_path(folder.root, PATTERN, "Snakemake")
            if not self._session.is_job:
                self._raw, self._config = raw, parse_config(raw)
                self.studies = [study.name for study in self._config.studies]
        if not (self._session.is_module or self._session.is_job or logger.isEnabledFor(logging.DEBUG)):
            logger.addFilter(lambda record: not CHATTER.match(str(record.msg)))
        self.runs = str(folder.runs)
        self.cube, self.report = str(folder.cube("{study}")), str(folder.report)
        self.figures = str(folder.figure_copies)
        # Snakemake imports pandas to record a parameter, unless that is a function of the job's files.
        self.params = {
            "command": lambda wildcards, output: shlex.join(job_command()),
            "results": lambda wildcards, output: str(folder.root),
        }

    def _own_config(self, raw: dict[str, Any]) -> dict[str, Any]:
        """A user's file counts alone: `configfile:` would merge the default's studies into it."""
        for path in self._session.config_files:
            read_yaml(path)  # Snakemake's reader drops repeated keys in silence
        if self._session.config_files:
            return from_file(raw, Path(os.path.relpath(self._session.config_files[-1])))
        default = read_config(CONFIGS / "default.yaml")
        update_config(default, raw)
        return default

    @cached_property
    def _run(self) -> PlannedRun:
        """The run, planned when Snakemake first asks for a job's inputs: only then is its purpose known."""
        with _refusing():
            if self._session.is_job:
                return PlannedRun.read(self._folder)
            if not self._session.shares_disk:
                raise SweepError(
                    "jobs must see the results folder on a disk that they share, so Snakemake's storage "
                    "providers and executors without one cannot work; use a Dask cluster (run.scheduler)"
                )
            if self._session.executes:
                plan, run = self._start()
            else:
                run, _ = plan_jobs(plan := make_plan(self._config))
            self._outdated = [self.cube.format(study=name) for name in driver.outdated(plan)]
            if self._outdated or not driver.report_is_current(self._config):
                self._session.force([*self._outdated, self.report])
        return run

    def _start(self) -> tuple[Plan, PlannedRun]:
        folder, held = self._folder, ExitStack()
        if not self._session.local_cores:
            _refuse_path(folder.root.absolute(), SHELL_SYNTAX, "a cluster executor")
        atexit.register(held.close)
        plan, run = held.enter_context(driver.started(self._config, sharded=True))
        held.callback(self._conclude, plan, run)
        process.print_any_text()
        _redate(map(folder.cube, self.studies))
        if not self._session.is_module:  # the user may edit their file while jobs wait in a queue
            snapshot = folder.runs.absolute() / run.name / "config.json"
            write_atomically(snapshot, [json.dumps(self._raw, default=str).encode()])
            self._session.config_files[:] = [snapshot]
        return plan, run

    def _conclude(self, plan: Plan, run: PlannedRun) -> None:
        with suppress(SweepError):  # say, a plugin is being edited; the run's own status stands
            if driver.has_finished(plan):
                driver.print_findings(plan)
                if self._session.local_cores and not self._session.is_module:
                    driver.record_duration(plan, run, began=psutil.Process().create_time())

    def stop_on_signals(self) -> None:
        """By itself Snakemake waits for running jobs, which may take days."""

        def stop() -> None:
            process.on_stop(lambda: None)
            logger.disabled = bool(self._session.local_cores)  # it would report each job as an error
            process.signal_children(signal.SIGTERM)
            print(process.STOPPING, file=sys.stderr)
            raise KeyboardInterrupt

        process.on_stop(stop)

    def shard_markers(self, wildcards: Any) -> list[str]:
        if wildcards.run != self._run.name:
            return self._session.last_inputs(f"{self.runs}/{wildcards.run}/{STAGED}")
        return [f"{self.runs}/{self._run.name}/shard-{shard}.done" for shard in range(self._run.shards)]

    def staged_marker(self, wildcards: Any) -> list[str]:
        marker, cube = f"{self.runs}/{self._run.name}/{STAGED}", self.cube.format(study=wildcards.study)
        if cube in self._outdated:
            return [marker]
        return [path for path in self._session.last_inputs(cube) if path.endswith(STAGED)]

    def staged(self, wildcards: Any, output: Any) -> str:
        return str(self._folder.staged(wildcards.study))

    def cubes(self, _: Any) -> list[str]:
        return [self.cube.format(study=name) for name in self.studies] if self._run else []

    def targets(self, _: Any) -> list[str]:
        checked = f"{self.runs}/{self._run.name}/checked"
        return [*self.cubes(None), self.report, *([checked] if self._outdated else [])]

    def _request(self, wildcards: Any) -> Request:
        requests = self._run.requests
        return requests.get(f"shard {wildcards.get('shard')}", requests["report"])

    @property
    def resources(self) -> dict[str, Callable[..., int]]:
        return {
            "cpus_per_task": lambda wildcards: self._request(wildcards).cpus,
            "mem_mb": lambda wildcards, attempt: self._request(wildcards).on_attempt(attempt).megabytes,
            "runtime": lambda wildcards, attempt: self._request(wildcards).on_attempt(attempt).minutes,
        }

    def threads(self, wildcards: Any) -> int:
        """On this machine, every core that Snakemake was given; on a cluster, what the job asks for."""
        only_feeds_workers = self._run.scheduler and wildcards.get("shard")
        if self._session.is_job or only_feeds_workers or not self._session.local_cores:
            return self._request(wildcards).cpus
        return self._config.run.cpus or self._session.local_cores

    def cores(self, wildcards: Any, threads: int, resources: Any) -> int:
        """In a cluster job Snakemake may have capped `threads` at the login node's cores."""
        return int(resources.cpus_per_task if self._session.is_job else threads)
