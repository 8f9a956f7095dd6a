"""`mdlsweep run`: starting Snakemake on our Snakefile, whatever else is in the working directory."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

from platformdirs import user_cache_path
from snakemake import cli

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.file import read_config
from mdlsweep.sweep.config.studies import KEYS, parse_config
from mdlsweep.sweep.store.folder import obstacle
from mdlsweep.workflow import driver, process
from mdlsweep.workflow.installation import PROFILES, SNAKEFILE

#: The results folder has a lock of its own, so a killed run resumes at once under any profile.
RESUMING = ["--nolock", "--rerun-incomplete"]


def _profile(name: str | None) -> str:
    """Ours, unless the user names one that they have. Snakemake would take any folder of that name."""
    if name is None:
        return str(PROFILES / "default")
    theirs = [folder for folder in (Path(name), Path("profiles", name)) if _is_profile(folder)]
    if found := theirs or [folder for folder in [PROFILES / name] if _is_profile(folder)]:
        return str(found[0])
    if name != "none":
        raise SweepError(f"--workflow-profile: there is no profile {name!r}; mdlsweep has default and slurm")
    return name


def _is_profile(path: Path) -> bool:
    if path.is_file():
        return path.suffix == ".yaml"
    return any(file.name.split(".")[0] in ("config", "profile") for file in path.glob("*.yaml"))


@contextmanager
def _briefly() -> Iterator[None]:
    """Snakemake announces its profile, and answers a wrong option with its whole usage or a traceback."""
    try:
        with redirect_stderr(said := io.StringIO()):
            yield
    except (Exception, SystemExit) as error:
        cause = re.split("[Ee]rror: ", said.getvalue())[-1] if isinstance(error, SystemExit) else str(error)
        raise SweepError(f"{cause.strip()} (see `snakemake --help`)") from None


def _run_without_snakemake(config: Path, cores: str | None) -> None:
    def stop() -> None:
        print(process.STOPPING, file=sys.stderr)
        process.stop_now()

    process.on_stop(stop)
    count = None if cores in (None, "all") else int(str(cores))
    plan = driver.run(parse_config(read_config(config)), count)
    driver.check_cells(plan.folder)
    driver.print_findings(plan)


def launch(config: Path, cores: str | None, extra: Sequence[str]) -> None:
    """Run in this process, so that a signal reaches Snakemake. `extra` are its options and targets."""
    with _briefly():
        given = cli.get_argument_parser().parse_args(extra)
    for entry in given.config or ():
        if entry.partition("=")[0] not in KEYS or "=" not in entry:
            raise SweepError(
                f"--config {entry}: set one of {', '.join(KEYS)}, and nest the rest, as in 'grid={{d: 3}}'"
            )
    for notes in (Path(given.directory or ".", ".snakemake"), user_cache_path("snakemake")):
        if cause := obstacle(notes):
            if extra:
                raise SweepError(f"Snakemake's options need it to write to {notes}, but {cause}")
            return _run_without_snakemake(config, cores)

    # With a profile or an executor, --cores would cap each cluster job at this machine's cores.
    placing = ("-c", "-j", "--jobs", "-e", "--executor", "--profile", "--workflow-profile")
    if cores is None and not any(option.startswith(placing) for option in extra):
        cores = "all"
    end = extra.index("--") if "--" in extra else len(extra)
    options = ["--configfile", str(config.absolute()), "--snakefile", SNAKEFILE, *RESUMING]
    options += [*(["--cores", cores] if cores else []), *extra[:end]]
    options += ["--workflow-profile", _profile(given.workflow_profile), *extra[end:]]
    with _briefly():
        parser, arguments = cli.parse_args(options)
    try:
        sys.exit(0 if cli.args_to_api(arguments, parser) else 1)
    except Exception as error:  # options that contradict each other; it reports a run's errors itself
        raise SweepError(str(error)) from None
