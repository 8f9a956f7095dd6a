import numpy as np
import pytest

from mdlsweep.numerics.lanczos import Lanczos


def leading(eigenvalues, wanted, block=4):
    start = np.random.default_rng(0).standard_normal((block, len(eigenvalues)))
    return Lanczos(lambda rows: rows * eigenvalues, start).leading(wanted)


def test_the_next_eigenvalue_is_bounded_from_above_before_it_has_converged():
    eigenvalues = np.r_[1, 0.9, np.linspace(0.01, 0.001, 300)]
    found = leading(eigenvalues, 2)
    np.testing.assert_allclose(found.values, eigenvalues[:2], rtol=1e-12)
    assert 0.01 <= found.following <= 0.0102


@pytest.mark.parametrize("rank", [1, 3, 6])
def test_the_vectors_stay_orthonormal_once_the_space_holds_all_of_the_matrix(rank):
    eigenvalues = np.r_[0.5 ** np.arange(rank), np.zeros(60 - rank)]
    found = leading(eigenvalues, 30)
    np.testing.assert_allclose(found.values, eigenvalues[:30], atol=1e-14)
    np.testing.assert_allclose(found.vectors @ found.vectors.T, np.eye(30), atol=1e-13)
