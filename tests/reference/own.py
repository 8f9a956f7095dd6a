import numpy as np


def estimator_noisy(data):
    X = data.features
    return X.T @ data.y / len(X) / data.alpha + data.sigma * data.rng.normal(size=X.shape[1]) / 100


def target_layer(weights, rng):
    v = weights[0] + rng.normal(size=weights.shape[1]) / 100
    return v / np.linalg.norm(v)


def target_wave(weights, rng):
    return lambda x: np.sin(x[:, 0])
