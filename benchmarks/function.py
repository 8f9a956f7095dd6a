"""A user's function of a millisecond on 100,000 cells, beside xyzpy on the same cores.

Start-up is left out: each side's time for a few cells is subtracted from its time for all.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import xarray as xr

from benchmarks.commands import compared, python

PLUGIN = """
import time

def study_spin(a, b, seed):
    end = time.process_time() + 1e-3
    while time.process_time() < end:
        pass
    return {"value": a * b + seed, "half": a / 2}
"""
OURS = """
import mdlsweep
spin = {{"plugins": "spin.py", "a": range({size}), "b": range({size}), "seeds": 10}}
mdlsweep.run({{"results": "results{size}", "studies": {{"spin": spin}}}}, cores={cores}, report=False)
"""
PEER = """
import xyzpy
from spin import study_spin

def spin(a, b, seed):
    return tuple(study_spin(a, b, seed).values())

runner, combos = xyzpy.Runner(spin, ["value", "half"]), dict(a=range({size}), b=range({size}), seed=range(10))
"""
#: As xyzpy is usually called, and at its best for quick functions.
WAYS = {
    "xyzpy": "cube = runner.run_combos(combos, num_workers={cores}, verbosity=0)",
    "xyzpy in batches": """
crop = runner.Crop(name="crop{size}", num_batches=4 * {cores})
crop.sow_combos(combos, verbosity=0)
crop.grow_missing(num_workers={cores}, verbosity=0)
cube = crop.reap()
""",
}
SAVE = '\ncube.to_netcdf("peer{size}.nc", engine="h5netcdf")'


def rows() -> Iterator[dict]:
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "spin.py").write_text(PLUGIN)

        def seconds(script: str) -> float:
            sized = (script.format(size=size, cores=cores) for size in (1, 2, 100))
            _, few, many = (python(folder, "-c", each).seconds for each in sized)
            return many - few

        ours = seconds(OURS)
        cube = xr.open_zarr(folder / "results100/spin.zarr").load()
        for name, way in WAYS.items():
            peer = seconds(PEER + way + SAVE)
            theirs = xr.load_dataset(folder / "peer100.nc")
            assert cube["value"].size == 100_000 and (cube["value"] == theirs["value"]).all()
            yield compared(
                "100,000 cells of 1 ms", name, ours, peer, 1, f"the calls alone take {100 / cores:.0f} s"
            )
