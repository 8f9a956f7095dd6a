"""`spectrum` and `risk` for one network, as a careful user would write them in NumPy and SciPy.

Only the random numbers come from mdlsweep, so that both sides see the same network, target and data.
"""

import numpy as np

from benchmarks.peer_network import basis, fisher_matrix, top_eigenpairs
from mdlsweep.models.relu.network import training_rows, weights
from mdlsweep.numerics.streams import normals

TEST_POINTS = 20_000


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
