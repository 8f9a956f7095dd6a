"""Whole sweeps through Snakemake, in seconds on the clock with start-up included."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr

import mdlsweep
from benchmarks.commands import Usage, python, run
from benchmarks.peer_risk import projected, renyi_risk, test_inputs
from benchmarks.peer_sweep import GRAM

RISK_GRID = {"d": [5, 10], "m": [1000, 2000, 4000, 8000], "n": [100, 1000, 10_000], "alpha": [1.1, 2, 4]}
RISK_SWEEP = {"grid": RISK_GRID | {"seeds": 34}, "studies": ["spectrum", "risk"]}
GRAM_SWEEP = {"grid": {"d": [5, 10, 20], "m": [10**4, 10**5, 10**6], "seeds": 160}, "studies": ["gram"]}
ONE_CELL = {"grid": {"d": 5, "m": 1000, "n": 1000, "alpha": 2, "seeds": 1}, "studies": ["risk"]}


def _row(work: str, against: str, ours: Usage, peer: Usage, target: float | None, note: str) -> dict:
    memory = f"peak {ours.megabytes:.0f} MB against {peer.megabytes:.0f} MB"
    times = {"ours": ours.seconds, "peer": peer.seconds, "ratio": peer.seconds / ours.seconds}
    return {"work": work, "against": against, **times, "target": target, "note": f"{note}; {memory}"}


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


def _check_gram(results: Path, peer: xr.Dataset) -> str:
    ours = mdlsweep.load(results)["gram"]
    for name in GRAM:
        xr.testing.assert_allclose(
            *xr.broadcast(ours[name].sel(seed=0), peer[name].sel(seed=0)), rtol=1e-9, atol=0
        )
    return "agree to 1e-9 on the networks that both have"


def _against_peer(folder: Path, name: str, config: dict, check, target: float) -> Iterator[dict]:
    cubes = run(folder, name, config, report=False)
    report = python(folder, "-m", "mdlsweep", "report", f"results/{name}")
    peer = python(folder, "-m", "benchmarks.peer_sweep", f"{name}.json", f"{name}.nc")
    note = check(folder / "results" / name, xr.load_dataset(folder / f"{name}.nc"))
    work = f"a whole {' + '.join(config['studies'])} sweep"
    yield _row(work, "NumPy under xyzpy", cubes, peer, target, note)
    both = Usage(cubes.seconds + report.seconds, max(cubes.megabytes, report.megabytes))
    yield _row(f"{work}, and its report", "the same", both, peer, None, "the peer makes no report")


def rows() -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        warm = {"grid": RISK_GRID | {"m": 2000, "seeds": 1}, "studies": ["gram", "spectrum", "risk"]}
        run(folder, "warm", warm)  # fills Numba's and Matplotlib's caches
        yield from _against_peer(folder, "risk", RISK_SWEEP, _check_risk, 10)
        yield from _against_peer(folder, "gram", GRAM_SWEEP, _check_gram, 5)

        longer = RISK_SWEEP | {"grid": RISK_GRID | {"seeds": 120}}
        one, two = (run(folder, f"on{cores}", longer, "--cores", cores, report=False) for cores in (1, 2))
        xr.testing.assert_equal(*(mdlsweep.load(folder / f"results/on{cores}") for cores in (1, 2)))
        yield _row("2 workers", "1 worker", two, one, 1.85, "equal cubes")

        seconds = run(folder, "one", ONE_CELL).seconds
        yield {"work": "one cell, with its report", "ours": seconds, "note": "target: 12 s"}
        python(folder, "-m", "mdlsweep", "init")
        for work, target in [("the default sweep", 90), ("the default sweep again", 4)]:
            seconds = python(folder, "-m", "mdlsweep", "run", "sweep.yaml").seconds
            yield {"work": work, "ours": seconds, "note": f"target: {target} s"}
