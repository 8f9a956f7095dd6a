import numpy as np

import mdlsweep
from mdlsweep.cells import Undefined


def study_network(d, m, seed):
    network = mdlsweep.Network(d, m, seed)
    x, noise = network.sample(5, replicate=1)
    values, vectors = network.eigenpairs(3)
    rows = np.array([network.target(name) for name in ("principal", "sphere", "tail", "misspecified")])
    arrays = {
        **{name: getattr(network, name) for name in ("W", "U", "G", "K", "mu", "epsilon1")},
        **{"noise": noise, "features": network.features(x), "targets": rows, "eigenvalues": values},
        **{"fisher": network.fisher(), "times": network.fisher_times(rows), "span": vectors.T @ vectors},
    }
    return {name: np.ravel(array) @ np.cos(np.arange(np.size(array))) for name, array in arrays.items()}


def study_shapes(k, label):
    if k == 0:
        raise Undefined("k is 0")
    return {"vector": np.arange(k) / 2, "flag": label == "a"}


def code_six(network, n, alpha, sigma):
    step = 2 * sigma * np.sqrt(alpha / (n * network.mu[:6]))
    return mdlsweep.Code(directions=network.U[:6], step=step, points=np.ceil(2 / step))


def code_peaked(network, n, alpha, sigma):
    return mdlsweep.Code(directions=network.U[:3], step=0.1, points=21, variance=0.3)


def activation_cubed(z):
    return z**3 / 10


def code_whole(network, n, alpha, sigma):
    return mdlsweep.Code(directions=network.U, step=0.2, points=11)
