"""The MDL search against compiled sphere decoding and SCIP, and the share of cells that it proves."""

import itertools
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.commands import compared
from mdlsweep.estimators.search.budget import DEFAULT_NODES
from mdlsweep.estimators.search.solve import minimise
from tests.estimators.search.problems import cell_search_problem
from tests.estimators.search.references import excess, scip, sphere_decode

Problem = tuple[np.ndarray, np.ndarray, np.ndarray]

ALPHAS = (1.1, 2, 4)
SPHERE_NODES = 150_000_000
SCIP_SECONDS = 4


def rows() -> list[dict[str, Any]]:
    """Times are mean CPU seconds a cell, for `mdl` and `principal` at σ = 1 with the default budget."""
    sphere = partial(sphere_decode, nodes=SPHERE_NODES)
    sphere(*cell_search_problem(3, 64, 100, 2, 1, 0))  # compiled before it is timed
    results = []
    for n in (1000, 10_000):
        # A network for each cell, since cells that share one are about equally hard.
        cells = [cell_search_problem(10, 1024, n, ALPHAS[seed % 3], 1, seed) for seed in range(9)]
        work = f"proved MDL search, d = 10, n = {n:,}"
        results.append(race(work, cells, "compiled sphere decoding", sphere, 100))
        results.append(race(work, cells[:3], "SCIP", partial(scip, seconds=SCIP_SECONDS), 1000))
    return [
        *results,
        proved_share(
            "d = 5 and 10, m = 256 and 1,024, n = 1e3 and 1e4", [5, 10], [256, 1024], [1000, 10_000], 15, 0.99
        ),
        proved_share("d = 10, m = 1,000, n = 300", [10], [1000], [300], 50, 0.9),
        proved_share("d = 20, m = 1,000, n = 1e4", [20], [1000], [10_000], 20, 0.9),
    ]


def timed(solver: Callable[..., Any], cells: Iterable[Problem]) -> tuple[list[Any], float]:
    start = time.process_time()
    answers = [solver(*cell) for cell in cells]
    return answers, (time.process_time() - start) / len(answers)


def race(
    work: str, cells: list[Problem], against: str, peer: Callable[..., Any], target: int
) -> dict[str, Any]:
    search = partial(minimise, nodes=DEFAULT_NODES)
    solutions, _ = timed(search, cells)
    _, ours = timed(search, cells * 20)
    answers, theirs = timed(peer, cells)
    for (H, b, _), solution, answer in zip(cells, solutions, answers, strict=True):
        behind = excess(H, b, answer.point, solution.point)
        # SCIP meets each of its constraints only to 1e-6.
        if solution.gap > 0 or behind < -1e-8 or (answer.proved and behind > 1e-4):
            raise AssertionError(f"{work}: our gap is {solution.gap}, and {against} is behind by {behind}")
    stopped = sum(not answer.proved for answer in answers)
    note = f"{len(cells)} cells, m = 1,024"
    if stopped:
        note += f"; a lower bound, since the peer was stopped in {stopped}"
    return compared(work, against, ours, theirs, target, note)


def proved_share(
    where: str, ds: list[int], ms: list[int], ns: list[int], seeds: int, target: float
) -> dict[str, Any]:
    grid = itertools.product(ds, ms, ns, ALPHAS, [1], range(seeds))
    solutions, ours = timed(
        partial(minimise, nodes=DEFAULT_NODES), [cell_search_problem(*cell) for cell in grid]
    )
    proved = sum(solution.gap == 0 for solution in solutions)
    note = f"{proved} of {len(solutions)} cells; target: {target:.0%}"
    return {"work": f"share proved optimal, {where}", "ours": ours, "note": note}
