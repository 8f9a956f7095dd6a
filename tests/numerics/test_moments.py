from itertools import combinations

import numpy as np
import pytest

from mdlsweep.numerics.moments import Moments


@pytest.mark.parametrize(("d", "count"), [(2, 1), (2, 1000), (3, 383), (4, 385), (7, 65), (13, 900)])
def test_the_moments_give_the_gram_matrix_of_the_products(d, count):
    w = np.random.default_rng(d).standard_normal((count, d))
    norm = np.linalg.norm(w, axis=1)
    rows = np.array([*(w.T**2 / norm), *w.T, *(a * b / norm for a, b in combinations(w.T, 2))])
    moments = Moments(d)
    sums = moments.zeros()
    moments.add(w, sums)
    assert np.all(np.abs(moments.gram(sums) - rows @ rows.T) <= 1e-6 * np.abs(rows) @ np.abs(rows.T))


def test_fourth_powers_lose_nothing_to_float32_that_squares_do_not():
    """w_γ² = Σ_β w_γ² w_β²/|w|², which float32 sums alone would miss by some 1e-8."""
    moments = Moments(3)
    sums = moments.zeros()
    moments.add(np.random.default_rng(0).standard_normal((1000, 3)), sums)
    gram = moments.gram(sums)
    np.testing.assert_allclose(gram[:3, :3].sum(axis=1), gram.diagonal()[3:6], rtol=1e-14)
