"""Data with inputs uniform on the cube [−1, 1]^d, the setting of the talk's greedy and deep networks."""

import numpy as np

from mdlsweep.numerics.streams import generator


def training_inputs(d: int, n: int, seed: int) -> np.ndarray:
    """x (n×d). A larger sample extends a smaller one."""
    return generator("cube inputs", seed, d).uniform(-1, 1, (n, d))


def training_noise(d: int, n: int, seed: int) -> np.ndarray:
    """ε (n), standard normal."""
    return generator("cube noise", seed, d).standard_normal(n)


def held_out_inputs(d: int, count: int, seed: int) -> np.ndarray:
    """Inputs that are independent of the training data."""
    return generator("cube test inputs", seed, d).uniform(-1, 1, (count, d))
