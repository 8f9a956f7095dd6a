"""Tabu search: a good grid point quickly, with no proof."""

import numpy as np

from mdlsweep.models.jit import kernel


@kernel()
def tabu_search(
    H: np.ndarray, g: np.ndarray, low: np.ndarray, high: np.ndarray, start: np.ndarray, patience: int
) -> np.ndarray:
    """The best point for `xᵀHx + 2gᵀx` on a walk that ends `patience` moves after its last record."""
    D = len(g)
    x, best, slope = start.copy(), start.copy(), g.copy()
    for i in range(D):
        for j in range(D):
            slope[j] += H[i, j] * x[i]
    free_at = np.zeros(D)
    excess, move, last_record = 0.0, 0, 0
    while move - last_record < patience and move < 50 * patience:
        move += 1
        chosen, chosen_step, least = -1, 0.0, np.inf
        for i in range(D):
            step = 1.0 if x[i] == low[i] or (slope[i] < 0 and x[i] < high[i]) else -1.0
            change = H[i, i] + 2 * step * slope[i]
            if change < least and (free_at[i] <= move or excess + change < -1e-9 * H[i, i]):
                chosen, chosen_step, least = i, step, change
        if chosen < 0:
            break
        i, step = chosen, chosen_step
        if least < 0:
            step = min(max(np.rint(-slope[i] / H[i, i]), low[i] - x[i]), high[i] - x[i])
        excess += step * (H[i, i] * step + 2 * slope[i])
        x[i] += step
        for j in range(D):
            slope[j] += step * H[i, j]
        free_at[i] = move + 3 + (move * 7919) % 11
        if excess < -1e-9 * H[i, i]:
            excess, last_record = 0.0, move
            for j in range(D):
                best[j] = x[j]
    return best
