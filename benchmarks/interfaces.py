"""Every kind and estimator through each interface, in seconds on the clock, with start-up and the report."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import xarray as xr

import mdlsweep
from benchmarks.commands import python, run
from benchmarks.shapes import SWEEPS, USUAL, WARM_UP, tenfold, tiny

#: The arguments of Python, before a config file.
INTERFACES = {
    "Snakemake": ["-m", "snakemake", "--snakefile", mdlsweep.SNAKEFILE, "--cores", "all", "--configfile"],
    "command line": ["-m", "mdlsweep", "run"],
    "Python": ["-c", "import sys, mdlsweep; mdlsweep.run(sys.argv[1])"],
}
EXTREMES = (
    "10,000 seeds at d = 3, m = 37",
    "one seed at d = 40, m = 200,001",
    "`mdl`, 3,000 seeds at d = 2, m = 23",
    "`mdl`, σ = 100, d = 40",
    "`mdl`, 50 values of n, d = 7",
    "`least_squares`, one seed at m = 300,007",
)


def _row(work: str, keys: dict) -> dict:
    """The slowest interface against the fastest. All must give the same cubes."""
    usages, trees = {}, []
    for name, arguments in INTERFACES.items():
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "sweep.json").write_text(json.dumps({"studies": {"study": keys}}))
            usages[name] = python(Path(scratch), *arguments, "sweep.json")
            trees.append(mdlsweep.load(Path(scratch, "results/sweep")))
        xr.testing.assert_equal(trees[0], trees[-1])
    seconds, megabytes = zip(*usages.values(), strict=True)
    times = ", ".join(f"{name} {usage.seconds:.1f} s" for name, usage in usages.items())
    return {
        "work": work,
        "against": "the fastest interface",
        "ours": max(seconds),
        "peer": min(seconds),
        "ratio": min(seconds) / max(seconds),
        "note": f"{times}; peak {max(megabytes):,.0f} MB",
    }


def rows() -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), "warm", {"studies": {f"warm{i}": keys for i, keys in enumerate(WARM_UP)}})
    for name, usual in USUAL.items():
        for size, keys in {"tiny": tiny(usual), "usual": usual, "tenfold": tenfold(usual)}.items():
            yield _row(f"{name}, {size}", keys)
    for name in EXTREMES:
        yield _row(f"`{SWEEPS[name]['kind']}`: {name}", SWEEPS[name])
