"""How much work the search may do by default, and how long it is expected to take.

Planning imports this module, so it stays light. The search does not, so that refitting it changes no cell.
"""

import math

DEFAULT_NODES = 10_000_000

SECONDS_A_NODE = 2.2e-8


def expected_seconds(D: int, n: int, m: int, nodes: int) -> float:
    """Mean CPU time of one search over D coordinates, from n rows and m features.

    Fitted to the network's cells at σ = 1. Single cells vary tenfold where a proof is barely in reach.
    """
    # With so few rows only the d + 1 leading axes have more than one point.
    free = min(math.sqrt(2 * D), D) if n < 7 * math.sqrt(D) else D
    rows = 1 / (1 / max(n, free) + 1 / (23 * m))
    log_needed = 9.1 + 0.23 * free**0.8 * (free / rows) ** 0.35
    # The search spends what a proof needs, but gives up ever sooner as that outgrows its budget.
    shortfall = log_needed - math.log(max(nodes, 1))
    spent = 0.3 * nodes * math.exp(min(shortfall, -1.25 * shortfall))
    hopeless = 1 / (1 + math.exp(-shortfall))
    return 4e-4 + free**2 * (5e-8 + 9e-8 * hopeless) + SECONDS_A_NODE * spent
