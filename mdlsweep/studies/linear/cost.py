"""What the cells of one design cost. Planning imports this, so it stays light."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdlsweep.estimators.search.budget import expected_seconds
from mdlsweep.studies.linear.definitions import Definition
from mdlsweep.studies.linear.files import outline
from mdlsweep.studies.linear.names import CODES, ESTIMATORS
from mdlsweep.sweep.protocol import Cost


def _table_bytes(design: Definition) -> float:
    """The table as it arrives, its rows in the eigenbasis, and the workspace of the decomposition."""
    rows, m, stored = outline(design)[:3]
    workspace = 5 * m * m + 4 * min(rows, 2048) * m if rows >= m else 6 * rows * m
    return stored + 8 * (rows * m + workspace + 16 * rows)


def decomposition_seconds(designs: Mapping[str, Definition]) -> float:
    """The time to scale the tables and turn them to their eigenbases, which each worker does once."""
    seconds = 0.0
    for rows, m, _ in (outline(design)[:3] for design in designs.values() if design.table is not None):
        factoring = m * m * (7.5e-11 * rows + 2.2e-10 * m) if rows >= m else 7e-10 * rows * rows * m
        seconds += rows * (7e-8 + 3e-8 * m) + factoring
    return seconds


def _leading_eigenvalues(design: Definition, m: int, D: int) -> list[float]:
    """The D largest, ascending. A table's are not known yet, and are taken to fall as 1/i with mean 1."""
    if design.eigenvalues is not None:
        return sorted(design.eigenvalues)[-D:]
    ranks = np.arange(D, 0.0, -1)
    if design.power_law is not None:
        return (ranks**-design.power_law).tolist()
    if design.exponential is not None:
        return np.exp(-design.exponential * (ranks - 1)).tolist()
    return (m / (1 + np.log(m)) / ranks).tolist()


def design_cost(grid: Mapping[str, Sequence[Any]], designs: Mapping[str, Definition], nodes: int) -> Cost:
    """The time leaves out `decomposition_seconds`."""
    design, largest = designs[grid["design"][0]], grid["n"][-1]
    rows, m = (
        outline(design)[:2] if design.table is not None else (0, design.m or len(design.eigenvalues or ()))
    )
    rank = min(m, rows or m)
    held = sum(map(_table_bytes, (each for each in designs.values() if each.table is not None)))
    if (D := grid["directions"][0]) > rank:
        return Cost(1e-4, held + 100 * m)

    targets = len(grid["target"])
    noises = [alpha * sigma**2 for alpha in grid["alpha"] for sigma in grid["sigma"]]
    mu = _leading_eigenvalues(design, m, D)
    # A block of wide rows outgrows the cache.
    per_entry = (4e-9 if rows else 6e-9) + (6e-9 if rank > 16_000 else 0)
    drawn = 256 * -(-largest // 256)
    seconds = 5e-4 + 4e-8 * m + drawn * (2.7e-7 + per_entry * rank + 3e-11 * D * D)
    seconds += targets * 1.5e-9 * rows * rank
    scoring = 1e-4 + rows * (3e-8 + 3e-9 * D) + 1e-8 * D * D
    sample = 0
    for estimator in grid["estimator"]:
        for n in grid["n"]:
            if estimator in CODES:
                searches = (expected_seconds(mu, n / v, n, nodes, estimator == "mdl_odd") for v in noises)
                fitting = sum(searches) / len(noises) + 1e-8 * D * D
            elif estimator in ESTIMATORS:
                fitting = 1e-4 + 1.5e-7 * D**2 + 2e-10 * D**3
            else:  # as if a user's estimator solved the normal equations
                fitting, sample = n * m * (1e-8 + 1e-10 * min(n, m)), 4 * (n + 256) * m
            seconds += targets * len(noises) * (scoring + fitting)
    return Cost(seconds, held + 5e7 + 8 * (3 * 256 * rank + 4096 * D + 20 * D * D + 20 * m + sample))
