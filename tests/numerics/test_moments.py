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
