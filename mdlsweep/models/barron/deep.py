"""Deep ReLU networks with one output, and the function that they are trained on."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class DeepNetwork:
    """Each layer maps its input row h to `h @ weights + biases`, followed by a ReLU in all but the last."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = np.maximum(x @ weights + biases, 0)
        return (x @ self.weights[-1] + self.biases[-1])[:, 0]

    def path_norm(self) -> float:
        """The sum over all paths to the output, from an input or a bias, of the product of |weights|."""
        absolute = DeepNetwork(tuple(map(np.abs, self.weights)), tuple(map(np.abs, self.biases)))
        return float(absolute(np.ones((1, len(self.weights[0]))))[0])


def target(x: np.ndarray) -> np.ndarray:
    """f*(x) = |x₁| − |x₂|: four hidden units, path norm 4, and mean square 1/6 on the cube."""
    return np.abs(x[:, 0]) - np.abs(x[:, 1])
