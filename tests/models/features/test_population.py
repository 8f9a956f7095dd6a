import numpy as np
import pytest
from scipy import stats

from mdlsweep.cells import Undefined
from mdlsweep.models.features import ACTIVATIONS, INPUTS
from mdlsweep.models.features.activations import BUILT_IN
from mdlsweep.models.features.population import Population, draw_inputs
from mdlsweep.models.relu.hidden_layer import weights

PLAIN = {
    "relu": lambda z: z * (z > 0),
    "leaky_relu": lambda z: np.where(z > 0, z, z / 100),
    "abs": lambda z: z * np.sign(z),
    "softplus": lambda z: np.log(1 + np.exp(z)),
    "gelu": lambda z: z * stats.norm.cdf(z),
    "tanh": np.tanh,
}


def population(count, m, activation=BUILT_IN["relu"], bias=0.0, d=3):
    return Population(draw_inputs("gaussian", d, count, 1), m, activation, bias, 1)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation_is_its_formula(name):
    z = np.append(
        np.random.default_rng(0).normal(size=9996) * np.geomspace(1e-3, 60, 9996), [0, -40, 40, 500]
    )
    z = z.reshape(100, 100)
    np.testing.assert_allclose(BUILT_IN[name](z.copy()), PLAIN[name](z), rtol=1e-14, atol=2e-14)


@pytest.mark.parametrize("law", INPUTS)
def test_inputs_follow_their_law_and_a_larger_population_extends_a_smaller(law):
    laws = {
        "gaussian": stats.norm(),
        "uniform": stats.uniform(-(3**0.5), 12**0.5),
        "student": stats.t(5, 0, 0.6**0.5),
    }
    x = draw_inputs(law, 2, 40_000, 0)
    assert stats.kstest(x.ravel(), laws[law].cdf).pvalue > 0.001
    assert laws[law].var() == pytest.approx(1)
    assert abs(np.abs(x).mean() - laws[law].expect(abs)) < 3 * stats.sem(np.abs(x).ravel())
    assert stats.spearmanr(*np.abs(x.T)).pvalue > 0.001
    np.testing.assert_array_equal(draw_inputs(law, 2, 300, 0), x[:300])


def test_relu_without_a_bias_is_the_papers_network():
    model = population(50, 150)
    np.testing.assert_allclose(
        model.features(model.x), np.maximum(model.x @ weights(3, 150, 1), 0), atol=1e-15
    )


def test_biases_are_normal_with_that_standard_deviation():
    at_zero = population(5, 20_000, lambda z: z, bias=2.0).features(np.zeros((1, 3)))[0]
    assert stats.kstest(at_zero / np.sqrt(3 / 20_000), stats.norm(0, 2).cdf).pvalue > 0.001


@pytest.mark.parametrize("name", ["relu", "abs", "softplus"])
@pytest.mark.parametrize(
    ("count", "m", "D"), [(500, 400, 7), (300, 500, 40), (500, 9, 9), (45, 300, 45), (3, 70, 2)]
)
def test_the_spectrum_is_that_of_the_whole_matrix(name, count, m, D):
    model = population(count, m, BUILT_IN[name], bias=0.5)
    X, found = model.features(model.x), model.spectrum(D)
    _, singular, vectors = np.linalg.svd(X, full_matrices=False)
    mu, V = np.append(singular**2 / count, 0), model.correlate(found.weights)
    np.testing.assert_allclose(found.mu, mu[:D], rtol=1e-10, atol=1e-14 * mu[0])
    np.testing.assert_allclose(np.abs(V @ vectors[:D].T), np.eye(D), atol=1e-6)
    np.testing.assert_allclose(found.features, X @ V.T, atol=1e-10)
    assert (found.features.max(axis=0) > -found.features.min(axis=0)).all()  # the rule for signs
    assert mu[D] - 1e-14 * mu[0] <= found.following <= 1.02 * mu[D] + 1e-13 * mu[0]
    values, trace = model.predict(V)
    np.testing.assert_allclose(values, V @ X.T, atol=1e-12)
    assert trace == pytest.approx(mu.sum())


@pytest.mark.parametrize(("d", "m", "threshold"), [(3, 300, 5), (30, 1000, 4), (100, 1000, 4)])
def test_units_that_are_seldom_active_get_their_leading_eigenvalues_too(d, m, threshold):
    for seed in range(4):
        x = draw_inputs("gaussian", d, 300, seed)
        model = Population(x, m, lambda z: np.maximum(z - threshold, 0), 0.0, seed)
        mu = np.linalg.svd(model.features(x), compute_uv=False) ** 2 / 300
        if D := min(np.sum(mu > 1e-9 * mu[0]), 5):
            np.testing.assert_allclose(model.spectrum(D).mu, mu[:D], rtol=1e-8)


def test_a_spectrum_takes_few_passes_and_ignores_those_asked_for_before():
    tiles = []
    model = population(600, 640, lambda z: tiles.append(1) or np.maximum(z, 0))
    alone = model.spectrum(9)
    assert len(tiles) <= 4 + 5 * 10
    model.spectrum(70)
    for first, again in zip(alone, model.spectrum(9), strict=True):
        np.testing.assert_array_equal(first, again)


@pytest.mark.parametrize(("activation", "rank"), [(lambda z: z, 3), (np.square, 6), (np.zeros_like, 0)])
def test_directions_beyond_the_rank_are_undefined(activation, rank):
    model = population(200, 100, activation)
    for D in (rank + 1, 50):
        with pytest.raises(Undefined, match=f"rank of the features, {rank}$"):
            model.spectrum(D)
