"""What the cells of one network cost in `penalty`. Planning imports this, so it stays light."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from mdlsweep.sweep.protocol import Cost


def _sample_seconds(sizes: Sequence[int], m: int, p: int, per_feature: float) -> float:
    """Making the sample of each size: its rows, or else their Gram matrix and its factor."""
    rows = sum(n for n in sizes if n <= p)
    seconds = 2e-4 * len(sizes)
    if tall := [n for n in sizes if n > p]:
        rows += 1024 * math.ceil(tall[-1] / 1024)
        seconds += p * p * (2.7e-11 * (tall[-1] + 512 * len(tall)) + len(tall) * (2e-8 + 1.5e-11 * p))
    return seconds + rows * (3.5e-7 + m * per_feature)


def _lasso_seconds(d: int, m: int, n: int, sigma: float) -> float:
    """A cell's three lassos. LARS takes a step for each weight that enters or leaves."""
    rows = min(n, m)
    steps = min(2 * rows, m, 1.3 * math.sqrt(d) * (n / sigma**2) ** 0.2)
    return 3 * (1e-3 + 1e-8 * rows * m + steps * (1.2e-4 + 3.5e-10 * rows * m))


def penalty_cost(grid: Mapping[str, Sequence[Any]], exact: bool) -> Cost:
    (d,), (m,), sizes, names = grid["d"], grid["m"], grid["n"], grid["penalty"]
    D, targets, taus = d * (d + 3) // 2, len(grid["target"]), len(grid["tau"])
    # `l1` and `bic` ignore τ.
    fits = {name: len(grid["sigma"]) * targets * (1 if name in ("l1", "bic") else taus) for name in names}
    nested = fits.get("bic", 0) + fits.get("fisher", 0)
    whole = sum(fits.values()) - nested
    integral = 1.3e-3 + m * (4e-6 + 2e-8 * D) + (1.2e-9 * m * m if exact else 2e-6 * m)
    seconds = 1e-3 + 1e-8 * m * D + len(sizes) * (whole + nested) * integral
    floats = 12.0 * m * D
    if nested:
        seconds += _sample_seconds(sizes, m, D, 1.5e-9 + 6e-11 * (D + 2 * d))
        seconds += len(sizes) * nested * (4e-4 + 4e-10 * D**3)
        floats += 4096 * D + 16 * D * D
    if whole:
        seconds += _sample_seconds(sizes, m, m, 5e-9 + 1.2e-10 * d)
        for n in sizes:
            rows = min(n, m)
            seconds += rows * (m * (1.3e-7 + 2.5e-10 * rows) + rows * (1e-7 + 2e-10 * rows))  # the SVD
            seconds += whole * 4e-9 * rows * m
            if "l1" in fits:
                seconds += targets * sum(_lasso_seconds(d, m, n, sigma) for sigma in grid["sigma"])
        rows = min(sizes[-1], m)
        floats += 14 * rows * m + 8 * rows * rows + ((4096 * m + 3 * m * m) if sizes[-1] > m else 0)
    return Cost(seconds, 1.6e8 + 8 * floats)
