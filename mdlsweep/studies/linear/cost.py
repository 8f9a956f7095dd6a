"""What the cells of one design cost. Planning imports this, so it stays light."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from mdlsweep.estimators.catalogue import USERS, Entry
from mdlsweep.models.linear.spectra import spectrum
from mdlsweep.numerics.rates import CALL, ELEMENT, FACTORISATION, FUNCTION, PRODUCT
from mdlsweep.studies.axes import Grid
from mdlsweep.studies.linear.definitions import Definition
from mdlsweep.studies.linear.files import outline
from mdlsweep.studies.regression.cost import Shape, fits_cost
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
        factoring = 3 * m * m * rows * PRODUCT + 4 * m**3 * FACTORISATION
        seconds += 30 * rows * (m + 2) * ELEMENT + (
            factoring if rows >= m else 14 * rows**2 * m * FACTORISATION
        )
    return seconds


@lru_cache(maxsize=16)
def _eigenvalues(design: Definition) -> np.ndarray:
    return spectrum(design.model_dump(exclude_none=True))[0]


def design_rank(design: Definition) -> int:
    """The number of J's positive eigenvalues."""
    return len(_eigenvalues(design)) if design.table is None else outline(design).rank


def _leading_eigenvalues(design: Definition, m: int, D: int) -> list[float]:
    """The D largest, ascending. A table's are not known yet, and are taken to fall as 1/i with mean 1."""
    mu = _eigenvalues(design)[:D] if design.table is None else m / (1 + np.log(m)) / np.arange(1, D + 1)
    return mu[::-1].tolist()


def design_cost(grid: Grid, entries: Sequence[Entry], designs: Mapping[str, Definition], nodes: int) -> Cost:
    """The time leaves out `decomposition_seconds`."""
    design, largest = designs[grid["design"][0]], grid["n"][-1]
    rows, m = (
        outline(design)[:2] if design.table is not None else (0, design.m or len(design.eigenvalues or ()))
    )
    rank = design_rank(design)
    held = sum(map(_table_bytes, (each for each in designs.values() if each.table is not None)))
    if (D := grid["directions"][0]) > rank:
        return Cost(30 * CALL, held + 100 * m)

    targets, chosen = len(grid["target"]), entries.count(USERS["code"])
    integrals = rows * (5 * FUNCTION + 3 * D * ELEMENT)
    shape = Shape(
        m, 0, _leading_eigenvalues(design, m, D), integrals, rank * (m + rows) * ELEMENT * bool(rows)
    )
    seconds, memory, _ = fits_cost(grid, [(entry, shape) for entry in entries], nodes)
    seconds += 150 * CALL + m * (FUNCTION + 30 * ELEMENT) + 2 * targets * rows * rank * ELEMENT

    # Examples are drawn 256 at a time. A user's code or estimator may need a pass of its own.
    draw = 50 * FUNCTION + rank * (4 * ELEMENT if rows else FUNCTION)
    drawn = 256 * -(-largest // 256) * (draw + D * D * PRODUCT) * (1 + chosen * targets)
    if any(entry.sort == "AllWeights" for entry in entries):
        drawn += sum(grid["n"]) * (draw + 2 * m * rank * PRODUCT * bool(rows))
        memory += 8 * 4 * (largest + 256) * m
    floats = 3 * 256 * rank + 4096 * D + 20 * D * D + 20 * m + chosen * D * (3 * m + targets * (rows + rank))
    return Cost(seconds + len(grid["replicate"]) * drawn, held + memory + 5e7 + 8 * floats)
