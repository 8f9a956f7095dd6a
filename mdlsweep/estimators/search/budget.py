"""How much work the search may do by default, and how long it is expected to take.

Planning imports this module, so it stays light. The search does not, so that refitting it changes no cell.
"""

import math

DEFAULT_NODES = 10_000_000

SECONDS_A_NODE = 2.2e-8


def expected_seconds(D: int, n: int, m: int, nodes: int, sigma: float = 1.0) -> float:
    """Mean CPU time of one search over D coordinates, from n rows, m features and noise σ.

    Fitted to the network's cells at σ = 1. Single cells vary tenfold where a proof is barely in reach.
    With `sigma = 0` every one of the D axes counts as having several points.
    """
    # With few rows most axes have one point, and the search is trivial. A narrow network has a wider box.
    coarseness = 32 * math.sqrt(D) * sigma * sigma / (n * (1 + D / math.sqrt(4 * m)))
    full_size = 1 / (1 + min(coarseness, 1e3) ** 4.4)
    rows = 1 / (1 / n + 1 / (23 * m)) + D / 4
    log_needed = 3.6 + 0.52 * D**0.775 * (D / rows) ** 0.327
    # The search spends what a proof needs, but gives up ever sooner as that outgrows its budget.
    shortfall = log_needed - math.log(max(nodes, 1))
    spent = 0.32 * nodes * math.exp(min(shortfall, -0.37 * shortfall))
    hopeless = 1 / (1 + math.exp(-shortfall))
    return 3e-4 + full_size * (D**2 * (4e-8 + 5e-8 * hopeless) + SECONDS_A_NODE * spent)
