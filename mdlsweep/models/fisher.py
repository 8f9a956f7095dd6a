"""The Fisher matrix J = E[XᵀX] of the output layer."""

import numpy as np

from mdlsweep.models.network import basis


def _rows(W: np.ndarray, rows: slice) -> np.ndarray:
    norms = np.linalg.norm(W, axis=0)
    unit = W / norms
    t = np.clip(unit[:, rows].T @ unit, -1, 1)
    return np.outer(norms[rows], norms) * (np.sqrt(1 - t * t) + (np.pi - np.arccos(t)) * t) / (2 * np.pi)


def fisher_matrix(W: np.ndarray) -> np.ndarray:
    """J (m×m)."""
    return _rows(W, slice(None))


def fisher_times(W: np.ndarray, V: np.ndarray) -> np.ndarray:
    """V J, without storing J."""
    return np.hstack([V @ _rows(W, slice(i, i + 128)).T for i in range(0, W.shape[1], 128)])


def fisher_summary(W: np.ndarray, V: np.ndarray) -> tuple[np.ndarray, float]:
    """V J Vᵀ, and ‖PJP‖_F with P the projector off the span of U."""
    Q = np.linalg.qr(basis(W).T)[0].T
    QJ = fisher_times(W, Q)
    total = sum(np.sum(_rows(W, slice(i, i + 128)) ** 2) for i in range(0, W.shape[1], 128))
    square = total - 2 * np.sum(QJ**2) + np.sum((QJ @ Q.T) ** 2)
    return fisher_times(W, V) @ V.T, float(np.sqrt(max(square, 0) + 1e-15 * total))
