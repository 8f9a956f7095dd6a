import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.linear_model import LinearRegression

import mdlsweep
from mdlsweep.models.linear.integrals import GaussianIntegrals, RowAverages
from tests.support import sweep

DIABETES = Path(__file__).parents[3] / "data" / "diabetes.csv"
SPECTRUM = np.array([2, 1, 0.5, 0.2, 0.1, 0.05, 0.01])
DESIGNS = {
    "listed": {"eigenvalues": [0, *SPECTRUM[::-1].tolist()], "signal_rank": 4},
    "diabetes": {"table": str(DIABETES), "response": "progression"},
}
N, ALPHA, SIGMA = 1100, 3, 2.5
STUDY = {
    "design": DESIGNS,
    "directions": [3, 7, 10, 11],
    "n": [2, 40, N],
    "alpha": [1.5, ALPHA],
    "sigma": SIGMA,
    "target": ["principal", "sphere", "tail", "response"],
    "estimator": ["mdl", "mdl_odd", "least_squares"],
    "seeds": [1],
    "replicates": 2,
}
POINT = {"directions": 3, "n": N, "alpha": ALPHA, "sigma": SIGMA, "seed": 1, "replicate": 1}
CASES = [case for case in itertools.product(DESIGNS, STUDY["target"]) if case != ("listed", "response")]


def linear(results=None, **study):
    study = {"directions": 2, "n": 50, "alpha": 2, "seeds": 1} | study
    cube = sweep({"linear": study}, results=results)["linear"].to_dataset()
    assert not (cube.status == 3).any(), cube.attrs["failures"]
    return cube


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return tmp_path_factory.mktemp("linear")


@pytest.fixture(scope="module")
def cube(results):
    return linear(results, **STUDY)


def standardized():
    frame = pd.read_csv(DIABETES)
    values = ((frame - frame.mean()) / frame.std(ddof=0)).to_numpy()
    return values[:, :-1], values[:, -1]


@pytest.mark.parametrize("estimator", ["mdl", "mdl_odd"])
@pytest.mark.parametrize(("design", "target"), CASES)
def test_a_cell_equals_its_definitions(cube, results, design, target, estimator):
    point = POINT | {"design": design, "target": target, "estimator": estimator}
    data = mdlsweep.replay(results, "linear", **point)
    x, y, v_true, v_hat = (data[name].values for name in ("x", "y", "v_true", "v_hat"))
    lam, D = 1 - 1 / ALPHA, 3
    if design == "diabetes":
        X, response = standardized()
        J, truth = X.T @ X / len(X), response if target == "response" else X @ v_true

        def kl(v):
            return np.mean((X @ v - truth) ** 2) / (2 * SIGMA**2)

        def risk(v):
            return -np.log(np.mean(np.exp(-lam * (1 - lam) * (X @ v - truth) ** 2 / (2 * SIGMA**2)))) / (
                1 - lam
            )

        rows = np.abs(x[:50, None] - X).sum(axis=2).argmin(axis=1)
        np.testing.assert_allclose(x[:50], X[rows], atol=1e-12)
        np.testing.assert_allclose(data.f_true[:50], truth[rows], atol=1e-12)
    else:
        J = np.diag([*SPECTRUM, 0])
        np.testing.assert_allclose(data.f_true, x @ v_true, atol=1e-12)

        def kl(v):
            return (v - v_true) @ J @ (v - v_true) / (2 * SIGMA**2)

        def risk(v):
            return np.log(1 + 2 * lam * (1 - lam) * kl(v)) / (2 * (1 - lam))

    mu, K = np.linalg.eigh(J)
    rest, mu, K = mu[:-D], mu[::-1][:D], K.T[::-1][:D]
    K = K * np.sign(K[range(D), np.abs(K).argmax(axis=1)])[:, None]
    step = 2 * np.sqrt(ALPHA * SIGMA**2 / (N * mu))
    q = [count + (estimator == "mdl_odd" and count % 2 == 0) for count in map(math.ceil, 2 / step)]
    axes = [step[i] * (np.arange(q[i]) - (q[i] - 1) / 2) for i in range(D)]
    grid = np.array(list(itertools.product(*axes))) @ K
    rss = ((y[:, None] - x @ grid.T) ** 2).sum(axis=0)
    np.testing.assert_allclose(v_hat, grid[rss.argmin()], atol=1e-12)

    L, c = np.log(q).sum(), np.sqrt(mu / (ALPHA * SIGMA**2))
    nearest = [axis[np.abs(axis - at).argmin()] for axis, at in zip(axes, K @ v_true, strict=True)] @ K
    spare = 2 if estimator == "mdl_odd" else 1
    code = ALPHA * D * (np.log(N) + 1) / (2 * N) + ALPHA / N * np.sum(np.log(c) + spare / (c * N**0.5))
    rounding = np.sqrt(D * ALPHA * SIGMA**2 / N)
    expected = {
        "risk": risk(v_hat),
        "kl": kl(v_hat),
        "null_risk": risk(0 * v_hat),
        "kl_dropped": kl(v_true @ K.T @ K),
        "code_length": L,
        "redundancy": ((rss.min() - ((y - data.f_true.values) ** 2).sum()) / (2 * SIGMA**2) + ALPHA * L) / N,
        "resolvability": kl(nearest) + ALPHA * L / N,
        "beta": rest.sum() / J.trace(),
        "trace": J.trace(),
        "target_norm": np.linalg.norm(v_true),
        "bound_misspecification": kl(v_true),
        "bound": code + 2 * rest.sum() / SIGMA**2 + kl(v_true),
        "bound_sharp": ALPHA * L / N + (rounding + (rest @ rest) ** 0.25) ** 2 / (2 * SIGMA**2) + kl(v_true),
        "optimality_gap": 0,
        "risk_mc_error": 0,
    }
    cell = cube.sel(point)
    assert {name: float(cell[name]) for name in expected} == pytest.approx(expected, rel=1e-9, abs=1e-14)
    assert np.std(y - data.f_true) == pytest.approx(SIGMA, rel=3 / np.sqrt(2 * N))


def test_the_targets_are_as_defined_whatever_D(cube, results):
    def truth(design, target, D):
        point = POINT | {"design": design, "target": target, "estimator": "mdl", "directions": D}
        return mdlsweep.replay(results, "linear", **point).v_true.values

    np.testing.assert_array_equal(truth("listed", "principal", 3), truth("listed", "principal", 7))
    assert np.flatnonzero(truth("listed", "principal", 3)).tolist() == [0, 1, 2, 3]
    assert truth("listed", "tail", 3).tolist() == [0, 0, 0, 0, 1, 0, 0, 0]
    assert truth("listed", "sphere", 3).all()
    np.testing.assert_allclose(
        truth("diabetes", "response", 3), LinearRegression().fit(*standardized()).coef_
    )


@pytest.mark.parametrize("n", [2, N])
def test_least_squares_is_scikit_learns_on_the_leading_directions(cube, results, n):
    point = POINT | {"design": "diabetes", "target": "response", "estimator": "least_squares", "n": n}
    data = mdlsweep.replay(results, "linear", **point)
    X, response = standardized()
    K = np.linalg.svd(X, full_matrices=False)[2][:3]
    v = LinearRegression(fit_intercept=False).fit(data.x.values @ K.T, data.y).coef_ @ K
    np.testing.assert_allclose(data.v_hat, v, atol=1e-10)
    cell = cube.sel(point)
    assert float(cell.kl) == pytest.approx(np.mean((X @ v - response) ** 2) / (2 * SIGMA**2))
    assert np.isnan([cell.bound, cell.bound_tail, cell.code_length, cell.redundancy]).all()


def test_a_steep_spectrum_does_not_truncate_least_squares():
    steep = linear(
        design={"a": {"m": 40, "exponential": 2}}, directions=40, n=400, estimator="least_squares", seeds=30
    )
    assert abs(steep.kl.mean() - 40 / (2 * (400 - 40 - 1))) < 4 * steep.kl.std() / np.sqrt(30)


def test_cells_that_do_not_exist_are_undefined(cube):
    listed = cube.design == "listed"
    absent = (cube.directions > xr.where(listed, 7, 10)) | (listed & (cube.target == "response"))
    assert (cube.status == xr.where(absent, 2, 1)).all()
    assert linear(design={"a": {"m": 5, "power_law": 1}}, target="tail").status.item() == 2


def test_a_value_does_not_depend_on_the_other_cells(cube):
    for design, n in itertools.product(DESIGNS, [40, N]):
        alone = linear(
            design={design: DESIGNS[design]},
            directions=7,
            n=n,
            alpha=ALPHA,
            sigma=SIGMA,
            target="sphere",
            seeds=[1],
        )
        together = cube.sel({dim: alone[dim].values.tolist() for dim in alone.risk.dims})
        for name in ("risk", "kl", "redundancy", "resolvability", "null_risk"):
            assert alone[name].item() == together[name].item()


def test_the_named_spectra():
    designs = {"power": {"m": "4", "power_law": 2}, "rate": {"m": 3, "exponential": math.log(2)}}
    beta = linear(design=designs).beta
    np.testing.assert_allclose(beta.values.ravel(), [(1 / 9 + 1 / 16) / (1 + 1 / 4 + 1 / 9 + 1 / 16), 1 / 7])


def test_the_gaussian_risk_agrees_with_monte_carlo():
    variances, e, alpha, sigma = np.array([2, 0.5, 0.1]), np.array([0.7, -1.5, -1]), 3, 0.6
    errors = np.random.default_rng(0).normal(size=(400_000, 3)) * np.sqrt(variances) @ e
    terms = np.exp(-(2 / 9) * errors**2 / (2 * sigma**2))
    tolerance = 4 * alpha * terms.std() / (terms.mean() * np.sqrt(len(terms)))
    risk = GaussianIntegrals(np.diag(variances)).risk(e, alpha, sigma).value
    assert abs(risk + alpha * np.log(terms.mean())) < tolerance < 0.02 * risk


def test_a_tables_risk_keeps_its_digits_at_any_noise():
    rows = RowAverages(np.empty((2, 0)), np.array([1.0, 2.0]))
    assert rows.risk(np.ones(1), 2, 1e8).value == pytest.approx(0.5 * 2.5 / 2e16, rel=1e-9, abs=0)
    assert rows.risk(np.ones(1), 2, 1e-3).value == pytest.approx(2 * (1e6 / 8 + np.log(2)), rel=1e-12)


def test_corollary_1_and_each_link_hold_over_seeds():
    cube = linear(design=DESIGNS, directions=[2, 7], n=[30, 300], target=["principal", "tail"], seeds=60)
    assert (cube.resolvability <= cube.bound).all()
    assert (cube.resolvability <= cube.bound_sharp).all()
    assert (cube.null_risk <= cube.worst_null_risk).all()
    assert ((cube.redundancy - cube.risk).mean("seed") > 0).all()
    slack = cube.resolvability - cube.redundancy
    assert (slack.mean("seed") > -3 * slack.std("seed") / np.sqrt(60)).all()


def test_a_long_fit_voids_the_bound_of_the_response_alone():
    raw = DESIGNS["diabetes"] | {"standardize": False}
    cube = linear(design={"raw": raw}, target=["principal", "response"], sigma=50).squeeze()
    assert cube.target_norm.sel(target="response") > 1
    assert cube.risk.notnull().all()
    assert cube.bound.notnull().values.tolist() == cube.bound_sharp.notnull().values.tolist() == [True, False]


def test_a_users_estimator_is_scored_like_a_built_in_one(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def estimator_mine(data):\n"
        "    return np.linalg.lstsq(data.features, data.y)[0]\n"
    )
    cube = linear(
        design={"diabetes": DESIGNS["diabetes"], "decay": {"m": 10, "power_law": 1}},
        directions=10,
        n=300,
        target=["sphere", "response"],
        estimator=["mine", "least_squares"],
        plugins=str(tmp_path / "mine.py"),
    )
    assert cube.risk.count() == 6
    for name in ("risk", "kl"):
        np.testing.assert_allclose(
            cube[name].sel(estimator="mine"), cube[name].sel(estimator="least_squares")
        )
