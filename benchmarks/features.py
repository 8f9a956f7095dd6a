"""Projected features against the machine's float32 matrix-multiply rate, in CPU seconds on one core.

Run as `python -m benchmarks.features`.
"""

import time
import timeit
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mdlsweep.models.relu.network import training_rows
from mdlsweep.models.relu.targets import Network, sphere, tail
from mdlsweep.numerics.projection import Projection
from mdlsweep.numerics.running_gram import BLOCK

SQUARE = 1536
ROUNDS = 12


def _row(d: int, m: int) -> dict[str, Any]:
    network = Network(d, m, 0)
    V = np.vstack([network.directions.K, sphere(network).v, tail(network).v])
    project, x = Projection(network.W, V), training_rows(d, 0, 0, 0, BLOCK)[0]
    expected = np.maximum(x @ network.W, 0) @ V.T
    error = np.linalg.norm(project(x) - expected) / np.linalg.norm(expected)
    if not error < 1e-6:
        raise AssertionError(f"projected features differ from float64 by {error:.1e}")

    A = np.random.default_rng(0).standard_normal((SQUARE, SQUARE), np.float32)
    # The two sides take turns, so that both meet the same state of the machine.
    ours, square = np.min(
        [
            [
                timeit.timeit(work, number=1, timer=time.process_time)
                for work in (lambda: project(x), lambda: A @ A)
            ]
            for _ in range(ROUNDS)
        ],
        axis=0,
    )
    operations, rate = 2 * len(x) * m * (d + len(V)), 2 * SQUARE**3 / square
    return {
        "work": f"projected features, d = {d}, m = {m:,}",
        "against": "the float32 matrix-multiply rate",
        "ours": ours,
        "peer": operations / rate,
        "ratio": operations / rate / ours,
        "target": 0.75,
        "note": f"{operations / ours / 1e9:.0f} against {rate / 1e9:.0f} GFLOP/s; error {error:.0e}",
    }


def rows() -> list[dict[str, Any]]:
    """For each shape, our time for a block of inputs, and that of as many operations in a square product."""
    with threadpool_limits(1):
        return [_row(d, m) for d in (10, 20) for m in (1000, 8000)]


if __name__ == "__main__":
    for row in rows():
        print(f"{row['work']}: {row['ratio']:.0%} of {row['against']} ({row['note']})")
