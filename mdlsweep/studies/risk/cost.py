"""What the cells of one network cost. Planning imports this, so it stays light."""

from mdlsweep.sweep.protocol import Cost


def network_cost(grid, exact, nodes):
    (d,), (m,) = grid["d"], grid["m"]
    D = d * (d + 3) // 2
    cells = 1
    for axis in ("n", "alpha", "sigma", "target", "estimator", "replicate"):
        cells *= len(grid[axis])
    return Cost(
        3e-3 + 1e-3 * cells + 3e-11 * m * (D + d) * (m + grid["n"][-1] * len(grid["replicate"])),
        5e7 + 64 * m * D,
    )
