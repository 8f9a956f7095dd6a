import numpy as np
import pytest

from mdlsweep.memo import remembering
from mdlsweep.models.relu import shared_sums
from mdlsweep.models.relu.fisher.matrix import ALLOWANCE
from mdlsweep.models.relu.network import Network, sphere, tail
from mdlsweep.models.relu.shared_sums import CarriedLayers, CarriedRows
from mdlsweep.numerics import arc_cosine, projection
from mdlsweep.theory.spectrum import approx_eigenvalues
from tests.estimators.plain import relu_features
from tests.models import paper
from tests.support import sweep


def span(d, m, seed=2):
    network = Network(d, m, seed)
    U, K, v = network.directions.U, network.directions.K, sphere(network).v
    V = np.vstack([K, np.zeros(m), v - U @ v @ K, tail(network).v])
    return CarriedLayers(CarriedRows(network.W, U, seed), V), network.W, V


def inputs(d, n=50):
    return np.random.default_rng(0).standard_normal((n, d))


@pytest.mark.parametrize(("d", "m"), [(5, 513), (5, 1152), (10, 781), (10, 1025), (14, 1429)])
def test_sums_over_the_carried_rows_equal_those_in_float64(d, m):
    rows, W, V = span(d, m)
    J, U, x = paper.fisher(W), paper.refined(W), inputs(d, 500)
    summary, rho = rows.summary()
    exact = V @ J @ V.T
    assert np.all(np.abs(summary - exact) <= 2e-7 * np.sqrt(np.outer(exact.diagonal(), exact.diagonal())))
    P, R = np.eye(m) - np.linalg.pinv(U) @ U, J - U.T * approx_eigenvalues(d) @ U
    excess = (rho**2 - np.sum((P @ J @ P) ** 2)) / np.sum(R**2)
    assert excess == pytest.approx(ALLOWANCE[np.float32], rel=0.25, abs=0)
    expected = relu_features(W, x) @ V.T
    direct = projection.Projection(W, V)
    assert np.linalg.norm(rows(x) - expected) <= 1.5 * np.linalg.norm(direct(x) - expected)


@pytest.mark.parametrize("room", [0, 20_000, 1e9])
def test_no_bit_depends_on_the_networks_that_came_before(room, monkeypatch):
    def results(m, seed):
        rows = span(5, m, seed)[0]
        return rows.summary(), rows(inputs(5)), rows(inputs(5, 30))

    order = [(300, 0), (301, 0), (1152, 0), (1152, 1), (1152, 0), (2304, 0), (2311, 0), (700, 0), (1100, 0)]
    alone = [results(*network) for network in order]
    monkeypatch.setattr(shared_sums, "MEMO_BYTES", room)
    with remembering():
        np.testing.assert_equal([results(*network) for network in order], alone)


def test_the_memo_of_projected_features_does_not_grow_with_n(monkeypatch):
    monkeypatch.setattr(shared_sums, "MEMO_BYTES", 1e5)
    with remembering():
        rows, W, _ = span(5, 300)
        for n in range(50, 100):
            rows(inputs(5, n))
        kept = CarriedRows(W, paper.refined(W), 2).memory.projected
    assert 5e4 < sum(len(key[1]) + sums.nbytes for key, (_, sums) in kept.items()) <= 1e5


def test_a_sweep_visits_each_unit_once_in_float32_and_its_cells_equal_those_computed_alone(monkeypatch):
    pairs, units = [], []
    extend, project = arc_cosine.Pass.add, projection.Projection.add

    def count_pairs(self, product, squares, start, stop):
        pairs.append((stop**2 - start**2) * (product.dtype == np.float32))
        return extend(self, product, squares, start, stop)

    def count_units(self, x, sums, start, stop):
        units.append((stop - start) * (len(x) == 77))
        return project(self, x, sums, start, stop)

    monkeypatch.setattr(arc_cosine.Pass, "add", count_pairs)
    monkeypatch.setattr(projection.Projection, "add", count_units)
    grid = {"d": 5, "m": [2304, 4608], "n": 77, "alpha": 2, "seeds": 1}
    together = sweep({"spectrum": {}, "risk": {"target": ["principal", "tail"]}}, grid)
    assert (sum(pairs), sum(units)) == (4608**2, 4608)
    for name, keys in {"spectrum": {}, "risk": {"target": "tail"}}.items():
        alone = sweep({name: keys}, grid | {"m": 4608})[name].to_dataset()
        assert (alone.status == 1).all()
        assert together[name].to_dataset().sel(alone.indexes).equals(alone)


def test_spectrum_and_mdl_exact_solve_each_network_once_and_equal_those_computed_alone(monkeypatch):
    solved, solve = [], shared_sums.leading_eigenpairs
    monkeypatch.setattr(
        shared_sums, "leading_eigenpairs", lambda W, *rest: solved.append(W.shape) or solve(W, *rest)
    )
    grid = {"d": 5, "m": [300, 700], "n": 77, "alpha": 2, "seeds": 2}
    studies = {"spectrum": {}, "risk": {"estimator": "mdl_exact"}}
    together = sweep(studies, grid)
    assert sorted(solved) == [(5, 300)] * 2 + [(5, 700)] * 2
    for name, keys in studies.items():
        alone = sweep({name: keys}, grid | {"m": 700})[name].to_dataset()
        assert (alone.status == 1).all()
        assert together[name].to_dataset().sel(alone.indexes).equals(alone)


def test_a_failure_after_adding_units_leaves_no_wrong_sums_in_the_memo(monkeypatch):
    def add_and_fail(*given):
        add(*given)
        raise MemoryError

    add, x = projection.Projection.add, inputs(5)
    expected = span(5, 1024)[0](x)
    with remembering():
        span(5, 512)[0](x)
        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr(projection.Projection, "add", add_and_fail)
            span(5, 1024)[0](x)
        np.testing.assert_array_equal(span(5, 1024)[0](x), expected)
