import tracemalloc

import numpy as np
import pytest
from scipy.linalg import hadamard

from mdlsweep.errors import SweepError
from mdlsweep.models.relu.cost import eigenpairs_cost, summary_cost
from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.fisher import eigenvalues, enclosure
from mdlsweep.models.relu.fisher.eigenvalues import dense_eigenvalues, leading_eigenpairs
from mdlsweep.models.relu.fisher.matrix import fisher_summary
from mdlsweep.models.relu.fisher.regimes import matrix_free
from mdlsweep.models.relu.hidden_layer import weights
from mdlsweep.numerics.rounding import largest
from mdlsweep.theory.spectrum import approx_eigenvalues
from tests.models import paper

DENSE = [(2, 5, 5), (5, 20, 20), (5, 199, 20), (5, 300, 75), (10, 256, 65), (20, 231, 230), (20, 300, 1)]
ITERATED = [
    (2, 200, 5),
    (3, 777, 9),
    (5, 201, 20),
    (5, 1001, 7),
    (10, 390, 65),
    (10, 1501, 65),
    (14, 714, 119),
]


@pytest.mark.parametrize(("d", "m", "count"), DENSE + ITERATED)
def test_eigenpairs_agree_with_lapack_within_their_errors(d, m, count):
    assert matrix_free(d, m, count) == ((d, m, count) in ITERATED)
    W = weights(d, m, 0)
    values, errors, vectors, rest = leading_eigenpairs(W, count)
    exact = paper.eigenvalues(W)
    assert np.all(np.abs(values - exact[:count]) <= errors)
    assert np.all(errors <= 1e-9 * values)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(count), atol=1e-12)
    np.testing.assert_allclose(vectors @ paper.fisher(W), values[:, None] * vectors, atol=5e-8)
    assert np.array_equal(vectors.max(axis=1), np.abs(vectors).max(axis=1))
    assert np.linalg.norm(exact[count:]) <= rest <= 1.003 * np.linalg.norm(exact[count:]) + 1e-9


@pytest.mark.parametrize(("d", "m"), [(2, 300), (5, 400), (10, 500)])
@pytest.mark.parametrize("noise", [0, 1e-4, 1e-3])
def test_the_enclosure_holds_and_is_close_for_rough_vectors(d, m, noise):
    """Here the errors are far above rounding, so a slip in the proof would show."""
    W = weights(d, m, 1)
    U = paper.refined(W)
    V = np.linalg.qr((U + noise * np.random.default_rng(0).standard_normal(U.shape)).T)[0].T
    found = enclosure.enclose(W, U, approx_eigenvalues(d), V)
    used = np.abs(found.values - paper.eigenvalues(W)[: len(U)]) / (found.unfinished + found.rounding)
    assert used.max() <= 1
    assert used.max() > 0.5 or d == 2  # there the ceiling is so good that the truth lies mid-interval


def test_the_enclosure_allows_for_rows_that_are_not_quite_orthonormal():
    W = weights(5, 300, 0)
    V = leading_eigenpairs(W, 20).vectors * (1 + 1e-9)
    found = enclosure.enclose(W, basis(W), approx_eigenvalues(5), V)
    assert np.all(np.abs(found.values - paper.eigenvalues(W)[:20]) <= found.unfinished + found.rounding)


def test_exact_eigenvectors_that_skip_a_leading_one_prove_nothing():
    W = weights(5, 300, 0)
    V = np.delete(np.linalg.eigh(paper.fisher(W))[1].T[::-1][:21], 12, axis=0)
    assert np.isinf(enclosure.enclose(W, basis(W), approx_eigenvalues(5), V).unfinished).all()


def test_a_network_that_defeats_the_proof_goes_to_lapack():
    W = weights(5, 200, 0)
    W[:, 0] *= 30  # R's diagonal is now above the D-th eigenvalue
    assert eigenvalues._iterate(W) is None
    values, errors, *_ = leading_eigenpairs(W, 20)
    assert np.all(np.abs(values - paper.eigenvalues(W)[:20]) <= errors)


@pytest.mark.parametrize(("d", "m"), [(5, 1000), (10, 2000), (20, 1380)])
def test_one_pass_in_float64_is_enough(monkeypatch, d, m):
    calls = []
    monkeypatch.setattr(eigenvalues, "enclose", lambda *args: calls.append(1) or enclosure.enclose(*args))
    assert eigenvalues._iterate(weights(d, m, 0)) is not None
    assert len(calls) == 1


def test_d_40_is_proved_to_1e_9():
    W = weights(40, 1001, 0)
    values, errors = dense_eigenvalues(W, 860)
    assert np.all(np.abs(values - paper.eigenvalues(W)[:860]) <= errors)
    assert np.all(errors <= 1e-9 * values)


@pytest.mark.parametrize("top", [1.5, 64.0])
def test_dense_errors_cover_a_spectrum_that_is_known_exactly(top):
    exact = np.r_[top, np.arange(255, 0, -1) / 1024]
    H = hadamard(256) / 16  # orthogonal, and every product below is exact in binary
    values, errors, vectors = largest(H.T * exact @ H, 256, vectors=True)
    assert np.all(np.abs(values - exact) <= errors)
    assert errors[1:].max() < 1e-13
    np.testing.assert_allclose(np.abs(vectors @ H.T), np.eye(256), atol=1e-10)


@pytest.mark.parametrize("count", [0, 31])
def test_a_count_that_does_not_exist_is_refused(count):
    with pytest.raises(ValueError, match="30 eigenvalues"):
        leading_eigenpairs(weights(3, 30, 0), count)


def test_what_needs_too_large_a_matrix_is_refused_by_the_cost_model():
    assert eigenpairs_cost(10, 50_000, 65)[1] < 5e8
    assert eigenpairs_cost(40, 20_000, 860)[1] < 8 * 20_000**2
    with pytest.raises(SweepError, match="dense"):
        eigenpairs_cost(10, 50_000, 66)


@pytest.mark.parametrize(("d", "m", "count"), [(10, 5000, 65), (5, 1200, 300)])
def test_the_cost_model_covers_the_memory(d, m, count):
    W, V = weights(d, m, 0), np.random.default_rng(0).standard_normal((count, m))
    for run, cost in [
        (lambda: leading_eigenpairs(W, count), eigenpairs_cost),
        (lambda: fisher_summary(W, V), summary_cost),
    ]:
        leading_eigenpairs(weights(5, 300, 0), 20)  # loading the kernels is not part of it
        tracemalloc.start()
        run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < cost(d, m, count)[1] < 5 * peak
