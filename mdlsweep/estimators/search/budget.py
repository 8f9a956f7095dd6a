"""How much work the search may do by default, and how long it is expected to take.

Planning imports this module, so it stays light. The search does not, so that refitting it changes no cell.
"""

import math
from bisect import bisect
from collections.abc import Sequence

DEFAULT_NODES = 10_000_000

SECONDS_A_NODE = 2.2e-8


def expected_seconds(mu: Sequence[float], signal: float, rows: float, nodes: int, odd: bool = False) -> float:
    """Mean CPU time of one search over a code whose axis i has ⌈√(μ_i·signal)⌉ points, for ascending μ.

    `rows` is the number of Gaussian rows that would condition the problem as well, and `odd` says that the
    counts are rounded up to odd. Single cells vary tenfold where a proof is barely in reach.
    """
    free, beyond_two, beyond_six = (len(mu) - bisect(mu, q * q / signal) for q in (1, 1 if odd else 2, 6))
    if not free:
        return 8e-5
    # A narrow box prunes the tree, above all where too few rows leave the objective flat.
    width = (0.289 * beyond_two + 0.171 * beyond_six) / free
    crowding = free / (rows + free * math.exp(-0.81 - 8.9 * width))
    log_needed = 7.77 + 0.169 * (1 + width) * free**0.948 * crowding**0.706
    # The search spends what a proof needs, but gives up ever sooner as that outgrows its budget.
    shortfall = log_needed - math.log(max(nodes, 1))
    spent = 0.45 * nodes * math.exp(min(shortfall, -0.87 * shortfall))
    hopeless = 1 / (1 + math.exp(-shortfall))
    return 3.4e-4 + free**2 * (5.5e-8 + 7e-8 * hopeless) + SECONDS_A_NODE * spent
