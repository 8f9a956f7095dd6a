import numpy as np
import pytest

from mdlsweep.cells import Undefined
from mdlsweep.models.relu import TARGETS
from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.hidden_layer import training_rows
from mdlsweep.models.relu.network import Network, target
from tests.estimators.plain import relu_features

NETWORK = Network(4, 60, 3)


def off_span(v):
    U = basis(NETWORK.W)
    return v - np.linalg.lstsq(U.T, v)[0] @ U


@pytest.mark.parametrize("name", TARGETS)
def test_norms(name):
    assert np.linalg.norm(target(name, NETWORK).v) == pytest.approx(0.5 if name == "misspecified" else 1)


def test_principal_lies_in_the_span_with_coordinates_that_no_width_changes():
    assert np.abs(off_span(target("principal", NETWORK).v)).max() < 1e-13
    narrow, wide = (basis(net.W) @ target("principal", net).v for net in (NETWORK, Network(4, 500, 3)))
    np.testing.assert_allclose(narrow / np.linalg.norm(narrow), wide / np.linalg.norm(wide), atol=1e-12)


def test_tail_is_the_projected_harmonic():
    W = NETWORK.W
    expected = off_span(((W[0] + 1j * W[1]) ** 4).real / np.linalg.norm(W, axis=0) ** 3)
    np.testing.assert_allclose(target("tail", NETWORK).v, expected / np.linalg.norm(expected), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "m", "reason"), [("tail", 14, "m = D"), ("principal", 13, "less than D = 14")]
)
def test_narrow_networks_have_no_such_target(name, m, reason):
    with pytest.raises(Undefined, match=reason):
        target(name, Network(4, m, 0))


@pytest.mark.parametrize("d", [2, 5])
def test_misspecification_has_its_stated_size_and_is_orthogonal_to_the_features(d):
    network, x = Network(d, 20, 0), np.random.default_rng(d).normal(size=(400_000, d))
    truth = target("misspecified", network)
    X = relu_features(network.W, x)
    extra = truth.values(network.W, x) - X @ truth.v
    assert truth.misspecification == pytest.approx(0.04)
    assert abs(np.mean(extra**2) - 0.04) < 4 * np.std(extra**2) / np.sqrt(len(x)) < 0.05 * 0.04
    products = X * extra[:, None]
    assert np.all(np.abs(products.mean(axis=0)) < 4.5 * products.std(axis=0) / np.sqrt(len(x)))


def test_a_larger_sample_extends_a_smaller_and_replicates_differ():
    x, noise = training_rows(3, 1, 0, 0, 700)
    part = training_rows(3, 1, 0, 300, 400)
    assert np.array_equal(part[0], x[300:400]) and np.array_equal(part[1], noise[300:400])
    others = [training_rows(3, seed, replicate, 0, 700)[1] for seed, replicate in ((1, 1), (0, 1), (2, 0))]
    correlations = np.corrcoef([noise, *x.T, *others]) - np.eye(7)
    assert np.abs(correlations).max() < 4.5 / np.sqrt(700)
