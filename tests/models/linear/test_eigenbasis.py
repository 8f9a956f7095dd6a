import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import ortho_group

from mdlsweep.models.linear.eigenbasis import Scaled, canonical, eigenbasis


def basis_of(values, standardize=True):
    return eigenbasis(Scaled(values, False, standardize))


def test_the_basis_depends_on_the_eigenspaces_alone():
    rng = np.random.default_rng(0)
    eigenvalues, vectors = np.array([3, 2, 2, 2, 1, 1e-3, 1e-3]), ortho_group.rvs(9, random_state=rng)[:7]
    turn = block_diag(-1, ortho_group.rvs(3, random_state=rng), 1, ortho_group.rvs(2, random_state=rng))
    one, other = canonical(eigenvalues, vectors), canonical(eigenvalues, turn @ vectors)
    assert one.tied
    np.testing.assert_allclose(other.vectors, one.vectors, atol=1e-14)
    np.testing.assert_allclose(one.vectors @ one.vectors.T, np.eye(7), atol=1e-14)
    J = vectors.T * eigenvalues @ vectors
    np.testing.assert_allclose(one.vectors @ J, eigenvalues[:, None] * one.vectors, atol=1e-14)


def test_a_balanced_factor_gets_helmerts_contrasts_reflected():
    expected = np.array([[3, -1, -1, -1], [0, 2, -1, -1], [0, 0, 1, -1]]) / np.sqrt([[12], [6], [2]])
    u = np.exp([0, 0.5, 1])
    expected = (np.eye(3) - 2 * np.outer(u, u) / (u @ u)) @ expected
    np.testing.assert_allclose(basis_of(np.eye(4)[np.arange(20) % 4]).vectors, expected, atol=1e-14)


@pytest.mark.parametrize("split", [0, 1e-14, 1e-11, 1e-8, 1e-5, 1e-2])
@pytest.mark.parametrize("scale", [1, 1e-3])
def test_rounding_does_not_turn_nearly_tied_eigenvectors(split, scale):
    """Every entry of every eigenvector ties in size too."""
    rng = np.random.default_rng(1)
    signs = np.kron([[1, 1], [1, -1]], [[1, 1], [1, -1]]) / 2
    spread = np.array([2, scale * (1 + split), scale, scale / 2])
    values = np.linalg.qr(rng.normal(size=(200, 4)))[0] * spread @ signs
    first = basis_of(values, False)
    for _ in range(10):
        np.testing.assert_allclose(basis_of(rng.permutation(values), False).vectors, first.vectors, atol=1e-4)


def test_a_steep_spectrum_has_no_ties():
    values = np.random.default_rng(2).normal(size=(50, 6)) * 10.0 ** -np.arange(6)
    assert not basis_of(values, False).tied


def test_eigenvalues_that_tie_become_their_mean():
    found = canonical(np.array([2, 1 + 4e-7, 1]), np.eye(3)).eigenvalues
    np.testing.assert_allclose(found, [2, 1 + 2e-7, 1 + 2e-7], rtol=1e-15)


@pytest.mark.parametrize(("gap", "tied"), [(2e-6, True), (0.5, False)])
def test_equal_entries_are_a_tie_where_rounding_can_turn_their_vector(gap, tied):
    assert canonical(np.array([1 + gap, 1]), np.array([[1, 1], [1, -1]]) / np.sqrt(2)).tied == tied
