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

Sweep = Annotated[Path, typer.Argument(help="A config file, or a results folder or its zip file.")]
Trust = Annotated[bool, typer.Option("--trust", help="Let the plugins that are stored in the folder run.")]


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"
    netcdf = "netcdf"


def _is_results(sweep: Path) -> bool:
    from mdlsweep.sweep.store.archive import is_archive

    return sweep.is_dir() or is_archive(sweep)


def _config(sweep: Path, to_change: bool = False) -> "Config":
    from mdlsweep.sweep.config.file import read_config
    from mdlsweep.sweep.config.studies import parse_config

    if not _is_results(sweep):
        return parse_config(read_config(sweep))
    if to_change and not sweep.is_dir():
        raise SweepError(f"{sweep} cannot be changed; unpack it, and give the folder")
    from mdlsweep.sweep.maintain.opening import Opened

    return Opened.at(sweep).config()


def _output(sweep: Path, what: str) -> Path:
    """Where a zip file's report or tables go."""
    return sweep.with_name(f"{sweep.stem}-{what}")


def _results(sweep: Path) -> Path:
    """A results folder. A file stands for its folder only if it is what was last run there."""
    from mdlsweep.sweep.store.archive import unpacked
    from mdlsweep.workflow.driver import change_since_last_run

    if _is_results(sweep):
        return unpacked(sweep)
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
    example: Annotated[
        str, typer.Option(help="default, paper, linear, features, barron or cluster.")
    ] = "default",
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
    from mdlsweep.sweep.config.file import read_yaml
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

    summary = overview(make_plan(_config(sweep), is_stored=_is_results(sweep)))
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print_overview(summary)


@app.command()
def verify(
    sweep: Sweep,
    cells: Annotated[int, typer.Option(min=1, help="Random cells to recompute in each study.")] = 20,
    seed: Annotated[int | None, typer.Option(min=0, help="Of the sample; by default a new one.")] = None,
    at: Annotated[list[str] | None, typer.Option(metavar="d=5,seed=0", help="Check these cells.")] = None,
    adopt: Annotated[bool, typer.Option("--adopt", help="If they agree, reuse cells of older code.")] = False,
    repair: Annotated[bool, typer.Option("--repair", help="Recompute all that may be wrong.")] = False,
    trust: Trust = False,
) -> None:
    """Recompute a random sample of stored cells, or those named, and compare."""
    from mdlsweep.sweep.maintain.opening import Opened
    from mdlsweep.sweep.maintain.verify import Options, verify
    from mdlsweep.workflow import driver

    if adopt or repair:
        _config(sweep, to_change=True)
    target = Opened.at(sweep, trust) if _is_results(sweep) else _config(sweep)
    asked = Options(sweep, cells, seed, tuple(at or ()), adopt, repair, trust)
    if repaired := verify(target, asked, driver.all_cores()):
        driver.check_cells(driver.run(repaired, driver.all_cores()).folder)
        print("They were computed again, and the cubes and the report are rebuilt.")


@app.command()
def merge(
    sweep: Sweep, sources: Annotated[list[Path], typer.Argument(help="Results folders, or their zip files.")]
) -> None:
    """Take in the cells of other results folders, which are left as they are."""
    from mdlsweep.sweep.maintain.merge import merge_all

    tallies = []
    for tally in merge_all(_config(sweep, to_change=True), sources):
        print(tally.describe())
        tallies.append(tally)
    if any(tally.new for tally in tallies):
        print("Run the sweep to put them into its cubes.")
    if any(tally.disagreeing for tally in tallies):
        raise SweepError(
            "some cells disagree, and this folder's own were kept; `mdlsweep verify` each folder"
        )


@app.command()
def clean(sweep: Sweep, yes: Annotated[bool, typer.Option("--yes", help="Remove them.")] = False) -> None:
    """List the stored cells of outdated code, and damaged files that were set aside."""
    from mdlsweep.sweep.keys.recipes import key_study
    from mdlsweep.sweep.maintain.clean import find_leftovers, remove
    from mdlsweep.sweep.store.folder import Folder
    from mdlsweep.sweep.store.manifest import read_manifest

    config = _config(sweep, to_change=True)
    folder = Folder(config.results)
    read_manifest(folder)
    with folder.locked():
        leftovers = find_leftovers([key_study(study) for study in config.studies], folder)
        for (kind, change), count in leftovers.counts.items():
            print(f"{kind}: {count:,} cells from before a change in {change}")
        for path in leftovers.damaged:
            print(f"{path}: cells that were damaged or wrong")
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
def report(sweep: Sweep, trust: Trust = False) -> None:
    """Rebuild report.html and the figures from the cubes."""
    from mdlsweep.sweep.store.archive import is_archive
    from mdlsweep.sweep.store.folder import Folder
    from mdlsweep.workflow import driver

    folder = Folder(_results(sweep))
    if _is_results(sweep):
        trusted = driver.stored_studies(folder) if trust else None
    else:
        trusted = list(_config(sweep).studies)
    page = driver.build_report(folder, driver.all_cores(), trusted)
    if is_archive(sweep):
        shutil.copytree(folder.root / "figures", _output(sweep, "report") / "figures", dirs_exist_ok=True)
        shutil.copy(folder.findings, _output(sweep, "report"))
        page = Path(shutil.copy(page, _output(sweep, "report")))
    print(f"Report: {page}")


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
    from mdlsweep.sweep.store.archive import is_archive

    results = _results(sweep)
    output = output or (_output(sweep, "export") if is_archive(sweep) else results / "export")
    for path in write(load(results, partial=partial, lazy=True), output, format.value, summary):
        print(path)


def main() -> None:
    try:
        app()
    except (SweepError, OSError) as error:
        sys.exit(f"error: {error}")
