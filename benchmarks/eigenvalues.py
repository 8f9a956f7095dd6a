"""The network's kernels against plain NumPy and SciPy, in CPU seconds on one core.

Run as `python -m benchmarks.eigenvalues`.
"""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import peer_network as peer
from mdlsweep.models.relu.fisher.eigenvalues import leading_eigenpairs
from mdlsweep.models.relu.network import weights
from mdlsweep.studies.gram.compute import prepare
from mdlsweep.theory.spectrum import directions

GRAM_WIDTHS = (10_000, 100_000, 1_000_000)


def _measure(work: Callable[[], Any], repeats: int) -> tuple[Any, float, float]:
    """The result and peak megabytes of one run, and the least time of some more."""
    tracemalloc.start()
    result = work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return result, min(times), peak / 1e6


def _row(work: str, against: str, target: float | None, ours: Callable, theirs: Callable) -> dict[str, Any]:
    ours()  # loads the compiled kernels
    found, seconds, memory = _measure(ours, 2)
    expected, peer_seconds, peer_memory = _measure(theirs, 2)
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    difference = np.max(np.abs(np.divide(found, expected) - 1))
    return {
        "work": work,
        "against": against,
        "ours": seconds,
        "peer": peer_seconds,
        "ratio": peer_seconds / seconds,
        "target": target,
        "note": f"agree to {difference:.0e}; peak {memory:.0f} MB against {peer_memory:.0f} MB",
    }


def _eigenvalue_row(d: int, m: int) -> dict[str, Any]:
    W, D = weights(d, m, 0), directions(d)
    return _row(
        f"top D eigenvalues to 1e-9, d = {d}, m = {m:,}",
        "building J, then ARPACK",
        12,
        lambda: leading_eigenpairs(W, D).values,
        lambda: peer.top_eigenpairs(peer.fisher_matrix(W), D)[0],
    )


def _gram_row(d: int) -> dict[str, Any]:
    cells = [{"d": d, "m": m, "seed": 0} for m in GRAM_WIDTHS]
    return _row(
        f"one seed of gram, d = {d}, m = 1e4, 1e5 and 1e6",
        "blocked NumPy",
        None,
        lambda: [values["spectral_deviation"] for values in map(prepare(cells, {}), cells)],
        lambda: [peer.peer_gram(**cell)["spectral_deviation"] for cell in cells],
    )


def rows() -> list[dict[str, Any]]:
    """One comparison each. Raises if the two sides disagree."""
    with threadpool_limits(1):
        return [_eigenvalue_row(10, m) for m in (4000, 8000)] + [_gram_row(d) for d in (5, 10, 20)]


if __name__ == "__main__":
    for row in rows():
        print("{work}: {ours:.3f} s against {peer:.3f} s, {ratio:.1f}× ({note})".format(**row))
