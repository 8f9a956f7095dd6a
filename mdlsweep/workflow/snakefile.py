"""What the Snakefile knows of a sweep. Importing this loads no SciPy, Numba, xarray, Zarr or distributed."""

import atexit
import copy
import shlex
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
from snakemake.io import IOFile
from snakemake.logging import logger
from snakemake.settings.enums import Quietness
from snakemake.utils import update_config

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.studies import parse_config, read_config, results_folder, with_results
from mdlsweep.sweep.config.yaml_file import read_yaml
from mdlsweep.sweep.cubes import integrity
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.sweep.plan.resources import Request
from mdlsweep.sweep.plan.shards import FrozenRun, draft, freeze
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.workflow.installation import CONFIGS, job_command
from mdlsweep.workflow.reporting import figure_copies, print_summary, report_is_current

#: What Snakemake says of its progress even when told not to.
CHATTER = (
    "Select jobs",
    "Execute ",
    "Touching output",
    "Using shell",
    "Conda environments: ignored",
    "Building DAG",
)


@contextmanager
def _refusing() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback."""
    try:
        yield
    except (SweepError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)


def stop_jobs_on_signals() -> None:
    """By itself Snakemake waits for running jobs, which may take days."""

    def stop(*_: object) -> None:
        for child in psutil.Process().children():
            with suppress(psutil.NoSuchProcess):
                child.terminate()
        print("Stopping. Finished cells are stored, and the same command resumes.", file=sys.stderr)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


def cancel_timers() -> None:
    """Snakemake's limiter of the job rate would hold up the exit for a second."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


class Sweep:
    """The paths, inputs and resources of the rules.

    Snakemake's own tests of freshness, by times and by `.snakemake/`, can pass an outdated cube. So the
    driver plans from the store and the cubes, and forces the jobs that the plan calls for. Cluster jobs
    parse the Snakefile again, and only read what the driver froze.
    """

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        self._outdated: list[str] = []
        self._lock = ExitStack()
        with _refusing():
            raw = copy.deepcopy(dict(config))
            if workflow.modifier.is_main_snakefile():
                raw = self._own_config(raw)
            self._folder = Folder(results_folder(raw))
            if workflow.is_main_process:
                self._config = parse_config(raw)
        if Quietness.PROGRESS in (workflow.output_settings.quiet or ()):
            logger.addFilter(lambda record: not str(record.msg).startswith(CHATTER))
        self.runs = str(self._folder.runs)
        self.cube = str(self._folder.cube("{study}"))
        self.report = str(self._folder.report)
        self.figures = str(figure_copies(self._folder))
        # Snakemake imports pandas to record a parameter, unless that is a function of the job's files.
        self.params = {
            "command": lambda wildcards, output: f"exec {shlex.join(job_command())}",
            "results": lambda wildcards, output: str(self._folder.root),
        }
        self.studies = [str(name) for name in raw["studies"]]

    def _own_config(self, raw: dict[str, Any]) -> dict[str, Any]:
        """A user's file counts alone: `configfile:` would merge the default's studies into it."""
        files = [Path(path) for path in self._workflow.overwrite_configfiles or ()]
        for path in files:
            read_yaml(path)  # Snakemake's reader drops repeated keys in silence
        if files:
            return with_results(raw, files[-1])
        default = read_config(CONFIGS / "default.yaml")
        update_config(default, raw)
        return default

    @cached_property
    def _run(self) -> FrozenRun:
        """The run, planned when Snakemake first asks for a job's inputs: only then is its purpose known."""
        workflow, folder = self._workflow, self._folder
        with _refusing():
            if not workflow.is_main_process:
                return FrozenRun.read(folder)
            executing = workflow.executor_plugin and not workflow.dryrun and not workflow.touch
            if executing:
                self._lock.enter_context(folder.locked())
            plan = make_plan(self._config)
            run, shards = draft(plan)
            if executing:
                freeze(plan, run, shards)
                atexit.register(self._close, {p.study.name: p.study.keys.digest for p in plan.studies})
        self._outdated = [str(folder.cube(item.study.name)) for item in plan.studies if not item.current]
        if self._outdated or not report_is_current(folder, self.studies):
            self._outdated.append(self.report)
        if workflow.dag is not None:
            workflow.dag.forcefiles.update(self._outdated)
        return run

    def _close(self, digests: Mapping[str, str]) -> None:
        folder = self._folder
        with self._lock:
            finished = all(
                integrity.is_finished(folder.cube(name), digest) for name, digest in digests.items()
            )
            if finished and report_is_current(folder, self.studies):
                print_summary(folder, self.studies)

    def _inputs(self, study: str, output: str, fresh: list[str]) -> list[str]:
        if not self._workflow.is_main_process:
            return []
        if self.cube.format(study=study) in self._outdated:
            return fresh
        # A current cube keeps the inputs that Snakemake recorded, or the change would trigger a rerun.
        return list(self._workflow.persistence.input(IOFile(output)) or [])

    def shard_markers(self, wildcards: Any) -> list[str]:
        markers = [f"{self.runs}/{self._run.name}/shard-{shard}.done" for shard in range(self._run.shards)]
        return self._inputs(wildcards.study, f"{self.runs}/{wildcards.run}/{wildcards.study}.built", markers)

    def built_marker(self, wildcards: Any) -> str:
        marker = f"{self.runs}/{self._run.name}/{wildcards.study}.built"
        inputs = self._inputs(wildcards.study, self.cube.format(study=wildcards.study), [marker])
        return inputs[0] if inputs else marker

    def cubes(self, _: Any = None) -> list[str]:
        return [self.cube.format(study=name) for name in self.studies] if self._run else []

    def targets(self, _: Any) -> list[str]:
        checked = [f"{self.runs}/{self._run.name}/checked"] if self._run.shards else []
        return [*self.cubes(), self.report, *checked]

    def resources(self, job: str) -> dict[str, Callable[..., int]]:
        """A rule's resources, for the job that a pattern of its wildcards names."""

        def request(wildcards: Any, attempt: int) -> Request:
            requests = self._run.requests
            return requests.get(job.format_map(dict(wildcards)), requests["report"]).on_attempt(attempt)

        return {
            "cpus_per_task": lambda wildcards, attempt: request(wildcards, attempt).cpus,
            "mem_mb": lambda wildcards, attempt: request(wildcards, attempt).megabytes,
            "runtime": lambda wildcards, attempt: request(wildcards, attempt).minutes,
        }

    def threads(self, wildcards: Any) -> int:
        """On this machine, every core that Snakemake was given; on a cluster, what the shard asks for."""
        if self._workflow.is_main_process and self._workflow.local_exec and not self._run.scheduler:
            return int(self._config.run.cpus or self._workflow.resource_settings.cores or 1)
        return self.resources("shard {shard}")["cpus_per_task"](wildcards, 1)

    def cores(self, wildcards: Any, threads: int, resources: Any) -> int:
        """In a cluster job Snakemake may have capped `threads` at the login node's cores."""
        return int(threads if self._workflow.is_main_process else resources.cpus_per_task)
