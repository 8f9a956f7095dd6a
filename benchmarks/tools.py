"""All that users do with a finished sweep, each in a new process, in seconds on the clock."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import python, run
from benchmarks.interfaces import INTERFACES

SEEDS = {"tiny": 1, "usual": 20, "tenfold": 200}
_COMMANDS = [
    "plan sweep.json",
    "run sweep.json",
    "report sweep.json",
    "verify sweep.json --seed 0",
    "clean sweep.json",
    *(f"export sweep.json --format {format}" for format in ("csv", "parquet", "netcdf")),
    "export sweep.json --summary",
    "init",
]
_LOAD = "load('results/sweep')"
_CELL = {"d": 7, "m": 777, "n": 1777, "alpha": 3, "target": "tail", "estimator": "mdl", "seed": 0}
_CALLS = {
    "run": "run('sweep.json')",
    "load": _LOAD,
    "summarise": f"summarise({_LOAD})",
    "check_claims": f"check_claims({_LOAD})",
    "replay": f"replay('results/sweep', 'risk', **{_CELL})",
}
TOOLS = {
    "snakemake --dry-run": [*INTERFACES["Snakemake"], "sweep.json", "--dry-run"],
    "snakemake": [*INTERFACES["Snakemake"], "sweep.json"],
    "snakemake --forcerun page": [*INTERFACES["Snakemake"], "sweep.json", "--forcerun", "page"],
    **{
        f"mdlsweep {line.replace(' sweep.json', '')}": ["-m", "mdlsweep", *line.split()] for line in _COMMANDS
    },
    **{
        f"mdlsweep.{name}": ["-c", f"from mdlsweep import load, {name}; {call}"]
        for name, call in _CALLS.items()
    },
}


def _config(seeds: int) -> dict:
    grid = {"d": [3, 7], "m": [111, 333, 777], "n": [77, 377, 1777], "alpha": [1.5, 3], "seeds": seeds}
    risk = {"target": ["principal", "tail"], "estimator": ["mdl", "mdl_exact"]}
    return {"grid": grid, "studies": {"gram": {"seeds": 20 * seeds}, "spectrum": {}, "risk": risk}}


def rows() -> Iterator[dict]:
    for size, seeds in SEEDS.items():
        with tempfile.TemporaryDirectory() as scratch:
            run(Path(scratch), "sweep", _config(seeds))
            for name, arguments in TOOLS.items():
                usage = python(Path(scratch), *arguments)
                yield {
                    "work": f"`{name}`, {size}",
                    "ours": usage.seconds,
                    "note": f"peak {usage.megabytes:.0f} MB",
                }
