"""The semidefinite relaxation, solved roughly in low rank to find good multipliers.

The integer x_i becomes a vector v_i, whose first entry stands for x_i; v_i·v_j stands for x_i x_j.
`(x − c)(x − c − 1) ≥ 0`, true of all integers, then keeps v_i out of the ball with diameter [c, c + 1],
and `(x − low)(x − high) ≤ 0` keeps it inside the ball with diameter [low, high]. The best v_i, given the
others, is a projection on one sphere, and the distance projected gives that constraint's multiplier.

No proof rests on this module: `certificate` makes a valid bound from any multipliers.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mdlsweep.estimators.search.problem import Problem
from mdlsweep.numerics.compiling import kernel

RANK = 8
OVERRELAXATION = 1.5
CONVERGED = 1e-4


class Relaxation(NamedTuple):
    vectors: np.ndarray
    """RANK × D: column i is v_i."""
    multiplier: np.ndarray
    """Positive for the constraint at `cell`, negative for the box's."""
    cell: np.ndarray
    spread: np.ndarray
    """The variance of x_i, `|v_i|² − x_i²`: 0 where the relaxation is sure of an integer."""


def relax(problem: Problem, start: np.ndarray, sweeps: int) -> Relaxation:
    """Improve the vectors `start` by at most `sweeps` passes of coordinate descent."""
    D = len(problem.g)
    vectors = np.add(start, _nudge(D), order="C")
    multiplier, cell, spread = np.empty(D), np.empty(D), np.empty(D)
    _descend(problem.H, problem.g, problem.low, problem.high, vectors, multiplier, cell, spread, sweeps)
    return Relaxation(vectors, multiplier, cell, spread)


@lru_cache
def _nudge(D: int) -> np.ndarray:
    """A fixed scatter off the axis of integers, which descent alone would never leave."""
    return 0.03 * np.sin(np.outer(np.arange(RANK), np.arange(1, D + 1) ** 2))


@kernel(fastmath={"reassoc", "contract"})
def _descend(
    H: np.ndarray,
    g: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    V: np.ndarray,
    multiplier: np.ndarray,
    cell: np.ndarray,
    spread: np.ndarray,
    sweeps: int,
) -> None:
    """Descends `Σ H_ij v_i·v_j + 2 Σ g_i v_i[0]` in place."""
    v = np.empty(RANK)
    for _ in range(sweeps):
        moved = 0.0
        for i in range(len(g)):
            # V @ H[i], spelt out so that the eight sums stay in registers.
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = 0.0
            for j in range(len(g)):
                h = H[i, j]
                s0, s1, s2, s3 = s0 + h * V[0, j], s1 + h * V[1, j], s2 + h * V[2, j], s3 + h * V[3, j]
                s4, s5, s6, s7 = s4 + h * V[4, j], s5 + h * V[5, j], s6 + h * V[6, j], s7 + h * V[7, j]
            v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7] = s0 + g[i], s1, s2, s3, s4, s5, s6, s7
            inverse, off_axis = 1 / H[i, i], 0.0
            for k in range(RANK):
                v[k] = V[k, i] - v[k] * inverse
            for k in range(1, RANK):
                off_axis += v[k] ** 2

            cell[i] = np.floor(v[0])
            centre, radius = cell[i] + 0.5, 0.5
            distance = np.sqrt((v[0] - centre) ** 2 + off_axis)
            if distance >= radius or not low[i] < centre < high[i]:
                centre, radius = (low[i] + high[i]) / 2, (high[i] - low[i]) / 2
                distance = max(np.sqrt((v[0] - centre) ** 2 + off_axis), radius)
            multiplier[i] = H[i, i] * (1 - distance / radius)

            v[0] -= centre
            V[0, i] -= centre
            scale, off_axis = radius / (distance + 1e-30), 0.0
            for k in range(RANK):
                step = scale * v[k] - V[k, i]
                moved += step**2
                v[k] = V[k, i] + OVERRELAXATION * step
            for k in range(1, RANK):
                off_axis += v[k] ** 2
            scale = 1.0 if multiplier[i] == 0 else radius / np.sqrt(v[0] ** 2 + off_axis + 1e-60)
            for k in range(RANK):
                V[k, i] = scale * v[k]
            V[0, i] += centre
            spread[i] = scale**2 * off_axis
        if moved < CONVERGED:
            break
