"""The network's training data. A larger sample extends a smaller one, and no target or m changes x or ε."""

import numpy as np

from mdlsweep.numerics.streams import normals


def training_rows(d: int, seed: int, replicate: int, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """Inputs x and standard normal noise ε of examples `start` to `stop`, for y = f*(x) + σε."""
    rows = normals("training", (seed, replicate), start, stop, d + 1)
    return rows[:, :d], rows[:, d]
