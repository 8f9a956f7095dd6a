"""Tabu search: a good grid point quickly, with no proof."""

import numpy as np

from mdlsweep.estimators.search.problem import Problem
from mdlsweep.numerics.compiling import kernel


def tabu_search(problem: Problem, start: np.ndarray, patience: int) -> np.ndarray:
    """The best point of a walk from `start` that ends `patience` moves after its last record.

    Each move makes the best change of one coordinate, uphill if need be. That coordinate then rests for
    a few moves, unless moving it sets a record.
    """
    best = start.copy()
    _wander(problem.H, problem.H @ start + problem.g, problem.low, problem.high, best, patience)
    return best


@kernel()
def _wander(
    H: np.ndarray, slope: np.ndarray, low: np.ndarray, high: np.ndarray, best: np.ndarray, patience: int
) -> None:
    """`slope` is kept at `Hx + g`: a step t on coordinate i changes the value by `t²H_ii + 2t·slope_i`."""
    D = len(slope)
    x, diagonal, steps, changes, rests_until = np.empty(D), np.empty(D), np.empty(D), np.empty(D), np.zeros(D)
    for i in range(D):
        x[i], diagonal[i] = best[i], H[i, i]
    above_record, last_record = 0.0, 0
    for move in range(50 * patience):
        for i in range(D):
            steps[i] = 1.0 if (x[i] == low[i]) | ((slope[i] < 0) & (x[i] < high[i])) else -1.0
            change = diagonal[i] + 2 * steps[i] * slope[i]
            allowed = (rests_until[i] <= move) | (above_record + change < -1e-9 * diagonal[i])
            changes[i] = change if allowed else np.inf
        i, least = 0, np.inf
        for j in range(D):
            if changes[j] < least:
                i, least = j, changes[j]
        if least == np.inf or move - last_record > patience:
            break
        step = steps[i]
        if least < 0:
            step = min(max(np.rint(-slope[i] / diagonal[i]), low[i] - x[i]), high[i] - x[i])
        above_record += step * (diagonal[i] * step + 2 * slope[i])
        x[i] += step
        for j in range(D):
            slope[j] += step * H[i, j]
        # An irregular rest breaks the cycles that a fixed one falls into.
        rests_until[i] = move + 3 + (move * move) % 97 % (4 + D // 8)
        if above_record < -1e-9 * diagonal[i]:
            above_record, last_record = 0.0, move
            for j in range(D):
                best[j] = x[j]
