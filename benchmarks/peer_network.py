"""What a careful user would write for one network, in plain NumPy and SciPy.

Only the weights come from mdlsweep, so that both sides study the same network.
"""

import numpy as np
from scipy.sparse.linalg import eigsh

from mdlsweep.models.relu.network import weights


def basis(W: np.ndarray) -> np.ndarray:
    """The rows U of Corollary 2."""
    d = len(W)
    norms = np.linalg.norm(W, axis=0)
    unit = W / norms
    squares = (np.sqrt(d) * W * unit - norms / np.sqrt(d)) / np.sqrt(2)
    refined = np.sqrt(1 + 2 / d) * (squares[:-1] - squares[-1] / (np.sqrt(d) + 1))
    scaled = np.sqrt(d + 2) * unit
    return np.vstack([norms / np.sqrt(d), W, refined, *(W[a] * scaled[a + 1 :] for a in range(d - 1))])


def gram_matrix(W: np.ndarray, block: int = 2048) -> np.ndarray:
    """G = UUᵀ, in blocks of columns that fit in the cache. NumPy sees the symmetry and calls syrk."""
    blocks = (basis(W[:, start : start + block]) for start in range(0, W.shape[1], block))
    return sum(U @ U.T for U in blocks)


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


def numpy_weights(d: int, m: int, seed: int) -> np.ndarray:
    """A network of the same law as mdlsweep's, from NumPy's quickest generator."""
    W = np.random.Generator(np.random.SFC64(seed)).standard_normal((d, m))
    W /= np.sqrt(m)
    return W


def peer_gram(d: int, m: int, seed: int, draw=weights) -> dict[str, float]:
    """A cell of `gram`."""
    G = gram_matrix(draw(d, m, seed))
    E = G - np.eye(len(G))
    return {
        "max_deviation": np.abs(E).max(),
        "spectral_deviation": np.abs(np.linalg.eigvalsh(E)).max(),
        "frobenius_deviation": np.linalg.norm(E),
        "trace": d * G[0, 0] / 2,
    }
