"""Problems to search: small awkward ones, and large ones shaped like a cell's."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from mdlsweep.estimators.codes.paper import mdl
from mdlsweep.estimators.search.problem import Problem
from mdlsweep.studies.regression.model import normal_equations
from mdlsweep.studies.risk.model import NetworkModel

SEEDED = settings(max_examples=200, derandomize=True, deadline=None, database=None)


@st.composite
def small_problems(draw, shapes=("plain", "ties", "scaled", "pulled"), fewest=1):
    """(H, b, counts) with at most 5,000 points; H is singular about half the time."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape, D = draw(st.sampled_from(shapes)), draw(st.integers(1, 9))
    counts = rng.integers(fewest, draw(st.sampled_from([3, 4, 6, 40])), D)
    while counts.prod() > 5000:
        counts[counts.argmax()] = max(counts.max() // 2, fewest)
    A = rng.normal(size=(draw(st.integers(1, 2 * D)), D))
    target = rng.uniform(-0.5, 1.5, D) * (counts - 1)
    if shape == "ties":
        A, target = np.rint(A), rng.integers(0, 2 * counts) / 2
    if shape == "scaled":
        A *= 10 ** rng.uniform(-6, 2, D)
    H = A.T @ A
    # A pull puts b outside H's range, and the unconstrained minimum far outside the box.
    pull = rng.normal(size=D) * 10 ** rng.uniform(-3, 6) * (rng.random(D) < 0.4) * (shape == "pulled")
    return H, H @ target + pull, counts


def about_a_corner(H, b, counts):
    """The same problem in the search's own form, with nothing taken from its start."""
    return Problem(H, -b, 0.0, np.zeros(len(b)), counts - 1.0)


def regression(D, n, count, seed):
    """Least squares on n Gaussian rows, scaled as for α = 2, with the truth inside the box."""
    rng = np.random.default_rng([D, n, seed])
    A = rng.normal(size=(n, D)) * np.sqrt(4 / n)
    y = A @ rng.uniform(0.2, 0.8, D) * (count - 1) + rng.normal(size=n) / np.sqrt(2)
    return A.T @ A, A.T @ y, np.full(D, count)


def cell_search_problem(d, m, n, alpha, sigma, seed):
    """The (H, b, counts) of the search in a `risk` cell of `mdl` and `principal`, at replicate 0."""
    model = NetworkModel(d, m, seed, exact=False, inputs={}, largest=n)
    code = mdl.code(model.network, n, alpha, sigma)
    split = model.split(code.directions, "principal")
    return code.search_problem(*normal_equations(split.gram(n, 0), sigma), split.theta, alpha, sigma)
