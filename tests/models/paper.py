"""The paper's definitions, written out slowly. They share no code with the package."""

from itertools import combinations

import numpy as np
from scipy.special import gamma


def unrefined(W):
    """Theorem 3's vectors: v⁰, the rows of W, the d vectors v^(γ), and the v^(α,β) with α < β."""
    d, norms = len(W), np.sqrt((W**2).sum(axis=0))
    v0 = norms / np.sqrt(d)
    gammas = [(np.sqrt(d) * W[g] ** 2 / norms - v0) / np.sqrt(2) for g in range(d)]
    return v0, list(W), gammas, [np.sqrt(d) * W[a] * W[b] / norms for a, b in combinations(range(d), 2)]


def refined(W):
    """Corollary 2's vectors, by eqs. (9) and (10)."""
    d = len(W)
    v0, rows, gammas, pairs = unrefined(W)
    gammas = [v - gammas[-1] / (np.sqrt(d) + 1) for v in gammas[:-1]]
    return np.array([v0, *rows, *(np.sqrt(1 + 2 / d) * v for v in gammas + pairs)])


def fisher(W):
    """J, from the angles between the columns of W."""
    norms = np.sqrt((W**2).sum(axis=0))
    angles = np.arccos(np.clip((W / norms).T @ (W / norms), -1, 1))
    return np.outer(norms, norms) * (np.sin(angles) + (np.pi - angles) * np.cos(angles)) / (2 * np.pi)


def eigenvalues(W):
    """J's eigenvalues, descending."""
    return np.linalg.eigvalsh(fisher(W))[::-1]


def beyond_degree_two(W):
    """R₄: J less its harmonics of degree 0, 1 and 2, each with its eigenvalue at infinite width."""
    d, U = len(W), refined(W)
    first = (d * gamma(d / 2) / gamma((d + 1) / 2)) ** 2 / (4 * np.pi)
    return fisher(W) - U.T * np.repeat([first, 1 / 4, first / (d + 1) ** 2], [1, d, len(U) - d - 1]) @ U
