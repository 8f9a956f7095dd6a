import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from mdlsweep.models.linear.designs import Gaussian, tabulated
from mdlsweep.models.linear.eigenbasis import STRIDE
from mdlsweep.models.linear.spectra import spectrum


def table(rows, columns):
    rng = np.random.default_rng(rows)
    return rng.normal(size=(rows, columns)) @ rng.normal(size=(columns, columns)) + np.arange(columns)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("shape", [(STRIDE + 9, 6), (5, 12)])
def test_a_table_is_rotated_onto_the_eigenvectors_of_its_second_moment(shape, standardize):
    values = table(*shape)
    scaled = StandardScaler().fit_transform(values) if standardize else values
    X = scaled[:, :-1]
    design = tabulated(values, True, standardize)
    rank = np.linalg.matrix_rank(X)
    np.testing.assert_allclose(design.eigenvalues, np.linalg.eigvalsh(X.T @ X / len(X))[::-1][:rank])
    np.testing.assert_allclose(design.embed(design.rows), X, atol=1e-11)
    np.testing.assert_allclose(design.rows.T @ design.rows / len(X), np.diag(design.eigenvalues), atol=1e-11)
    fit = np.linalg.lstsq(X, scaled[:, -1], rcond=1e-10)[0]
    np.testing.assert_allclose(design.embed(design.projection), fit, atol=1e-9)
    np.testing.assert_allclose(design.residual, scaled[:, -1] - X @ fit, atol=1e-9)
    assert np.all(design.vectors.max(axis=1) > -design.vectors.min(axis=1))


def test_constant_and_duplicate_columns_add_no_rank():
    values = table(50, 3)
    nearly_constant = np.where(np.arange(50) % 2, 0.3, 0.1 + 0.2)
    design = tabulated(
        np.column_stack([values, np.full(50, 0.1), nearly_constant, values[:, 0]]), False, True
    )
    assert len(design.eigenvalues) == 3
    assert design.eigenvalues.sum() == pytest.approx(4)


def test_a_constant_table_has_rank_0():
    assert len(tabulated(np.ones((4, 2)), False, True).eigenvalues) == 0


def test_the_units_of_a_column_do_not_matter():
    values = table(50, 3)
    moved = tabulated(values * [1e-170, 1e90, 1] + [0, 0, 1e6], False, True)
    np.testing.assert_allclose(moved.rows, tabulated(values, False, True).rows, atol=1e-8)


@pytest.mark.parametrize(
    "design", [Gaussian(*spectrum({"eigenvalues": [0.5, 0, 2]})), tabulated(table(7, 2), False, True)]
)
def test_training_rows_have_the_second_moment_of_the_design(design):
    z = np.concatenate([design.draw((0, 0), block)[0] for block in range(200)])
    products = z[:, :, None] * z[:, None, :]
    error = products.std(axis=0) / np.sqrt(len(z))
    assert np.all(np.abs(products.mean(axis=0) - np.diag(design.eigenvalues)) < 4 * error)
    assert np.all(4 * np.diag(error) < 0.05 * design.eigenvalues)
