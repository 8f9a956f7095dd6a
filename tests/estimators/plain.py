"""Slow, obvious versions of what the estimators and their risk compute."""

import itertools

import numpy as np


def relu_features(W, x):
    return np.maximum(x @ W, 0)


def arc_cosine_kernel(W):
    norms = np.linalg.norm(W, axis=0)
    angle = np.arccos(np.clip(W.T @ W / np.outer(norms, norms), -1, 1))
    return np.outer(norms, norms) * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (2 * np.pi)


def approx_weights(d):
    return np.array(
        [(2 * d + 1) / (4 * np.pi)] + [0.25] * d + [1 / (2 * np.pi * (d + 2))] * (d * (d + 1) // 2 - 1)
    )


def grid_axes(mu, radius, n, alpha, sigma, odd=False):
    """The points of each axis of the two-stage code."""
    axes = []
    for weight in mu:
        step = 2 * np.sqrt(alpha * sigma**2 / (n * weight))
        count = int(np.ceil(2 * radius / step))
        count += odd and count % 2 == 0
        axes.append(-step * (count - 1) / 2 + step * np.arange(count))
    return axes


def least_rss(axes, features, y):
    """The least residual sum of squares over the whole grid."""
    points = np.array(list(itertools.product(*axes)))
    return ((points @ features.T - y) ** 2).sum(axis=1).min()


def monte_carlo_risk(errors, alpha, sigma):
    """The Rényi risk and its standard error, from errors at Gaussian inputs."""
    order = 1 - 1 / alpha
    affinity = np.exp(-order * (1 - order) * errors**2 / (2 * sigma**2))
    error = affinity.std() / affinity.mean() / np.sqrt(len(errors))
    return -np.log(affinity.mean()) / (1 - order), error / (1 - order)


def gaussian_axes(mu, radius, n, alpha, sigma):
    """The points of each axis of `mdl_gaussian`."""
    steps = 2 * np.sqrt(alpha * sigma**2 / (n * mu))
    return [step * np.arange(-int(4 * radius / step), int(4 * radius / step) + 1) for step in steps]


def gaussian_length(theta, axes, radius):
    """Its code length at the rows of θ."""
    variance = radius**2 / len(axes)
    normalisers = [np.exp(-(axis**2) / (2 * variance)).sum() for axis in axes]
    return (theta**2).sum(-1) / (2 * variance) + np.log(normalisers).sum()


def gaussian_reference(theta, axes, mu, radius, n, alpha, sigma):
    """The grid points at which the resolvability of the rows of θ is taken."""
    shrunk = theta * mu / (mu + alpha * sigma**2 * len(mu) / (n * radius**2))
    return np.column_stack(
        [axis[np.abs(column[:, None] - axis).argmin(1)] for axis, column in zip(axes, shrunk.T, strict=True)]
    )
