"""The peer's whole sweep, under xyzpy: `python -m benchmarks.peer_sweep CONFIG.json OUT.nc`."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import xyzpy

from benchmarks.peer_network import numpy_weights, peer_gram, weights
from benchmarks.peer_risk import peer_cells

GRAM = ["max_deviation", "spectral_deviation", "frobenius_deviation", "trace"]


def gram(d, m, seed):
    """Drawing is much of the work, so the peer draws with NumPy. Seed 0 is mdlsweep's network, to compare."""
    return tuple(map(peer_gram(d, m, seed, numpy_weights if seed else weights).get, GRAM))


def spectrum_and_risk(d, m, seed, n, alpha, rank):
    eigenvalues, *rest = peer_cells(d, m, seed, n, alpha)
    return np.pad(eigenvalues, (0, len(rank) - len(eigenvalues)), constant_values=np.nan), *rest


def main(config: str, out: str) -> None:
    config = json.loads(Path(config).read_text())
    grid = config["grid"]
    if "gram" in config["studies"]:
        runner = xyzpy.Runner(gram, GRAM)
    else:
        largest = max(grid["d"])
        inner = {
            "n": grid["n"],
            "alpha": grid["alpha"],
            "rank": list(range(1, largest * (largest + 3) // 2 + 1)),
        }
        dims = {"eigenvalue": ["rank"], **dict.fromkeys(["risk", "kl", "redundancy"], ("n", "alpha"))}
        runner = xyzpy.Runner(spectrum_and_risk, list(dims), var_dims=dims, constants=inner)
    # The largest first, so that the workers finish together.
    combos = {"m": grid["m"][::-1], "d": grid["d"][::-1], "seed": range(grid["seeds"])}
    cube = runner.run_combos(combos, num_workers=len(os.sched_getaffinity(0)), verbosity=0)
    cube.sortby(["d", "m"]).to_netcdf(out, engine="h5netcdf")


if __name__ == "__main__":
    main(*sys.argv[1:])
