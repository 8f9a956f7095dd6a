"""The kernels that are written in vectors, in CPU seconds on one core.

Each stands beside the same work in BLAS and NumPy, with the best of several sizes of tile.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.commands import compared, least_seconds
from mdlsweep.numerics.arc_cosine import COEFFICIENTS, fill_remainder, off_diagonal_times, polar
from mdlsweep.numerics.log_sum import log_gaussian_sum
from mdlsweep.numerics.moments import Moments
from mdlsweep.numerics.projection import Projection
from mdlsweep.numerics.running_gram import BLOCK
from mdlsweep.theory.spectrum import directions

SQUARE = 1536
WIDTH = 2880
TILES = (192, 288, 480, 720)


def _normals(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape)


def _check(found: np.ndarray, expected: np.ndarray, most: float) -> str:
    error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
    if not error < most:
        raise AssertionError(f"the two sides differ by {error:.1e}")
    return f"agree to {error:.0e}"


def _projection_rate(d: int, m: int) -> dict:
    W, V, x = _normals(d, m), _normals(directions(d) + 2, m), _normals(BLOCK, d)
    project, A = Projection(W, V), _normals(SQUARE, SQUARE).astype(np.float32)
    note = _check(project(x), np.maximum(x @ W, 0) @ V.T, 1e-6)
    ours, square = least_seconds(lambda: project(x), lambda: A @ A, rounds=12)
    operations, rate = 2 * len(x) * m * (d + len(V)), 2 * SQUARE**3 / square
    note = f"{operations / ours / 1e9:.0f} against {rate / 1e9:.0f} GFLOP/s; {note}"
    return compared(
        f"projected features, d = {d}, m = {m:,}", "sgemm's rate", ours, operations / rate, 0.85, note
    )


def projection() -> Iterator[dict]:
    """A block of inputs, against as many operations in a square product."""
    return (_projection_rate(d, m) for d in (10, 20) for m in (1000, 8000))


def _race(
    work: str, against: str, ours: Callable, tiled: Callable, most: float, tiles: tuple = TILES
) -> dict:
    note = _check(ours(), tiled(tiles[0]), most)
    seconds, *peers = least_seconds(ours, *(partial(tiled, tile) for tile in tiles), rounds=3)
    return compared(work, against, seconds, min(peers), 1.3, note)


def _projection(d: int) -> dict:
    W, V, x = _normals(d, WIDTH), _normals(directions(d) + 2, WIDTH), _normals(BLOCK, d)
    units, columns, inputs = (each.astype(np.float32, order="C") for each in (W.T, V.T, x))

    def tiled(tile: int) -> np.ndarray:
        out = np.zeros((len(x), len(V)))
        for i in range(0, len(x), tile):
            for j in range(0, WIDTH, tile):
                hidden = inputs[i : i + tile] @ units[j : j + tile].T
                out[i : i + tile] += np.maximum(hidden, 0, out=hidden) @ columns[j : j + tile]
        return out

    return _race(f"projected features, d = {d}", "sgemm twice", partial(Projection(W, V), x), tiled, 1e-5)


def _pass(d: int, precision: type, vector_entries: bool) -> dict:
    """With `vector_entries` the peer borrows our polynomial, so that only the fused products are compared."""
    W, V, pairs = _normals(d, WIDTH), _normals(directions(d), WIDTH), COEFFICIENTS[precision]

    def entries(t: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if vector_entries:
            fill_remainder(t, left, right, pairs)
            return t
        square = t * t
        sine = np.sqrt(np.maximum(1 - square, 0))
        return (sine + t * np.arcsin(np.clip(t, -1, 1)) - 1 - square / 2) * np.outer(
            left / (2 * np.pi), right
        )

    def tiled(tile: int) -> np.ndarray:
        norms, unit, columns = (each.astype(precision, order="C") for each in (*polar(W), V.T))
        product, parts = np.zeros_like(columns), [slice(i, i + tile) for i in range(0, WIDTH, tile)]
        for i, a in enumerate(parts):
            for b in parts[: i + 1]:
                R = entries(unit[b] @ unit[a].T, norms[b], norms[a])
                if a == b:
                    np.fill_diagonal(R, 0)
                else:
                    product[a] += R.T @ columns[b]
                product[b] += R @ columns[a]
        return product.T

    against = f"gemm, with {'our' if vector_entries else 'NumPy for the'} entries"
    work, most = f"a pass over J, d = {d}, {precision.__name__}", 1e4 * np.finfo(precision).eps
    return _race(work, against, lambda: off_diagonal_times(W, V, precision)[0], tiled, most)


def _moments(d: int) -> dict:
    w, moments = _normals(20 * WIDTH, d), Moments(d)

    def ours() -> np.ndarray:
        moments.add(w, sums := moments.zeros())
        return moments.gram(sums)

    def tiled(tile: int) -> np.ndarray:
        total = np.zeros((directions(d), directions(d)))
        for start in range(0, len(w), tile):
            Z = w[start : start + tile].T.astype(np.float32, order="C")
            unit = Z / np.sqrt(np.einsum("ij,ij->j", Z, Z))
            rows = np.vstack([Z * unit, Z, *(Z[a] * unit[a + 1 :] for a in range(d - 1))])
            total += rows @ rows.T
        return total

    return _race(f"the moments of G, d = {d}", "ssyrk", ours, tiled, 1e-5, (1024, 2048, 4096))


def _log_sum() -> dict:
    nodes, (bias, offset, scale) = np.linspace(-6, 6, 16), _normals(3, 64, WIDTH)
    curvature = -1 / (2 + scale**2)

    def tiled(tile: int) -> np.ndarray:
        out = np.empty((len(nodes), WIDTH))
        for part in (slice(j, j + tile) for j in range(0, WIDTH, tile)):
            for i, node in enumerate(nodes):
                logs = offset[:, part] + curvature[:, part] * (node - bias[:, part]) ** 2
                logs -= (largest := logs.max(axis=0))
                out[i, part] = np.log(np.exp(logs, out=logs).sum(axis=0)) + largest
        return out

    ours = partial(log_gaussian_sum, nodes, bias, offset, curvature)
    return _race("a mixture of 64 densities", "NumPy", ours, tiled, 1e-12)


def against_blas() -> Iterator[dict]:
    for d in (5, 10):
        yield _projection(d)
        yield from (
            _pass(d, precision, ours) for precision in (np.float32, np.float64) for ours in (False, True)
        )
    yield from map(_moments, (5, 10, 20))
    yield _log_sum()
