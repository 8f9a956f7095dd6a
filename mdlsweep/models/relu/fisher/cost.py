"""What work on J costs, as (CPU seconds, peak bytes). Planning imports this, so it stays light."""

from collections.abc import Hashable

from mdlsweep.errors import SweepError
from mdlsweep.models.relu.fisher.methods import matrix_free, single_is_enough
from mdlsweep.theory.spectrum import directions

#: Beyond this width LAPACK's work space no longer has a 32-bit size.
WIDEST_DENSE = 32_000

_BASE_BYTES = 8e6  # tiles, and the buffers of BLAS


def single_pass(d: int, m: int, rows: int) -> float:
    """The time of a pass in float32."""
    return m * m * (5e-10 + 1e-11 * d + 2.3e-11 * rows)


def nested_pass(d: int, m: int) -> dict[Hashable, float]:
    """The time of the pass over the carried rows, as a part of a cost that later work can reuse."""
    return {"pass": single_pass(d, m, directions(d))}


def summary_cost(d: int, m: int, count: int) -> tuple[float, float]:
    """The cost of `fisher_summary` with `count` rows."""
    D = directions(d)
    rows = max(D, count)
    passes = single_pass(d, m, rows) * (1 if single_is_enough(d, m) else 2)
    return 2e-4 + passes + m * rows * (2e-8 + 4e-10 * rows), _BASE_BYTES + 8.0 * rows * (10 * m + 8 * rows)


def dense_eigenvalues_cost(m: int) -> tuple[float, float]:
    """The cost of `dense_eigenvalues`."""
    if m > WIDEST_DENSE:
        raise SweepError(
            f"m = {m:,} is too wide for these eigenvalues, which need the dense matrix "
            f"(m ≤ {WIDEST_DENSE:,}). Only the first D = d(d+3)/2 can be had without it, if m ≥ 6D"
        )
    return 1e-4 + m * m * (5e-8 + 7e-11 * m), _BASE_BYTES + 8.0 * m * (m + 200)


def eigenpairs_cost(d: int, m: int, count: int) -> tuple[float, float]:
    """The cost of `leading_eigenpairs`."""
    if not matrix_free(d, m, count):
        seconds, memory = dense_eigenvalues_cost(m)
        return 1e-4 + seconds + m * min(count, m / 3) * (4e-7 + 2.5e-10 * m), 4 * memory + 24.0 * m * count
    D = directions(d)
    singles = 3 if m < 10 * D else 2 if m < 20 * D else 1
    between = (singles + 2.5) * (4e-4 + m * D * (1.5e-8 + 3.5e-10 * D) + D * D * (1e-7 + 3e-10 * D))
    memory = _BASE_BYTES + 8.0 * D * (12 * m + 24 * D)
    if m < 8 * D:  # this near the edge, a rare network fails the proof and goes to LAPACK
        memory = max(memory, 4 * _BASE_BYTES + 32.0 * m * m)
    return (singles + 2.1) * single_pass(d, m, D) + between, memory


def shared_eigenpairs(d: int, m: int) -> dict[Hashable, float]:
    """The time of `seeded_eigenpairs`, in the parts that later work can reuse."""
    D = directions(d)
    if not matrix_free(d, m, D):
        return {}
    return nested_pass(d, m) | {("eigenpairs", m): eigenpairs_cost(d, m, D)[0] - single_pass(d, m, D)}
