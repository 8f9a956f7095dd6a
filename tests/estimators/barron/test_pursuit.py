from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import orthogonal_mp

from mdlsweep.estimators.barron.pursuit import METHODS


def problem(atoms, n, seed):
    rng = np.random.default_rng(seed)
    dictionary = rng.normal(size=(atoms, n)) + 1  # correlated, as ReLU atoms are
    return dictionary / np.linalg.norm(dictionary, axis=1, keepdims=True), rng.normal(size=n)


def project(columns, y):
    return columns @ np.linalg.lstsq(columns, y)[0]


def test_matching_pursuit_is_scikit_learns():
    dictionary, y = problem(80, 40, 0)
    expected = orthogonal_mp(dictionary.T, y, n_nonzero_coefs=25, return_path=True)
    steps = list(islice(METHODS["omp"](dictionary, y), 25))
    for step, weights in zip(steps, expected.T, strict=True):
        np.testing.assert_allclose(np.bincount(step.chosen, step.weights, 80), weights, atol=1e-10)


@pytest.mark.parametrize("method", ["stepwise", "relaxed"])
def test_each_step_is_the_best_of_all_refits(method):
    dictionary, y = problem(30, 20, 1)
    kept, steps = [], list(islice(METHODS[method](dictionary, y), 12))
    assert len(steps) == 12
    for step in steps:
        fits = [project(np.column_stack([*kept, atom]), y) for atom in dictionary]
        best = np.argmin([np.sum((y - fit) ** 2) for fit in fits])
        kept = [*kept, dictionary[best]] if method == "stepwise" else [fits[best]]
        np.testing.assert_allclose(step.weights @ dictionary[step.chosen], fits[best], atol=1e-10)
        assert step.rss == pytest.approx(np.sum((y - fits[best]) ** 2))


@pytest.mark.parametrize("method", METHODS)
def test_a_path_ends_when_nothing_is_left_to_fit(method):
    dictionary = np.array([[0, 0, 0], [1, 0, 0], [1, 0, 0], [0, 1, 0.0]])
    steps = list(METHODS[method](dictionary, np.array([3, -2, 5.0])))
    assert [step.chosen.tolist() for step in steps] == [[1], [1, 3]]
    assert steps[-1].rss == 25
    assert not list(METHODS[method](dictionary, np.zeros(3)))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(list(METHODS)), st.integers(1, 30), st.integers(1, 30), st.integers(0, 1000))
def test_both_bounds_hold_for_any_dictionary(method, atoms, n, seed):
    dictionary, extra = problem(atoms, n, seed)
    weights = np.random.default_rng(seed).standard_cauchy(atoms)
    g, variation = weights @ dictionary, np.abs(weights).sum()
    for k, step in enumerate(islice(METHODS[method](dictionary, g), 20), 1):
        assert step.rss <= variation**2 / k
    for k, step in enumerate(islice(METHODS[method](dictionary, g + extra), 20), 1):
        assert step.rss <= extra @ extra + 4 * variation**2 / (k + 3)
