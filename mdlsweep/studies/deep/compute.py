"""One cell of `deep`: a network trained by least squares, with no penalty and no early stopping."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from mdlsweep.cells import Cell, Evaluate, Values
from mdlsweep.models.barron import uniform
from mdlsweep.models.barron.uniform import DeepNetwork, deep_target
from mdlsweep.numerics.streams import generator


def training_data(cell: Cell) -> tuple[np.ndarray, np.ndarray]:
    key = cell["d"], cell["n"], cell["seed"]
    x = uniform.training_inputs(*key)
    return x, deep_target(x) + cell["sigma"] * uniform.training_noise(*key)


def train(cell: Cell, x: np.ndarray, y: np.ndarray) -> tuple[DeepNetwork, int]:
    """The network that L-BFGS reaches, and the number of its iterations."""
    start = generator("deep start", cell["seed"], cell["d"], cell["width"], cell["depth"])
    trainer = MLPRegressor(
        hidden_layer_sizes=(cell["width"],) * cell["depth"],
        solver="lbfgs",
        alpha=0,
        tol=0,
        max_iter=cell["epochs"],
        max_fun=20 * cell["epochs"],
        random_state=int(start.integers(2**32)),
    )
    # The trainer's first weights suit responses of size 1.
    scale = np.sqrt(np.mean(y**2))
    with warnings.catch_warnings():
        # The bound holds for any weights, so running out of epochs is ordinary.
        warnings.simplefilter("ignore", ConvergenceWarning)
        trainer.fit(x, y / scale)
    weights, biases = trainer.coefs_, trainer.intercepts_
    network = DeepNetwork((*weights[:-1], scale * weights[-1]), (*biases[:-1], scale * biases[-1]))
    return network, trainer.n_iter_


def evaluate(cell: Cell) -> Values:
    x, y = training_data(cell)
    network, epochs = train(cell, x, y)
    fit, truth, variance = network(x), deep_target(x), cell["sigma"] ** 2
    held_out = uniform.held_out_inputs(cell["d"], cell["test_points"], cell["seed"])
    test_losses = (network(held_out) - deep_target(held_out)) ** 2 / (4 * variance)
    rss = np.sum((y - fit) ** 2)
    return {
        "path_norm": network.path_norm(),
        "loss": np.mean((fit - truth) ** 2) / (4 * variance),
        "null_loss": np.mean(truth**2) / (4 * variance),
        "test_loss": test_losses.mean(),
        "test_loss_mc_error": test_losses.std(ddof=1) / np.sqrt(len(held_out)),
        "rss": rss,
        "likelihood_ratio": (rss - np.sum((y - truth) ** 2)) / (2 * variance),
        "epochs_used": epochs,
    }


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    return evaluate
