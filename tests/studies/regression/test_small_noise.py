"""Codes that fit their sample to within a tiny σ, against exact rational arithmetic."""

import itertools
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import mdlsweep
from mdlsweep.errors import SweepError
from mdlsweep.studies.linear import spec as linear
from mdlsweep.studies.linear.compute import prepare
from mdlsweep.studies.linear.replay import replay as replay_linear
from mdlsweep.studies.regression import small_noise
from mdlsweep.studies.risk import spec as risk
from mdlsweep.studies.risk.replay import replay as replay_risk
from tests.studies.risk.batches import INPUTS, cells, evaluate
from tests.support import sweep

DIABETES = {"table": str(Path(__file__).parents[3] / "data" / "diabetes.csv"), "response": "progression"}
exact = np.vectorize(Fraction, otypes=[object])


def log_likelihood_ratio(data, sigma):
    """(RSS(v̂) − RSS(f*))/(2σ²) of a replayed cell, with no rounding."""
    x, y, v_hat, f_true = (exact(data[name].values) for name in ("x", "y", "v_hat", "f_true"))
    X = np.maximum(x @ exact(data.weights.values), 0) if "weights" in data else x
    return float((sum((y - X @ v_hat) ** 2) - sum((y - f_true) ** 2)) / (2 * Fraction(sigma) ** 2))


def test_one_example_of_a_table_and_one_direction(tmp_path):
    study = {"design": {"diabetes": DIABETES}, "directions": 1, "n": 1, "alpha": 2, "sigma": 1.1e-9}
    cube = sweep({"linear": study | {"target": "response", "seeds": 200}}, results=tmp_path)["linear"]
    cube = cube.to_dataset().squeeze()
    ratio = log_likelihood_ratio(mdlsweep.replay(tmp_path, "linear", seed=164), 1.1e-9)
    assert cube.redundancy[164].item() == pytest.approx(ratio + 2 * cube.code_length.item(), abs=1e-4)
    assert cube.redundancy[164].item() == pytest.approx(42.2, abs=0.05)
    assert (cube.redundancy > 2 * cube.code_length - 8).all()  # RSS ≥ 0, and ε²/2 < 8


@pytest.mark.parametrize("estimator", ["mdl", "mdl_exact", "mdl_gaussian"])
@pytest.mark.parametrize("sigma", [1.1e-9, 1e-7, 1e-5, 1e-3])
def test_a_network_with_about_as_many_examples_as_directions(estimator, sigma):
    axes = {"n": [2, 5, 6], "target": ["principal", "tail", "misspecified"], "search_nodes": 10**5}
    batch = cells(d=2, m=20, seed=1, sigma=sigma, estimator=estimator, **axes)
    for cell, values in zip(batch, evaluate(batch), strict=True):
        expected = log_likelihood_ratio(replay_risk(cell, INPUTS), sigma) + 2 * values["code_length"]
        assert cell["n"] * values["redundancy"] == pytest.approx(expected, rel=1e-4), cell


@pytest.mark.parametrize(("eigenvalues", "sigma"), [([1, 0.5, 0.1, 0.01], 2e-9), ([1e18, 1e17, 1e16, 1], 1)])
def test_only_the_ratio_of_noise_to_signal_matters(eigenvalues, sigma):
    definition = {"eigenvalues": eigenvalues, "signal_rank": 4}
    for n, seed, estimator in itertools.product([1, 2], range(6), ["mdl", "mdl_gaussian"]):
        (cell,) = cells(n=n, seed=seed, sigma=sigma, estimator=estimator, directions=2, search_nodes=10**5)
        cell["definition"] = definition
        values, data = prepare([cell], INPUTS)(cell), replay_linear(cell, INPUTS)
        ratio = log_likelihood_ratio(data, sigma)
        assert n * values["redundancy"] == pytest.approx(ratio + 2 * values["code_length"], rel=1e-6)
        if n == 1:  # a box of 1e18 points has one that fits all but exactly
            misfit = ratio + ((data.y - data.f_true) ** 2).sum().item() / (2 * sigma**2)
            # A rival may also be nearer 0, and save up to α‖θ‖²/(2τ²), where τ² = 1/2.
            most = misfit + (estimator == "mdl_gaussian") * 2 * (data.v_hat**2).sum().item()
            assert misfit > 100 or values["optimality_gap"] == pytest.approx(most, abs=1e-4)


@pytest.mark.parametrize("sigma", np.geomspace(1e-6, 1e-3, 7))
def test_the_refit_sets_in_before_digits_are_lost_and_only_under_its_own_method(sigma, monkeypatch):
    refits, refit = [], small_noise.refit
    monkeypatch.setattr(small_noise, "refit", lambda *arguments: refits.append(1) or refit(*arguments))
    batch = cells(
        d=2, m=20, seed=1, n=[2, 4], sigma=sigma, target=["principal", "misspecified"], search_nodes=10**4
    )
    for cell, values in zip(batch, evaluate(batch), strict=True):
        expected = log_likelihood_ratio(replay_risk(cell, INPUTS), sigma) + 2 * values["code_length"]
        assert cell["n"] * values["redundancy"] == pytest.approx(expected, rel=2e-5)
    assert not refits or "small noise" in risk.KIND.recipe(batch[0], risk.RiskSettings()).methods


def test_only_cells_that_can_cancel_have_a_method_of_their_own():
    def named(spec, settings, **point):
        point = {
            "d": 5,
            "m": 99,
            "design": "a",
            "directions": 3,
            "target": "tail",
            "estimator": "mdl",
        } | point
        return "small noise" in spec.KIND.recipe(point, settings).methods

    plain = risk.RiskSettings()
    assert named(risk, plain, n=20, sigma=1e-5) and named(
        risk, plain, n=75, sigma=1e-5, estimator="mdl_degree4"
    )
    assert not named(risk, plain, n=20, sigma=0.01) and not named(risk, plain, n=75, sigma=1e-5)
    assert not named(risk, plain, n=20, sigma=1e-5, estimator="ridge")
    large, table = (linear.LinearSettings(design={"a": a}) for a in ({"eigenvalues": [1e18, 1, 1]}, DIABETES))
    assert named(linear, large, n=3, sigma=1) and not named(linear, large, n=100, sigma=1)
    assert named(linear, table, n=100, sigma=1e-7) and not named(linear, table, n=1, sigma=0.1)


def test_a_grid_that_float64_cannot_resolve_is_refused_before_any_work(tmp_path):
    study = {"design": {"a": {"eigenvalues": [1e30, 1]}}, "directions": 2, "n": 100, "alpha": 2, "seeds": 1}
    with pytest.raises(SweepError, match=r"eigenvalue of 1e\+30 at n = 100 and sigma = 1 .* raise sigma"):
        sweep({"linear": study}, results=tmp_path)
    assert not list(tmp_path.rglob("*.cells"))
    assert sweep({"linear": study | {"sigma": 1e3}})["linear"].status == 1
