"""The `mdlsweep` command. Each subcommand imports what it needs, so that the others start quickly."""

import json
import shutil
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mdlsweep import __version__
from mdlsweep.errors import SweepError
from mdlsweep.workflow import installation

if TYPE_CHECKING:
    from mdlsweep.sweep.config.studies import Config

app = typer.Typer(
    help="Measure Gram concentration, Fisher spectra and MDL risk against their bounds.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
)

Sweep = Annotated[Path, typer.Argument(help="A config file, or a results folder for its latest run.")]


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"
    netcdf = "netcdf"


def _config(sweep: Path) -> "Config":
    from mdlsweep.sweep.config.studies import parse_config, read_config
    from mdlsweep.sweep.store.folder import Folder
    from mdlsweep.sweep.store.manifest import read_manifest

    if sweep.is_dir():
        return parse_config(read_manifest(Folder(sweep)).config | {"results": sweep})
    return parse_config(read_config(sweep))


def _results(sweep: Path) -> Path:
    """A results folder. A file stands for its folder only if it is what was last run there."""
    from mdlsweep.workflow.driver import change_since_last_run

    if sweep.is_dir():
        return sweep
    config = _config(sweep)
    if change := change_since_last_run(config):
        raise SweepError(
            f"{sweep} is not what was last run in {config.results} ({change}); run it, or give that folder"
        )
    return config.results


def _print_version(asked: bool) -> None:
    if asked:
        print(f"mdlsweep {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def init(
    path: Annotated[Path, typer.Argument(help="The config file to write.")] = Path("sweep.yaml"),
    example: Annotated[str, typer.Option(help="default, paper, linear, barron or cluster.")] = "default",
) -> None:
    """Write a config to start from."""
    from mdlsweep.sweep.config.axes import suggest

    examples = {file.stem: file for file in sorted(installation.CONFIGS.glob("*.yaml"))}
    if example not in examples:
        raise SweepError(f"there is no example {example!r}; {suggest(example, examples)}")
    if path.exists():
        raise SweepError(f"{path} exists already; give another name")
    text = examples[example].read_text(encoding="utf-8")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    for table in (installation.ROOT / "data").glob("*.csv"):
        copy = Path("data", table.name)
        if str(copy) in text and not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            print(f"Wrote {shutil.copyfile(table, copy)}")
    print(f"Wrote {path}. Edit it, then give it to `mdlsweep plan` and `mdlsweep run`.")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    context: typer.Context,
    config: Annotated[Path, typer.Argument(help="A config file.")],
    cores: Annotated[str | None, typer.Option(metavar="N", help="By default, all of this machine's.")] = None,
) -> None:
    """Compute what is missing, and build the cubes and the report. Further options go to Snakemake."""
    from mdlsweep.sweep.config.yaml_file import read_yaml
    from mdlsweep.workflow.launch import launch

    if str(config).startswith("-"):
        raise SweepError(f"give the config file first: mdlsweep run my.yaml {config} ...")
    if config.is_dir():
        raise SweepError(f"{config} is a folder; `run` takes a config file, which `mdlsweep init` writes")
    if cores not in (None, "all") and not (str(cores).isdecimal() and int(str(cores))):
        raise SweepError(f"--cores takes a positive whole number or `all`, not {cores!r}")
    if "__use_yte__" in read_yaml(config):  # Snakemake would run the Python in such a file
        raise SweepError(f"{config}: unknown key '__use_yte__'")
    launch(config, cores, context.args)


@app.command()
def plan(sweep: Sweep, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Show what is done, what is left and why, and what it will cost. Nothing is written."""
    from mdlsweep.sweep.plan.overview import overview, print_overview
    from mdlsweep.sweep.plan.planning import make_plan

    summary = overview(make_plan(_config(sweep)))
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print_overview(summary)


@app.command()
def verify(
    sweep: Sweep,
    cells: Annotated[int, typer.Option(min=1, help="Random cells to recompute in each study.")] = 20,
    adopt: Annotated[bool, typer.Option("--adopt", help="If they agree, reuse cells of older code.")] = False,
    seed: Annotated[int | None, typer.Option(min=0, help="Of the sample; by default a new one.")] = None,
) -> None:
    """Recompute a random sample of stored cells, and compare."""
    from contextlib import nullcontext
    from functools import partial

    import numpy as np
    from dask.system import CPU_COUNT

    from mdlsweep.sweep.execute.shard import compute_work
    from mdlsweep.sweep.keys.recipes import key_study
    from mdlsweep.sweep.maintain import verify as verifying
    from mdlsweep.sweep.store.folder import Folder
    from mdlsweep.sweep.store.manifest import read_manifest

    config = _config(sweep)
    folder = Folder(config.results)
    read_manifest(folder)
    with folder.locked() if adopt else nullcontext():
        compute = partial(compute_work, where=config.run.scheduler or CPU_COUNT)
        studies = [key_study(study) for study in config.studies]
        verdicts = verifying.verify(studies, folder, cells, np.random.default_rng(seed), compute)
        for verdict in verdicts:
            print(verdict.describe())
            if (outdated := verdict.outdated.sum()) and not verdict.problems:
                if adopt:
                    verifying.adopt(verdict, folder)
                    print(f"  adopted {outdated:,} cells of older code; run the sweep to rebuild the cube")
                else:
                    print(f"  {outdated:,} cells are of older code; --adopt would reuse them")
    if any(verdict.problems for verdict in verdicts):
        raise SweepError("stored cells disagree with today's code")
    if not any(verdict.sampled for verdict in verdicts):
        raise SweepError(f"{folder.root} holds no cell of this config to verify")


@app.command()
def clean(sweep: Sweep, yes: Annotated[bool, typer.Option("--yes", help="Remove them.")] = False) -> None:
    """List the stored cells of outdated code, and damaged files that were set aside."""
    from mdlsweep.sweep.keys.recipes import key_study
    from mdlsweep.sweep.maintain.clean import find_leftovers, remove
    from mdlsweep.sweep.store.folder import Folder
    from mdlsweep.sweep.store.manifest import read_manifest

    config = _config(sweep)
    folder = Folder(config.results)
    read_manifest(folder)
    with folder.locked():
        leftovers = find_leftovers([key_study(study) for study in config.studies], folder)
        for (kind, change), count in leftovers.counts.items():
            print(f"{kind}: {count:,} cells from before a change in {change}")
        for path in leftovers.damaged:
            print(f"{path}: a damaged file")
        if not (leftovers.counts or leftovers.damaged):
            print("Nothing is outdated.")
        elif yes:
            remove(leftovers)
            print("Removed.")
        else:
            print("Add --yes to remove these.")
        for path in leftovers.unlisted:
            print(f"{path} is not of this config, so it is not kept current; delete it if it is of no use")


@app.command()
def report(sweep: Sweep) -> None:
    """Rebuild report.html and the figures from the cubes."""
    from mdlsweep.sweep.store.folder import Folder
    from mdlsweep.workflow.driver import all_cores, build_report

    print(f"Report: {build_report(Folder(_results(sweep)), all_cores())}")


@app.command()
def export(
    sweep: Sweep,
    format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.csv,
    summary: Annotated[bool, typer.Option("--summary", help="Summarise over seeds.")] = False,
    output: Annotated[Path | None, typer.Option(help="A folder; by default <results>/export.")] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Also export an unfinished sweep.")] = False,
) -> None:
    """Write the cubes as tidy tables, or as NetCDF."""
    from mdlsweep.analysis.export import export as write
    from mdlsweep.sweep.cubes.load import load

    results = _results(sweep)
    for path in write(
        load(results, partial=partial, lazy=True), output or results / "export", format.value, summary
    ):
        print(path)


def main() -> None:
    try:
        app()
    except (SweepError, OSError) as error:
        sys.exit(f"error: {error}")
