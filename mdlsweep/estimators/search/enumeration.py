"""The tree of a certificate: walking it, and estimating its size.

A point is within `room` of the bound only if `‖Rx + y‖² + Σ p_i(x_i) < room`. R is triangular, so choosing
x from the last coordinate to the first adds one non-negative term at a time, and a partial sum
that reaches `room` rules out everything below it.
"""

import numpy as np

from mdlsweep.estimators.search.certificate import Certificate
from mdlsweep.numerics.compiling import kernel

PROBES = 32
CHILDREN = 4
"""The most values of one coordinate that a probe looks at."""


def walk(certificate: Certificate, room: float, limit: int) -> tuple[np.ndarray | None, int, bool]:
    """The best point within `room` of the bound, if any; the nodes visited; and whether they were all."""
    best, x = np.empty((2, len(certificate.y)))
    found, visited, complete = _walk(certificate.columns, certificate.y, certificate.axes, room, limit, best)
    x[certificate.order] = best
    return (x if found else None), visited, complete


def tree_size(certificate: Certificate, room: float) -> float:
    """An estimate of the nodes that a complete `walk` visits."""
    return float(_tree_size(certificate.columns, certificate.y, certificate.axes, room, PROBES))


@kernel()
def _term(x: float, r: float, s: float, weight: float, a: float, b: float) -> float:
    """What one coordinate adds, where `r·x + s` is its row of `Rx + y`."""
    return (r * x + s) ** 2 + weight * (x - a) * (x - b)


@kernel()
def _vertex(r: float, weight: float, a: float, b: float) -> tuple[float, float, float]:
    """(1/c, u, v) such that the term is `c·(x − u − v·s)²` plus a constant; zeros unless clearly convex."""
    curvature = r * r + weight
    inverse = 1 / curvature if curvature > 1e-3 * r * r else 0.0
    return inverse, inverse * weight * (a + b) / 2, -inverse * r


@kernel()
def _candidates(
    r: float, s: float, weight: float, a: float, b: float, low: float, high: float, room: float
) -> tuple[float, float]:
    """The integers of [low, high] that a walk tries, given `room` for this term."""
    inverse, u, v = _vertex(r, weight, a, b)
    if inverse == 0:
        return low, high
    centre = u + v * s
    reach = np.sqrt(max(room - _term(centre, r, s, weight, a, b), 0.0) * inverse)
    return max(low, np.ceil(centre - reach)), min(high, np.floor(centre + reach))


@kernel(fastmath={"contract"})
def _walk(
    columns: np.ndarray, y: np.ndarray, axes: np.ndarray, room: float, limit: int, best: np.ndarray
) -> tuple[bool, int, bool]:
    """Schnorr–Euchner enumeration: each level tries its best integer, then works outwards on both sides."""
    D = len(y)
    # Row `source[k]` of `sums` is Rx + y over the coordinates after k. Most of x is 0, and needs no new row.
    sums, source = np.empty((D + 1, D)), np.empty(D, np.int64)
    x, spent, vertices = np.empty(D), np.empty(D), np.empty((D, 3))
    for k in range(D):
        sums[D, k] = y[k]
        inverse, vertices[k, 0], vertices[k, 1] = _vertex(columns[k, k], axes[k, 0], axes[k, 1], axes[k, 2])
        # A term that is not convex may fall again further out, so that its whole range must be tried.
        vertices[k, 2] = np.inf if inverse == 0 and axes[k, 4] - axes[k, 3] > 1 else 0.0
    # Rows (level, value, direction) still to be tried, at most two for each level.
    pending, count = np.empty((2 * D + 1, 3)), 0
    k, row, total, found = D, D, 0.0, False
    for visited in range(limit):
        if total < room:
            k -= 1
            source[k], spent[k] = row, total
            value = min(max(np.rint(vertices[k, 0] + vertices[k, 1] * sums[row, k]), axes[k, 3]), axes[k, 4])
            direction = 0.0
        elif count > 0:
            count -= 1
            k, value, direction = int(pending[count, 0]), pending[count, 1], pending[count, 2]
            row = source[k]
        else:
            return found, visited, True
        r, s, weight, a, b = columns[k, k], sums[row, k], axes[k, 0], axes[k, 1], axes[k, 2]
        x[k], total = value, spent[k] + _term(value, r, s, weight, a, b)
        allowance = room - spent[k] + vertices[k, 2]
        for side in (-1.0, 1.0):
            # Written whether or not it is kept: a branch here would be mispredicted half the time.
            other = value + side
            pending[count, 0], pending[count, 1], pending[count, 2] = k, other, side
            inside = (axes[k, 3] <= other) & (other <= axes[k, 4]) & (side != -direction)
            count += inside & (_term(other, r, s, weight, a, b) < allowance)
        if total < room:
            if k == 0:
                room, found = total, True
                for j in range(D):
                    best[j] = x[j]
            elif value != 0:
                for j in range(k):
                    sums[k, j] = sums[row, j] + value * columns[k, j]
                row = k
    return found, limit, False


@kernel(fastmath={"contract"})
def _tree_size(columns: np.ndarray, y: np.ndarray, axes: np.ndarray, room: float, probes: int) -> float:
    """Knuth's estimate, from a few probes that are resampled at each level in favour of those with room."""
    D = len(y)
    sums, left, weight = np.empty((2 * probes, D)), np.empty(2 * probes), np.empty(2 * probes)
    children = np.empty((probes * CHILDREN, 4))
    for j in range(D):
        sums[0, j] = y[j]
    left[0], weight[0] = room, 1.0
    begin, end, size = 0, 1, 0.0
    for k in range(D - 1, -1, -1):
        r, penalty, count, promise = columns[k, k], (axes[k, 0], axes[k, 1], axes[k, 2]), 0, 0.0
        for probe in range(begin, end):
            first, last = _candidates(r, sums[probe, k], *penalty, axes[k, 3], axes[k, 4], left[probe])
            width = max(last - first + 1, 0.0)
            size += weight[probe] * width
            stride = max(width / CHILDREN, 1.0)
            for child in range(int(min(width, CHILDREN))):
                x = first + np.floor((child + 0.5) * stride)
                rest = left[probe] - _term(x, r, sums[probe, k], *penalty)
                if rest > 0:
                    promise += weight[probe] * stride * (rest / room) ** 2
                    children[count, 0], children[count, 1] = probe, x
                    children[count, 2], children[count, 3] = rest, promise
                    count += 1
        if not 0 < promise < 1e200:
            break
        begin = end = probes - begin
        phase, taken = (k * 0.618) % 1, 0
        for child in range(count):
            copies = min(int(probes * children[child, 3] / promise + phase), probes) - taken
            if copies > 0:
                probe, x, rest = int(children[child, 0]), children[child, 1], children[child, 2]
                left[end], weight[end] = rest, copies * promise / probes / (rest / room) ** 2
                for j in range(k):
                    sums[end, j] = sums[probe, j] + x * columns[k, j]
                end, taken = end + 1, taken + copies
    return size
