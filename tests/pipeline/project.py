"""A scratch checkout with the toy study in it, driven through real processes."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import xarray as xr

CHECKOUT = Path(__file__).resolve().parents[2]
PATIENCE = 300


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def expected(cube, offset=0):
    """The toy's values, computed without it."""
    factor = xr.DataArray([method == "square" for method in cube.method.values], [cube.method])
    return xr.where(factor, cube.seed**2, 2 * cube.seed) * cube.d + cube.n - 1 + offset


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        for name in ("mdlsweep", "workflow", "profiles", "config"):
            shutil.copytree(CHECKOUT / name, root / name)
        shutil.copy(CHECKOUT / "Snakefile", root)
        shutil.copytree(Path(__file__).with_name("toy"), root / "mdlsweep/studies/toy")
        self.results = root / "results/sweep"
        self.mark = uuid.uuid4().hex
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = os.environ | {
            "TOY": str(root),
            "TOY_MARK": self.mark,
            "PYTHONPATH": str(root),
            "PATH": path,
        }
        self.order()
        self._counted = 0

    def configure(self, run=None, name="toy", results="results/sweep", **study):
        study = {"kind": "toy", "d": 2, "n": 1, "seeds": 2} | study
        self.write({"results": results, "studies": {name: study}, "run": run or {}})

    def write(self, config):
        (self.root / "sweep.yaml").write_text(json.dumps(config, ensure_ascii=False), encoding="utf-8")

    def order(self, **orders):
        (self.root / "orders.new").write_text(json.dumps(orders))
        (self.root / "orders.new").replace(self.root / "orders.json")

    def edit(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        (self.root / path).write_text(text.replace(old, new))

    def start(self, *arguments, **options):
        """Python with these arguments, in a process group of its own. Its output goes to a file."""
        log = self.root / f"output-{uuid.uuid4().hex}"
        with log.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                cwd=self.root,
                env=self.env,
                stdout=file,
                stderr=file,
                start_new_session=True,
                **options,
            )
        process.output = log.read_text
        return process

    def python(self, *arguments, fails=False, **options):
        process = self.start(*arguments, **options)
        assert (process.wait(PATIENCE) != 0) == fails, process.output()
        return process.output()

    def mdlsweep(self, *arguments, **options):
        return self.python("-m", "mdlsweep", *arguments, **options)

    def command(self, *arguments, cores=2, target="results/sweep/toy.zarr"):
        """By default only the cube is asked for, which spares a test the report."""
        return ["-m", "mdlsweep", "run", "sweep.yaml", *filter(None, [target]), "--cores", cores, *arguments]

    def run(self, *arguments, fails=False, **options):
        return self.python(*self.command(*arguments, **options), fails=fails)

    def plan(self, study="toy"):
        output = self.mdlsweep("plan", "sweep.yaml", "--json")
        return json.loads(output[output.index("{") :])["studies"][study]

    def all_calls(self):
        path = self.root / "calls"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def computed(self):
        """The cells computed since this was last asked."""
        calls = self.all_calls()
        fresh, self._counted = calls[self._counted :], len(calls)
        return sorted(tuple(call["cell"]) for call in fresh)

    def cube(self, name="toy"):
        return xr.open_zarr(self.results / f"{name}.zarr").load()

    def assert_right(self, name="toy", offset=0):
        cube = self.cube(name)
        assert (cube.status == 1).all()
        np.testing.assert_array_equal(cube.value, expected(cube, offset).transpose(*cube.value.dims))

    def processes(self):
        """The living processes that this project's commands started, known by a mark that they inherit."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TOY_MARK") == self.mark:
                    found.append(process)
        return found

    def close(self):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
