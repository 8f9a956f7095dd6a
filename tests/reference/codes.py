import numpy as np

from mdlsweep import Code


def code_oblique(network, n, alpha, sigma):
    rows = network.U[:3] + np.cos(np.outer([1, 2, 3], np.arange(network.m))) / network.m
    return Code(rows, sigma / np.sqrt(n * network.mu[:3]), [7, 8, 9], variance=0.3 if n > 10 else None)
