"""The tree of a certificate: walking it, estimating its size, and narrowing the box that it spans.

A point is within `room` of the bound only if `‖Rx + y‖² + Σ p_i(x_i) < room`. R is triangular, so choosing
x from the last coordinate to the first adds one non-negative term at a time, and a partial sum
that reaches `room` rules out everything below it.
"""

import numpy as np
from scipy.linalg import lapack

from mdlsweep.estimators.search.certificate import Certificate
from mdlsweep.models.jit import kernel

PROBES = 8
CHILDREN = 4


def walk(certificate: Certificate, room: float, limit: int) -> tuple[np.ndarray | None, int, bool]:
    """The best point within `room` of the bound, if any; the nodes visited; and whether they were all."""
    best = np.empty(len(certificate.y))
    found, visited, complete = _walk(certificate.columns, certificate.y, certificate.axes, room, limit, best)
    return (_unpermuted(certificate, best) if found else None), visited, complete


def tree_size(certificate: Certificate, room: float) -> float:
    """An estimate of the nodes that a complete `walk` visits."""
    return float(_tree_size(certificate.columns, certificate.y, certificate.axes, room))


def narrowed(certificate: Certificate, room: float) -> np.ndarray:
    """Rows (low, high) of a box that holds every point within `room` of the bound; low > high if none is."""
    box = np.empty((len(certificate.y), 2))
    _narrow(lapack.dtrtri(certificate.columns.T)[0].T, certificate.y, certificate.axes, room, box)
    return _unpermuted(certificate, box).T


def _unpermuted(certificate: Certificate, rows: np.ndarray) -> np.ndarray:
    result = np.empty_like(rows)
    result[certificate.order] = rows
    return result


@kernel(inline="always")
def _term(x: float, r: float, s: float, axes: np.ndarray, k: int) -> float:
    return (r * x + s) ** 2 + axes[k, 0] * (x - axes[k, 1]) * (x - axes[k, 2])


@kernel(inline="always")
def _candidates(r: float, s: float, axes: np.ndarray, k: int, room: float) -> tuple[float, float]:
    """A range that holds every integer of axis k whose term is below `room`."""
    weight, low, high = axes[k, 0], axes[k, 3], axes[k, 4]
    curvature = r * r + weight
    if curvature <= 1e-3 * r * r:
        return low, high
    inverse = 1 / curvature
    centre = (weight * (axes[k, 1] + axes[k, 2]) / 2 - r * s) * inverse
    # Rounded outwards, which matters when the centre is far outside the box.
    reach = (1 + 1e-9) * np.sqrt(max(room - _term(centre, r, s, axes, k), 0.0) * inverse)
    return max(low, np.ceil(centre - reach)), min(high, np.floor(centre + reach))


@kernel(fastmath={"contract"})
def _walk(
    columns: np.ndarray, y: np.ndarray, axes: np.ndarray, room: float, limit: int, best: np.ndarray
) -> tuple[bool, int, bool]:
    D = len(y)
    # Row `source[k]` of `sums` is Rx + y over the coordinates after k. Most of x is 0, and needs no new row.
    sums, source = np.empty((D + 1, D)), np.empty(D, np.int64)
    x, last, spent = np.empty(D), np.empty(D), np.empty(D)
    for j in range(D):
        sums[D, j] = y[j]
    k, row, total, visited, found = D, D, 0.0, 0, False
    while True:
        k -= 1
        source[k], spent[k] = row, total
        x[k], last[k] = _candidates(columns[k, k], sums[row, k], axes, k, room - total)
        while True:
            while x[k] > last[k]:
                k += 1
                if k == D:
                    return found, visited, True
                x[k] += 1
            if visited == limit:
                return found, visited, False
            visited += 1
            row = source[k]
            total = spent[k] + _term(x[k], columns[k, k], sums[row, k], axes, k)
            if total < room:
                if k > 0:
                    break
                room, found = total, True
                for j in range(D):
                    best[j] = x[j]
            x[k] += 1
        step = x[k]
        if step != 0:
            for j in range(k):
                sums[k, j] = sums[row, j] + step * columns[k, j]
            row = k


@kernel(fastmath={"contract"})
def _tree_size(columns: np.ndarray, y: np.ndarray, axes: np.ndarray, room: float) -> float:
    """Knuth's estimate, from a few probes that are resampled at each level in favour of those with room."""
    D = len(y)
    sums, left, weight = np.empty((2 * PROBES, D)), np.empty(2 * PROBES), np.empty(2 * PROBES)
    children = np.empty((PROBES * CHILDREN, 4))
    for j in range(D):
        sums[0, j] = y[j]
    left[0], weight[0] = room, 1.0
    begin, end, size = 0, 1, 0.0
    for k in range(D - 1, -1, -1):
        count, promise = 0, 0.0
        for probe in range(begin, end):
            first, last = _candidates(columns[k, k], sums[probe, k], axes, k, left[probe])
            width = max(last - first + 1, 0.0)
            size += weight[probe] * width
            stride = max(width / CHILDREN, 1.0)
            for child in range(int(min(width, CHILDREN))):
                x = first + np.floor((child + 0.5) * stride)
                rest = left[probe] - _term(x, columns[k, k], sums[probe, k], axes, k)
                if rest > 0:
                    promise += weight[probe] * stride * (rest / room) ** 2
                    children[count, 0], children[count, 1] = probe, x
                    children[count, 2], children[count, 3] = rest, promise
                    count += 1
        if not 0 < promise < 1e200:
            break
        begin = end = PROBES - begin
        phase, taken = (k * 0.618) % 1, 0
        for child in range(count):
            copies = min(int(PROBES * children[child, 3] / promise + phase), PROBES) - taken
            if copies > 0:
                probe, x, rest = int(children[child, 0]), children[child, 1], children[child, 2]
                left[end], weight[end] = rest, copies * promise / PROBES / (rest / room) ** 2
                for j in range(k):
                    sums[end, j] = sums[probe, j] + x * columns[k, j]
                end, taken = end + 1, taken + copies
    return size


@kernel(fastmath={"contract"})
def _narrow(inverse: np.ndarray, y: np.ndarray, axes: np.ndarray, room: float, box: np.ndarray) -> None:
    """Given x_i, the least `‖Rx + y‖²` is `(x_i + (R⁻¹y)_i)² / ‖row i of R⁻¹‖²`; `inverse` is R⁻ᵀ."""
    D = len(y)
    shift, variance = np.zeros(D), np.zeros(D)
    for k in range(D):
        for i in range(k + 1):
            shift[i] += inverse[k, i] * y[k]
            variance[i] += inverse[k, i] ** 2
    for i in range(D):
        r = 1 / np.sqrt(variance[i])
        s = r * shift[i]
        first, last = _candidates(r, s, axes, i, room)
        first_fits, last_fits = _term(first, r, s, axes, i) < room, _term(last, r, s, axes, i) < room
        if first < last and first_fits != last_fits:
            # A quadratic, convex or not, crosses `room` just once between two such ends.
            inside, outside = (first, last) if first_fits else (last, first)
            while abs(outside - inside) > 1:
                middle = inside + np.trunc((outside - inside) / 2)
                inside, outside = (
                    (middle, outside) if _term(middle, r, s, axes, i) < room else (inside, middle)
                )
            first, last = (first, inside) if first_fits else (inside, last)
        box[i, 0], box[i, 1] = first, last
