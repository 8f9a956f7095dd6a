"""Whole sweeps through Snakemake, in seconds on the clock with start-up included."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import xarray as xr

import mdlsweep
from benchmarks.commands import Usage, compared, python, release, run, target
from benchmarks.peer import projected, renyi_risk, test_inputs
from mdlsweep.workflow.installation import ROOT

RISK_GRID = {"d": [5, 10], "m": [1000, 2000, 4000, 8000], "n": [100, 1000, 10_000], "alpha": [1.1, 2, 4]}
RISK_SWEEP = {"grid": RISK_GRID | {"seeds": 34}, "studies": ["spectrum", "risk"]}
GRAM_SWEEP = {"grid": {"d": [5, 10, 20], "m": [10**4, 10**5, 10**6], "seeds": 160}, "studies": ["gram"]}
ONE_CELL = {"grid": {"d": 5, "m": 1000, "n": 1000, "alpha": 2, "seeds": 1}, "studies": ["risk"]}
SMALL = {"gram": {}, "spectrum": {}, "risk": {"n": [30, 100], "alpha": 2}}


def _small_studies(count: int) -> dict:
    kinds = [list(SMALL)[i % len(SMALL)] for i in range(count)]
    studies = {
        f"{kind}{i}": {"kind": kind, "m": [20 + i, 150 + i], **SMALL[kind]} for i, kind in enumerate(kinds)
    }
    return {"grid": {"d": 3, "seeds": 3}, "studies": studies}


@contextmanager
def _warm_folder(config: dict, *versions: Path) -> Iterator[Path]:
    """An empty folder, once a run has filled the caches of Numba, Matplotlib and Python."""
    with tempfile.TemporaryDirectory() as scratch:
        for i, code in enumerate((ROOT, *versions)):
            run(Path(scratch), f"warm{i}", config, code=code)
        yield Path(scratch)


def _narrow(config: dict) -> dict:
    """A short sweep that needs the same kernels."""
    return config | {"grid": config["grid"] | {"m": 1000, "seeds": 6}}


def _row(work: str, against: str, ours: Usage, peer: Usage, target: float | None, note: str) -> dict:
    memory = f"peak {ours.megabytes:.0f} MB against {peer.megabytes:.0f} MB"
    return compared(work, against, ours.seconds, peer.seconds, target, f"{note}; {memory}")


def _difference(folder: Path, study: str, names: list[str], most: float) -> float:
    """The largest relative difference between the cubes of the runs `new` and `old`."""
    new, old = (xr.open_zarr(folder / f"results/{run}/{study}.zarr")[names].load() for run in ("new", "old"))
    xr.testing.assert_allclose(new, old, rtol=most, atol=0)
    return abs(new / old - 1).to_dataarray().max().item()


def _check_risk(results: Path, peer: xr.Dataset) -> str:
    tree = mdlsweep.load(results)
    xr.testing.assert_allclose(*xr.broadcast(tree["spectrum"].eigenvalue, peer.eigenvalue), rtol=1e-8, atol=0)
    ours = tree["risk"].to_dataset().squeeze(drop=True)
    saved = (peer.redundancy - ours.redundancy) * ours.n
    assert saved.min() > -1e-3, "the peer found a smaller residual"
    for d, n in [(5, 100), (10, 1000), (10, 10_000)]:
        point = {"d": d, "m": 2000, "n": n, "alpha": 2, "seed": 0}
        cell, stored = mdlsweep.replay(results, "risk", **point), ours.sel(point)
        errors = projected(test_inputs(d, 0), cell.weights.values, (cell.v_hat - cell.v_true).values[None])
        risk, error = renyi_risk(errors, 2)
        assert abs(stored.risk - risk) < 4 * np.hypot(error, stored.risk_mc_error)
    smaller = (saved > 1e-3).mean().item()
    return f"eigenvalues and risks agree, and our residual is smaller in {smaller:.0%} of cells"


def risk() -> Iterator[dict]:
    with _warm_folder(_narrow(RISK_SWEEP)) as folder:
        ours = run(folder, "risk", RISK_SWEEP, report=False)
        peer = python(folder, "-m", "benchmarks.peer", "risk.json", "risk.nc")
        note = _check_risk(folder / "results/risk", xr.load_dataset(folder / "risk.nc"))
        yield _row("the `spectrum` + `risk` sweep", "NumPy under xyzpy", ours, peer, target(20, 12), note)


def gram() -> Iterator[dict]:
    with _warm_folder(_narrow(GRAM_SWEEP), release()) as folder:
        new = run(folder, "new", GRAM_SWEEP, report=False)
        old = run(folder, "old", GRAM_SWEEP, report=False, code=release())
        names = ["max_deviation", "spectral_deviation", "frobenius_deviation", "lemma1_deviation", "trace"]
        note = f"agree to {_difference(folder, 'gram', names, 1e-4):.0e}"
        yield _row("the `gram` sweep", "0.1.0", new, old, target(2.5, 1.6), note)


def small_studies() -> Iterator[dict]:
    with _warm_folder(_small_studies(3), release()) as folder:
        config = _small_studies(100)
        new, old = run(folder, "new", config), run(folder, "old", config, code=release())
        names = {"gram": ["spectral_deviation"], "spectrum": ["eigenvalue"], "risk": ["risk", "bound"]}
        most = max(
            _difference(folder, name, names[keys["kind"]], 1e-4) for name, keys in config["studies"].items()
        )
        yield _row("100 small studies, with the report", "0.1.0", new, old, 4, f"agree to {most:.0e}")


def width() -> Iterator[dict]:
    """One very wide network in each study."""

    def config(m: int, *studies: str) -> dict:
        keys = {"gram": {}, "spectrum": {}, "risk": {"n": 1000, "alpha": 2}}
        return {"grid": {"d": 5, "m": m, "seeds": 1}, "studies": {name: keys[name] for name in studies}}

    with _warm_folder(config(300_000, "gram", "spectrum", "risk")) as folder:
        spectrum, gram = (
            run(folder, name, config(10**9, name), report=False) for name in ("spectrum", "gram")
        )
        traces = [mdlsweep.load(folder / "results" / name)[name]["trace"] for name in ("spectrum", "gram")]
        xr.testing.assert_equal(*traces)
        yield _row("`spectrum` at d = 5, m = 1e9", "its `gram` cell", spectrum, gram, 1 / 1.2, "equal traces")
        usage = run(folder, "risk", config(10**8, "risk"), report=False)
        yield {
            "work": "`risk` at d = 5, m = 1e8, n = 1,000",
            "ours": usage.seconds,
            "note": f"peak {usage.megabytes:.0f} MB",
        }


def workers() -> Iterator[dict]:
    with _warm_folder(_narrow(RISK_SWEEP)) as folder:
        longer = RISK_SWEEP | {"grid": RISK_GRID | {"seeds": 120}}
        one, two = (run(folder, f"on{cores}", longer, "--cores", cores, report=False) for cores in (1, 2))
        xr.testing.assert_equal(*(mdlsweep.load(folder / f"results/on{cores}") for cores in (1, 2)))
        yield _row("2 workers", "1 worker", two, one, 1.85, "equal cubes")


def first_runs() -> Iterator[dict]:
    """What a new user runs first."""
    with _warm_folder(_narrow(RISK_SWEEP) | {"studies": list(SMALL)}) as folder:
        seconds = run(folder, "one", ONE_CELL).seconds
        yield {"work": "one cell, with its report", "ours": seconds, "note": "target: 12 s"}
        python(folder, "-m", "mdlsweep", "init")
        for work, most in [("the default sweep", 90), ("the default sweep again", 4)]:
            seconds = python(folder, "-m", "mdlsweep", "run", "sweep.yaml").seconds
            yield {"work": work, "ours": seconds, "note": f"target: {most} s"}
