"""Standard errors, and other values that a study stores beside its main result."""

import numpy as np
import pytest
from scipy import stats

import mdlsweep
from mdlsweep.models.barron.uniform import held_out_inputs
from mdlsweep.models.relu.directions import basis
from tests.estimators.plain import relu_features
from tests.support import sweep


def one_cell(folder, kind, **study):
    cell = sweep({kind: study | {"seeds": 1}}, results=folder)[kind].to_dataset().squeeze()
    return cell, mdlsweep.replay(folder, kind)


def test_an_estimated_kl_misses_the_exact_one_by_its_standard_error():
    grid = {"d": 2, "m": 40, "n": 20, "sigma": 0.2, "seeds": 60}
    studies = {
        "risk": {"kind": "risk", "alpha": 2},
        "penalty": {"kind": "penalty", "penalty": "ridge"},
    }
    tree = sweep(studies | {f"{name}_wide": s | {"exact_width": 0} for name, s in studies.items()}, grid)
    for name in studies:
        wide = tree[f"{name}_wide"]
        z = ((wide.kl - tree[name].kl) / wide.kl_mc_error).values
        assert abs(np.sqrt(np.mean(z**2)) - 1) < 4 / np.sqrt(2 * z.size), name


def test_a_greedy_fits_risk_is_that_of_its_truncation(tmp_path):
    cell, data = one_cell(tmp_path, "greedy", d=2, n=12, terms=10, noise=1, atoms=256, test_points=200)
    x = np.column_stack([data.x_test, np.ones(200)])
    fit, truth = (
        relu_features(data[f"{name}_atoms"].values.T, x) @ data[f"{name}_weights"].values
        for name in ("noisy_fit", "target")
    )
    assert fit.min() < -1 and fit.max() > 1
    square = (np.clip(fit, -1, 1) - truth) ** 2
    assert [cell.test_risk, cell.test_risk_mc_error] == pytest.approx([square.mean(), stats.sem(square)])


def test_a_deep_networks_test_loss_has_the_standard_error_of_a_mean(tmp_path):
    cell, data = one_cell(tmp_path, "deep", d=2, n=9, sigma=0.2, width=3, depth=1, epochs=3, test_points=50)
    x = held_out_inputs(2, 50, 0)
    hidden = np.maximum(x @ data.weights_1.values + data.biases_1.values, 0)
    fit = (hidden @ data.weights_2.values + data.biases_2.values)[:, 0]
    losses = (fit - np.abs(x) @ [1, -1]) ** 2 / (4 * 0.2**2)
    assert [cell.test_loss, cell.test_loss_mc_error] == pytest.approx([losses.mean(), stats.sem(losses)])


def test_a_penalty_stores_its_size_and_both_kraft_integrals(tmp_path):
    sigma, tau = 0.5, 2
    cell, data = one_cell(tmp_path, "penalty", d=2, m=30, n=40, sigma=sigma, tau=tau, penalty="fisher")
    U = basis(data.weights.values)
    Z = relu_features(data.weights.values, data.x.values) @ U.T
    integrals = [
        np.sqrt(1 + 1 / np.linalg.eigvalsh((tau / sigma) ** 2 * Z[:, :p].T @ Z[:, :p])).prod()
        for p in range(len(U) + 1)
    ]
    assert [cell.log_kraft, cell.log_kraft_bound] == pytest.approx(np.log([integrals[-1], sum(integrals)]))
    used = np.abs(np.linalg.lstsq(U.T, data.v_hat.values)[0]) > 1e-9
    assert 0 < cell["size"] == used.sum() < len(U)
