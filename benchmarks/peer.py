"""The peer: `spectrum` and `risk` as a careful user would write them in NumPy and SciPy, swept by xyzpy.

Only the random numbers come from mdlsweep, so that both sides see the same network, target and data.
Run as `python -m benchmarks.peer CONFIG.json OUT.nc`.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import xyzpy
from scipy.sparse.linalg import eigsh

from mdlsweep.models.relu.hidden_layer import training_rows, weights
from mdlsweep.numerics.streams import normals

TEST_POINTS = 20_000


def basis(W: np.ndarray) -> np.ndarray:
    """The rows U of Corollary 2."""
    d = len(W)
    norms = np.linalg.norm(W, axis=0)
    unit = W / norms
    squares = (np.sqrt(d) * W * unit - norms / np.sqrt(d)) / np.sqrt(2)
    refined = np.sqrt(1 + 2 / d) * (squares[:-1] - squares[-1] / (np.sqrt(d) + 1))
    scaled = np.sqrt(d + 2) * unit
    return np.vstack([norms / np.sqrt(d), W, refined, *(W[a] * scaled[a + 1 :] for a in range(d - 1))])


def fisher_matrix(W: np.ndarray, block: int = 64) -> np.ndarray:
    """Dense J, in blocks of rows that fit in the cache."""
    norms = np.linalg.norm(W, axis=0)
    unit = W / norms
    J = np.empty((len(norms), len(norms)))
    for start in range(0, len(norms), block):
        rows = slice(start, start + block)
        t = np.clip(unit[:, rows].T @ unit, -1, 1)
        kernel = np.sqrt(1 - t * t) + (np.pi - np.arccos(t)) * t
        np.multiply(kernel, np.outer(norms[rows] / (2 * np.pi), norms), out=J[rows])
    return J


def top_eigenpairs(J: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """ARPACK's descending eigenvalues, to 1e-9, and their eigenvectors as rows."""
    values, vectors = eigsh(J, count, which="LA", tol=1e-9, v0=np.ones(len(J)))
    return values[::-1], vectors.T[::-1]


def projected(x: np.ndarray, W: np.ndarray, V: np.ndarray, block: int = 256) -> np.ndarray:
    """relu(xW)Vᵀ, in blocks of rows."""
    out = np.empty((len(x), len(V)))
    for start in range(0, len(x), block):
        hidden = x[start : start + block] @ W
        np.matmul(np.maximum(hidden, 0, out=hidden), V.T, out=out[start : start + block])
    return out


def test_inputs(d: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal((TEST_POINTS, d))


def renyi_risk(errors: np.ndarray, alpha: float) -> tuple[float, float]:
    """The risk at σ = 1 from the errors at test points, and its standard error."""
    terms = np.exp(-(1 - 1 / alpha) / alpha * errors**2 / 2)
    return -alpha * np.log(terms.mean()), alpha * terms.std() / terms.mean() / np.sqrt(len(terms))


def peer_cells(d: int, m: int, seed: int, ns: list[int], alphas: list[float]) -> tuple[np.ndarray, ...]:
    """The leading eigenvalues, and risk, kl and redundancy over n and α, with rounding for the search."""
    W = weights(d, m, seed)
    U, J = basis(W), fisher_matrix(W)
    D, G = len(U), U @ U.T
    eigenvalues, _ = top_eigenpairs(J, D)
    K = np.linalg.solve(G, U)
    radius = np.sqrt(1 + np.abs(np.linalg.eigvalsh(G) - 1).max())
    mu = np.repeat([(2 * d + 1) / (4 * np.pi), 1 / 4, 1 / (2 * np.pi * (d + 2))], [1, d, D - d - 1])
    truth = normals("principal", (seed, d), 0, D, 1)[:, 0]
    truth = truth / np.linalg.norm(truth @ K)

    x, noise = training_rows(d, seed, 0, 0, max(ns))
    train, test, moments = projected(x, W, K), projected(test_inputs(d, seed), W, K), K @ J @ K.T
    y = train @ truth + noise
    risk, kl, redundancy = np.empty((3, len(ns), len(alphas)))
    for i, n in enumerate(ns):
        fitted = np.linalg.lstsq(train[:n], y[:n])[0]
        for j, alpha in enumerate(alphas):
            step = 2 * np.sqrt(alpha / (n * mu))
            q = np.ceil(2 * radius / step)
            theta = step * (np.clip(np.round(fitted / step + (q - 1) / 2), 0, q - 1) - (q - 1) / 2)
            excess = np.sum((y[:n] - train[:n] @ theta) ** 2) - np.sum(noise[:n] ** 2)
            risk[i, j] = renyi_risk(test @ (theta - truth), alpha)[0]
            kl[i, j] = (theta - truth) @ moments @ (theta - truth) / 2
            redundancy[i, j] = (excess / 2 + alpha * np.log(q).sum()) / n
    return eigenvalues, risk, kl, redundancy


def spectrum_and_risk(d, m, seed, n, alpha, rank):
    eigenvalues, *rest = peer_cells(d, m, seed, n, alpha)
    return np.pad(eigenvalues, (0, len(rank) - len(eigenvalues)), constant_values=np.nan), *rest


def main(config: str, out: str) -> None:
    grid = json.loads(Path(config).read_text())["grid"]
    largest = max(grid["d"])
    inner = {"n": grid["n"], "alpha": grid["alpha"], "rank": list(range(1, largest * (largest + 3) // 2 + 1))}
    dims = {"eigenvalue": ["rank"], **dict.fromkeys(["risk", "kl", "redundancy"], ("n", "alpha"))}
    runner = xyzpy.Runner(spectrum_and_risk, list(dims), var_dims=dims, constants=inner)
    # The largest first, so that the workers finish together.
    combos = {"m": grid["m"][::-1], "d": grid["d"][::-1], "seed": range(grid["seeds"])}
    cube = runner.run_combos(combos, num_workers=len(os.sched_getaffinity(0)), verbosity=0)
    cube.sortby(["d", "m"]).to_netcdf(out, engine="h5netcdf")


if __name__ == "__main__":
    main(*sys.argv[1:])
