"""How much work the search may do by default, and how long that is expected to take."""

DEFAULT_NODES = 10_000_000


def expected_seconds(D: int, n: int, m: int, nodes: int) -> float:
    """Mean CPU time of one search over D coordinates, from n rows and m features."""
    return 5e-4 + 2e-7 * D**2 + (2e-8 * min(nodes, 200 * D**2) if min(n, 4 * m) < D**2 / 4 else 0.0)
