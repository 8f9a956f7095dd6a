"""Codes with Gaussian lengths: the Kraft sum, the search, and the uniform bound of `mdl_gaussian`."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

from mdlsweep import Code, Network
from mdlsweep.estimators.codes.code import log_normaliser
from mdlsweep.estimators.codes.gaussian import mdl_gaussian
from mdlsweep.estimators.interface import Geometry
from mdlsweep.models.directions import EigenvectorModel, Eigenvectors
from tests.estimators.plain import arc_cosine_kernel, gaussian_axes, gaussian_length, gaussian_reference
from tests.studies.risk.batches import cells, evaluate

SEEDED = settings(derandomize=True, deadline=None, max_examples=60)


def random_code(rng):
    code = Code(np.eye(3), rng.uniform(0.05, 1, 3), rng.integers(1, 12, 3), 10 ** rng.uniform(-3, 1, 3))
    axes = [step * (np.arange(q) - (q - 1) / 2) for step, q in zip(code.step, code.points, strict=True)]
    return code, np.array(list(itertools.product(*axes)))


@SEEDED
@given(st.integers(0, 10**6))
def test_the_kraft_sum_is_one(seed):
    code, grid = random_code(np.random.default_rng(seed))
    assert np.exp([-code.length(theta) for theta in grid]).sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("points", [1, 2, 1999, 2000, 2001, 50_000, 400_001])
def test_the_normaliser_equals_its_sum_on_grids_of_any_size(points):
    for step in (1e-9, 1e-4, 9e-4, 0.0099, 0.011, 1, 500):
        x = step * (np.arange(points) - (points - 1) / 2)
        assert log_normaliser(step, points) == pytest.approx(special.logsumexp(-(x**2) / 2), abs=1e-13)


def test_the_normaliser_is_right_to_rounding_where_its_expansion_is_weakest():
    x = 0.003 * np.arange(-1000, 1001)
    assert log_normaliser(0.003, 2001) == pytest.approx(
        math.log(math.fsum(np.exp(-(x**2) / 2))), abs=4e-15, rel=0
    )


@SEEDED
@given(st.integers(0, 10**6), st.integers(1, 40))
def test_the_estimate_has_the_shortest_description_on_the_whole_grid(seed, n):
    rng = np.random.default_rng(seed)
    (code, grid), alpha, sigma = random_code(rng), rng.uniform(1, 4), rng.uniform(0.2, 2)
    origin, X = rng.normal(size=3), rng.normal(size=(n, 3))
    y = X @ rng.normal(size=3) + sigma * rng.normal(size=n)

    def description(theta):
        return ((theta @ X.T - y) ** 2).sum(-1) / sigma**2 + alpha * (theta**2 / code.variance).sum(-1)

    theta, gap = code.fit(X.T @ X, (y - X @ origin) @ X, origin, alpha, sigma, 10**6)
    assert gap == 0 and description(theta) == pytest.approx(description(grid).min())


@pytest.mark.parametrize(
    ("n", "stretch", "rho"), [(3, 1, 0), (40, 0.7, 0), (40, 1.3, 0.01), (700, 1, 0.002), (5000, 1.1, 0)]
)
def test_the_bound_is_the_least_that_its_formula_gives(n, stretch, rho):
    mu, alpha, sigma = np.array([0.9, 0.25, 0.25, 0.03]), 2, 0.8
    code = mdl_gaussian.code(EigenvectorModel(4, Eigenvectors(mu, None)), n, alpha, sigma)
    found = mdl_gaussian.bounds(code, Geometry(0, 0, stretch, rho), n, alpha, sigma)["uniform_bound"]

    axes, theta = gaussian_axes(mu, 1, n, alpha, sigma), np.linspace(0, 1, 8001)[:, None]
    t = gaussian_reference(np.tile(theta, 4), axes, mu, 1, n, alpha, sigma)
    rounding, price = stretch * mu * (theta - t) ** 2 / (2 * sigma**2), alpha * t**2 * 4 / (2 * n)

    def at(a):
        costs = (1 + a) * rounding + price
        least = optimize.minimize_scalar(
            lambda nu: nu + (costs - nu * theta**2).max(0).sum(), bounds=(0, 3), options={"xatol": 1e-8}
        )
        return least.fun + (1 + 1 / a) * rho / (2 * sigma**2)

    least = optimize.minimize_scalar(at, bounds=(1e-6, 50), options={"xatol": 1e-3}).fun if rho else at(1e-9)
    on_a_grid = alpha * gaussian_length(np.zeros(4), axes, 1) / n + least
    assert on_a_grid * (1 - 1e-5) <= found <= on_a_grid * 1.002


def worst_resolvability(J, network, n, alpha, sigma):
    """The largest that an evolution strategy finds, in the span of U and the worst dropped direction."""
    U, K, radius, rng = network.U, network.K, np.sqrt(1 + network.epsilon1), np.random.default_rng(0)
    axes = gaussian_axes(network.mu, radius, n, alpha, sigma)

    def resolvability(V):
        t = gaussian_reference(V @ U.T, axes, network.mu, radius, n, alpha, sigma)
        error = t @ K - V
        return (error @ J * error).sum(1) / (2 * sigma**2) + alpha * gaussian_length(t, axes, radius) / n

    P = np.eye(len(J)) - U.T @ K
    span = np.linalg.qr(np.vstack([U, np.linalg.eigh(P @ J @ P)[1][:, -1]]).T)[0].T
    best = np.zeros((1, len(span)))
    for spread in np.geomspace(1, 1e-3, 40):
        steps = spread * rng.normal(size=(400, len(span)))
        tried = np.vstack([best, best[rng.integers(len(best), size=400)] + steps])
        tried /= np.maximum(np.linalg.norm(tried, axis=1, keepdims=True), 1)
        best = tried[np.argsort(resolvability(tried @ span))[-20:]]
    return resolvability(best @ span).max()


@pytest.mark.parametrize(("m", "n", "sigma"), [(12, 30, 1), (200, 10, 1), (200, 300, 1), (200, 300, 0.1)])
def test_targets_chosen_to_break_the_bound_stay_below_it(m, n, sigma):
    network = Network(2, m, 0)
    (values,) = evaluate(cells(d=2, m=m, n=n, sigma=sigma, estimator="mdl_gaussian"))
    worst = worst_resolvability(arc_cosine_kernel(network.W), network, n, 2, sigma)
    assert values["resolvability"] < worst <= values["uniform_bound"]


@pytest.mark.parametrize("n", [2, 100, 3000])
def test_with_no_dropped_direction_such_targets_all_but_attain_it(n):
    mu = np.array([0.9, 0.25, 0.25, 0.03])
    network = EigenvectorModel(4, Eigenvectors(mu, lambda: np.eye(4)))
    bound = mdl_gaussian.bounds(mdl_gaussian.code(network, n, 2, 1), Geometry(0, 0, 1, 0), n, 2, 1)
    assert 0.96 < worst_resolvability(np.diag(mu), network, n, 2, 1) / bound["uniform_bound"] <= 1
