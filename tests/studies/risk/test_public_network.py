"""`mdlsweep.Network` is the network of the built-in studies."""

import numpy as np
import pytest

from mdlsweep import Network
from mdlsweep.studies.risk.replay import replay
from tests.estimators.plain import approx_weights, relu_features
from tests.models import paper
from tests.studies.risk.batches import INPUTS, cells


@pytest.mark.parametrize("target", ["principal", "sphere", "tail"])
def test_its_weights_targets_and_samples_are_those_of_a_cell(target):
    data = replay(cells(d=3, m=40, n=9, sigma=0.3, seed=5, replicate=2, target=target)[0], INPUTS)
    network = Network(3, 4e1, np.int64(5))
    (x, noise), v = network.sample(9, replicate=2), network.target(target)
    for name, found in {"weights": network.W, "x": x, "v_true": v}.items():
        np.testing.assert_array_equal(found, data[name])
    np.testing.assert_allclose(network.features(x) @ v + 0.3 * noise, data.y, atol=1e-14)
    np.testing.assert_array_equal(network.features(x.tolist()), relu_features(network.W, x))


@pytest.mark.parametrize(("m", "count"), [(30, 12), (400, 4), (400, 9)])
def test_its_matrices_are_the_papers(m, count):
    network = Network(3, m, 1)
    U, J = paper.refined(network.W), paper.fisher(network.W)
    values, vectors = network.eigenpairs(count)
    pairs = [
        (network.U, U),
        (network.G, U @ U.T),
        (network.K, np.linalg.pinv(U).T),
        (network.mu, approx_weights(3)),
        (network.epsilon1, np.linalg.norm(U @ U.T - np.eye(9), 2)),
        (network.fisher(), J),
        (network.fisher_times(network.U), U @ J),
        (network.fisher_times(U[0]), U[0] @ J),
        (values, paper.eigenvalues(network.W)[:count]),
        (vectors @ J @ vectors.T, np.diag(values)),
    ]
    for found, expected in pairs:
        np.testing.assert_allclose(found, expected, atol=1e-9, strict=True)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: Network(1, 9, 0), "d must be a whole number of at least 2"),
        (lambda: Network(3, 9.5, 0), "m must be a whole number"),
        (lambda: Network(3, 9, 0).sample(0), "n must be"),
        (lambda: Network(3, 9, 0).target("main"), "one of principal"),
        (lambda: Network(3, 9, 0).features(np.ones((3, 5))), "rows of length 3"),
        (lambda: Network(3, 9, 0).fisher_times(np.ones((9, 2))), "rows of length 9"),
    ],
)
def test_bad_input_is_named(use, message):
    with pytest.raises(ValueError, match=message):
        use()
