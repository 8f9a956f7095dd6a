import numpy as np
import pytest
import xarray as xr
from scipy import stats
from sklearn.linear_model import Lasso

import mdlsweep
from mdlsweep.errors import SweepError
from mdlsweep.models.relu.directions import basis
from mdlsweep.statuses import reasons
from mdlsweep.studies.penalty.assemble import derive
from mdlsweep.studies.penalty.spec import KIND
from tests.support import sweep

PENALTIES = ["l1", "ridge", "ridge_code", "bic", "fisher"]
SIGMA, TAU = 0.2, 0.6
GRID = {"d": 3, "m": 24, "n": [15, 1100], "sigma": SIGMA, "tau": TAU, "target": "misspecified", "seeds": [3]}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("penalty")
    return folder, sweep({"penalty": {"penalty": PENALTIES}, "risk": {"alpha": 2}}, GRID, folder)["penalty"]


def candidates(name, X, U, y, variance):
    """Each model's minimiser of ‖y − Xv‖²/(2·variance) + pen, with its penalty, from the definitions."""
    n, m = X.shape
    if name == "l1":
        c, norms = np.log(4 * m), np.sqrt(np.mean(X**2, axis=0))
        alpha = SIGMA * np.sqrt(2 * c / n) * variance / SIGMA**2
        lasso = Lasso(alpha, fit_intercept=False, tol=1e-13, max_iter=10**6, precompute=True)
        w = lasso.fit(X / norms, y).coef_
        yield w / norms, np.sqrt(2 * n * c) / SIGMA * np.abs(w).sum() + 2 * m * np.log(1 / np.tanh(c / 2))
    elif name == "ridge":
        v = np.linalg.solve(X.T @ X + 2 * variance / TAU**2 * np.eye(m), X.T @ y)
        yield v, v @ v / TAU**2 + np.linalg.slogdet(np.eye(m) + TAU**2 * X.T @ X / (4 * SIGMA**2))[1]
    elif name == "ridge_code":
        v = np.linalg.solve(X.T @ X + variance / TAU**2 * np.eye(m), X.T @ y)
        yield v, v @ v / (2 * TAU**2) + np.linalg.slogdet(np.eye(m) + TAU**2 * X.T @ X / SIGMA**2)[1] / 2
    else:
        for p in range(len(U) + 1):
            Z = X @ U[:p].T
            theta = np.linalg.solve(Z.T @ Z + (name == "fisher") * variance / TAU**2 * np.eye(p), Z.T @ y)
            fisher = p / 2 * np.log(n / (2 * np.pi)) + np.linalg.slogdet(Z.T @ Z / (n * SIGMA**2))[1] / 2
            fisher -= stats.norm.logpdf(theta, scale=TAU).sum()
            yield theta @ U[:p], fisher if name == "fisher" else p / 2 * np.log(n)


@pytest.mark.parametrize("n", GRID["n"])
@pytest.mark.parametrize("name", PENALTIES)
def test_values_follow_from_the_definitions(results, name, n):
    folder, cube = results
    cell = cube.to_dataset().sel(penalty=name, n=n, delta=0.05).squeeze()
    data = mdlsweep.replay(folder, "penalty", penalty=name, n=n)
    W, y, f = data.weights.values, data.y.values, data.f_true.values
    X, U = np.maximum(data.x.values @ W, 0), basis(W)

    def loss(v):
        return np.mean((X @ v - f) ** 2) / (4 * SIGMA**2)

    def ratio(v):
        return np.sum(stats.norm.logpdf(y, f, SIGMA) - stats.norm.logpdf(y, X @ v, SIGMA))

    v, penalty = min(candidates(name, X, U, y, SIGMA**2), key=lambda fit: ratio(fit[0]) + fit[1])
    rows = U if name in ("bic", "fisher") else np.eye(24)
    overfit = np.linalg.lstsq(X @ rows.T, y)[0] @ rows
    rss = np.sum((y - X @ v) ** 2)
    expected = {
        "loss": loss(v),
        "likelihood_ratio": ratio(v),
        "penalty_value": penalty,
        "discrepancy": ratio(v) + penalty - n * loss(v),
        "null_loss": loss(0 * v),
        "resolvability": min(2 * loss(u) + pen / n for u, pen in candidates(name, X, U, f, SIGMA**2)),
        "least_discrepancy": min(
            ratio(u) + pen - n * loss(u) for u, pen in candidates(name, X, U, 2 * y - f, 2 * SIGMA**2)
        ),
        "loss_overfit": loss(overfit),
        "likelihood_ratio_overfit": ratio(overfit),
        "bound": (ratio(v) + penalty + 2 * np.log(20)) / n,
        "bound_observable": (rss / (2 * SIGMA**2) - stats.chi2.ppf(0.025, n) / 2 + penalty + 2 * np.log(40))
        / n,
    }
    assert {key: cell[key].item() for key in expected} == pytest.approx(expected, rel=1e-6)
    np.testing.assert_allclose(data.v_hat, v, atol=1e-5)
    np.testing.assert_allclose(data.v_overfit, overfit, atol=1e-6)
    assert cell.least_discrepancy <= cell.discrepancy + 1e-12
    assert cell.duality_gap < 1e-5
    if name == "ridge":
        assert cell.penalty_value_overfit == pytest.approx(penalty + (overfit @ overfit - v @ v) / TAU**2)


def test_population_risk_matches_plain_monte_carlo(results):
    folder, cube = results
    cell = cube.to_dataset().sel(penalty="ridge", n=15).squeeze()
    data = mdlsweep.replay(folder, "penalty", penalty="ridge", n=15)
    x = np.random.default_rng(0).normal(size=(200_000, 3))
    cubic = 0.2 * np.sqrt(35 / 24) * (x[:, 0] ** 3 - 3 * x[:, 0] * x[:, 1] ** 2) / np.sum(x**2, axis=1)
    square = (np.maximum(x @ data.weights.values, 0) @ (data.v_hat - data.v_true).values - cubic) ** 2
    kl, affinity = square / (2 * SIGMA**2), np.exp(-square / (8 * SIGMA**2))
    assert cell.kl == pytest.approx(kl.mean(), abs=4 * stats.sem(kl))
    error = np.hypot(2 * stats.sem(affinity) / affinity.mean(), cell.risk_mc_error.item())
    assert cell.risk == pytest.approx(-2 * np.log(affinity.mean()), abs=3 * error)


def test_the_data_are_those_of_the_risk_study(results):
    ours, theirs = (
        mdlsweep.replay(results[0], study, n=15, **more)
        for study, more in [("penalty", {"penalty": "bic"}), ("risk", {})]
    )
    for name in ("weights", "x", "y", "v_true"):
        np.testing.assert_array_equal(ours[name], theirs[name])


def test_the_confidence_bound_as_printed_fails():
    """One candidate with no penalty, at ‖X(v − v*)‖²/σ² = 4 log(1/δ), satisfies Kraft's inequality."""
    delta, seeds = 0.01, 200_000
    distance = np.sqrt(4 * np.log(1 / delta))
    noise = stats.norm.ppf((np.arange(seeds) + 0.5) / seeds)
    ratio = xr.DataArray(((noise - distance) ** 2 - noise**2) / 2, dims="seed")
    stored = xr.Dataset(dict.fromkeys(KIND.scalars, 0 * ratio), {"n": [1], "sigma": [1.0], "delta": [delta]})
    stored["likelihood_ratio"], stored["loss"] = ratio, 0 * ratio + distance**2 / 4
    stored["least_discrepancy"] = ratio - distance**2 / 4
    cube = derive(stored, KIND.settings()).squeeze()
    assert 1 - cube.coverage_printed.item() == pytest.approx(0.0159, abs=1e-4)
    assert cube.coverage_printed_high < 1 - delta
    for corrected in (cube.coverage, cube.coverage_uniform):
        assert 1 - corrected.item() == pytest.approx(stats.norm.sf(1.5 * np.sqrt(np.log(100))), abs=1e-5)


def test_a_cell_does_not_depend_on_its_batch(results):
    wider = GRID | {"n": [2, 15, 30, 1100, 2100], "tau": [0.1, TAU], "target": ["misspecified", "sphere"]}
    cube = sweep({"penalty": {"penalty": PENALTIES}}, wider)["penalty"].to_dataset()
    alone = results[1].to_dataset()
    xr.testing.assert_equal(cube.sel(n=alone.n, tau=alone.tau, target=alone.target), alone)


def test_no_variable_depends_on_the_other_penalties_or_targets():
    """At m = D there is no `tail`, and at n < D no `fisher`."""
    grid = GRID | {"d": 2, "m": [3, 5, 8], "n": [3, 40]}
    whole = sweep({"penalty": {"penalty": PENALTIES, "target": ["sphere", "tail"]}}, grid)[
        "penalty"
    ].to_dataset()
    for part in ({"penalty": ["ridge"], "target": ["tail"]}, {"penalty": ["fisher"], "target": ["sphere"]}):
        alone = sweep({"penalty": part}, grid)["penalty"].to_dataset().drop_vars("reason")
        xr.testing.assert_equal(whole.sel(part).drop_vars("reason"), alone)


def test_awkward_cells_are_ordinary_or_undefined():
    grid = {"d": 2, "m": [1, 40], "n": [1, 2, 60], "sigma": [0.01, 100, 9e8], "target": "sphere", "seeds": 1}
    cube = sweep({"penalty": {"penalty": PENALTIES}}, grid)["penalty"].to_dataset()
    absent = (cube.penalty.isin(["bic", "fisher"]) & (cube.m < 5)) | (
        (cube.penalty == "fisher") & (cube.n < 5)
    )
    assert (cube.status == 1 + absent).all()
    assert "singular" in reasons(cube).sel(penalty="fisher", m=40, n=2).values.flat[0]
    assert (cube.risk >= 0).where(~absent, True).all()
    for name in ("loss", "risk", "resolvability", "bound_overfit", "log_kraft_bound"):
        assert (np.isfinite(cube[name]) != absent).all()
    assert (cube.seeds_used == 1 - absent).all()
    assert cube.duality_gap.max() < 1e-5


def test_noise_too_small_for_float64_is_refused():
    with pytest.raises(SweepError, match="too small for float64"):
        sweep({"penalty": {}}, GRID | {"sigma": 1e-7})
