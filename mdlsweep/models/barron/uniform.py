"""Regression on inputs uniform on [−1, 1]^d: its data, a dictionary of ReLU atoms, and deep networks."""

from dataclasses import dataclass

import numpy as np

from mdlsweep.numerics.streams import generator

#: How many atoms each target has. `sparse` and `dense` take the first of the dictionary.
TARGET_ATOMS = {"sparse": 8, "dense": 256, "outside": 8}


def training_inputs(d: int, n: int, seed: int) -> np.ndarray:
    """x (n×d). A larger sample extends a smaller one."""
    return generator("cube inputs", seed, d).uniform(-1, 1, (n, d))


def training_noise(d: int, n: int, seed: int) -> np.ndarray:
    """ε (n), standard normal."""
    return generator("cube noise", seed, d).standard_normal(n)


def held_out_inputs(d: int, count: int, seed: int) -> np.ndarray:
    """Inputs that are independent of the training data."""
    return generator("cube test inputs", seed, d).uniform(-1, 1, (count, d))


@dataclass(frozen=True)
class Combination:
    """The function Σ_j weights_j relu(a_j·x + b_j), where row j of `atoms` is (a_j, b_j)."""

    atoms: np.ndarray
    weights: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.weights @ atom_values(self.atoms, x)


def draw_atoms(d: int, count: int, seed: int, purpose: str = "dictionary") -> np.ndarray:
    """Rows (a, b) with ‖a‖₁ + |b| = 1, so that no atom exceeds 1 on the box.

    Each bends at a uniform point of the box: one that bent outside would be linear or zero.
    """
    a = generator(f"{purpose} directions", seed, d).standard_normal((count, d))
    bend = generator(f"{purpose} bends", seed, d).uniform(-1, 1, (count, d))
    atoms = np.column_stack([a, -np.sum(a * bend, axis=1)])
    return atoms / np.abs(atoms).sum(axis=1, keepdims=True)


def atom_values(atoms: np.ndarray, x: np.ndarray) -> np.ndarray:
    """relu(a·x + b), with a row for each atom and a column for each input."""
    values = atoms @ np.column_stack([x, np.ones(len(x))]).T
    return np.maximum(values, 0, out=values)


def atom_target(name: str, d: int, seed: int) -> Combination:
    """A target of variation at most 1: its weights have random signs, fall as 1/j and have ℓ₁ norm 1."""
    count = TARGET_ATOMS[name]
    atoms = draw_atoms(d, count, seed, "outside" if name == "outside" else "dictionary")
    weights = generator("target signs", seed, d).choice([-1, 1], count) / np.arange(1, count + 1)
    return Combination(atoms, weights / np.abs(weights).sum())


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


def deep_target(x: np.ndarray) -> np.ndarray:
    """f*(x) = |x₁| − |x₂|: four hidden units, path norm 4, and mean square 1/6 on the box."""
    return np.abs(x[:, 0]) - np.abs(x[:, 1])
