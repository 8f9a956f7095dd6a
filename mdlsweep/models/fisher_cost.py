"""What work on J costs, as (CPU seconds, peak bytes). Planning imports this, so it stays light."""


def summary_cost(d: int, m: int, count: int) -> tuple[float, float]:
    """The cost of `fisher_summary` with `count` rows."""
    return 2e-4 + m * m * (5e-10 + 1.5e-11 * count), 4e6 + 64.0 * m * count


def eigenpairs_cost(d: int, m: int, count: int) -> tuple[float, float]:
    """The cost of `leading_eigenpairs`."""
    return 1e-3 + m * m * (2e-9 + 1e-10 * count), 4e6 + 128.0 * m * count
