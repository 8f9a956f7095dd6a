"""Users' own estimators and targets."""

from pathlib import Path

import numpy as np
import pytest

import mdlsweep
from mdlsweep.errors import SweepError
from mdlsweep.statuses import reasons
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.plan.planning import make_plan
from tests.estimators.plain import arc_cosine_kernel, monte_carlo_risk, relu_features
from tests.studies.risk.batches import cells, evaluate
from tests.support import sweep

EXAMPLE = """
import numpy as np

def estimator_shrunk(data):
    X = data.features
    penalty = data.alpha * data.sigma**2
    return np.linalg.solve(X.T @ X + penalty * np.eye(X.shape[1]), X.T @ data.y)

def target_first_input(weights, rng):
    return weights[0] / np.linalg.norm(weights[0])

def target_wave(weights, rng):
    direction = rng.normal(size=len(weights)) / np.sqrt(len(weights))
    return lambda x: np.sin(x @ direction)
"""
STUDY = {"plugins": "mine.py", "d": 3, "m": 100, "n": [50, 200], "alpha": 2, "seeds": 2}
STUDY |= {"estimator": ["mdl", "shrunk"], "target": ["principal", "first_input", "wave"]}
TINY = STUDY | {"n": 20, "seeds": 1, "estimator": "mdl", "target": "principal"}


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(EXAMPLE, encoding="utf-8")
    return tmp_path / "mine.py"


def run(study):
    return sweep({"risk": study}, results=Path("results").absolute())["risk"].to_dataset().load()


def test_an_estimator_and_both_sorts_of_target_are_scored_correctly():
    cube, point = run(STUDY), {"n": 200, "seed": 1, "estimator": "shrunk"}
    assert (cube.status == 1).all()
    data = mdlsweep.replay("results", "risk", target="first_input", **point)
    W, X, error = (
        data.weights.values,
        relu_features(data.weights.values, data.x.values),
        (data.v_hat - data.v_true).values,
    )
    np.testing.assert_allclose(
        data.v_hat, np.linalg.solve(X.T @ X + 2 * np.eye(100), data.y.values @ X), atol=1e-12
    )
    assert cube.kl.sel(target="first_input", **point).item() == pytest.approx(
        error @ arc_cosine_kernel(W) @ error / 2
    )
    mdl = cube.sel(estimator="mdl")
    assert (mdl.resolvability <= mdl.bound_sharp).sel(target="first_input").all()
    for name in ("resolvability", "kl_dropped", "bound", "bound_sharp"):
        assert mdl[name].sel(target="wave").isnull().all()


@pytest.mark.parametrize("estimator", ["mdl", "ridge"])
def test_a_function_target_agrees_with_plain_monte_carlo(plugin, estimator):
    plugin.write_text(
        "import numpy as np\ndef target_cos(weights, rng):\n    return lambda x: np.cos(x[:, 0])"
    )
    cell = run(TINY | {"target": "cos", "estimator": estimator, "m": 20, "sigma": 0.3}).squeeze()
    data, x = mdlsweep.replay("results", "risk"), np.random.default_rng(0).normal(size=(400_000, 3))
    np.testing.assert_allclose(data.f_true, np.cos(data.x[:, 0]))
    errors = relu_features(data.weights.values, x) @ data.v_hat.values - np.cos(x[:, 0])
    risk, error = monte_carlo_risk(errors, 2, 0.3)
    assert abs(cell.risk - risk) < 4 * np.hypot(error, cell.risk_mc_error) < 0.05 * risk
    kl = errors**2 / 0.18
    assert (
        abs(cell.kl - kl.mean())
        < 4 * np.hypot(kl.std() / np.sqrt(len(x)), cell.kl_mc_error)
        < 0.05 * kl.mean()
    )


def test_a_target_outside_the_ball_has_no_bound(plugin):
    plugin.write_text(
        "def target_long(weights, rng):\n    return 1.001 * weights[0] / (weights[0] ** 2).sum() ** 0.5"
    )
    cell = run(TINY | {"target": "long", "estimator": "mdl_exact"})
    assert cell.bound.isnull() and cell.bound_sharp.isnull() and cell.resolvability.notnull()


def test_only_an_edit_to_code_recomputes_and_only_the_cells_that_use_it(plugin):
    def left_to_do():
        plan = make_plan(parse_config({"results": "results", "studies": {"risk": STUDY}}))
        return sum(work.cells for work in plan.work)

    run(STUDY)
    plugin.write_text("# A note.\n" + EXAMPLE, encoding="utf-8")
    assert left_to_do() == 0
    plugin.write_text(EXAMPLE.replace("np.sin", "np.cos"), encoding="utf-8")
    assert left_to_do() == 24 - 4


def test_a_plugin_can_build_on_fit_mdl(plugin):
    plugin.write_text(
        "import mdlsweep\ndef estimator_again(data):\n"
        "    return mdlsweep.fit_mdl(data.weights, data.x, data.y, alpha=data.alpha, sigma=data.sigma).v"
    )
    kl = run(TINY | {"estimator": ["mdl", "again"]}).kl.squeeze()
    assert kl[0] == pytest.approx(float(kl[1]), rel=1e-6)


FAULTS = {
    "vandal": ("data.x[:] = data.y[:] = data.weights[:] = 0; 1 / 0", 3, "ZeroDivisionError"),
    "exit": ("raise SystemExit(1)", 3, "SystemExit"),
    "shape": ("return data.y", 3, "shape (100,), not float64 of shape (20,)"),
    "none": ("pass", 3, "not None"),
    "nan": ("return data.weights[0] * float('nan')", 3, "not finite"),
    "absent": ("from mdlsweep.cells import Undefined; raise Undefined('too small')", 2, "too small"),
}


def test_a_faulty_estimator_spoils_no_other_cell(plugin):
    plugin.write_text(
        "\n".join(f"def estimator_a_{name}(data):\n    {fault[0]}" for name, fault in FAULTS.items())
    )
    cube = run(TINY | {"estimator": ["mdl", "ridge", *(f"a_{name}" for name in FAULTS)]}).squeeze()
    for name, (_, status, reason) in FAULTS.items():
        cell = cube.sel(estimator=f"a_{name}")
        assert cell.status == status and reason in reasons(cube).sel(estimator=f"a_{name}").item()
    clean = evaluate(cells(m=100, n=20, estimator=["mdl", "ridge"]))
    assert cube.risk.values[-2:].tolist() == [values["risk"] for values in clean]


@pytest.mark.parametrize(
    ("text", "change", "message"),
    [
        (EXAMPLE, {"plugins": "absent.py"}, "no file .*absent.py"),
        (EXAMPLE, {"plugins": "."}, "no file"),
        (EXAMPLE, {"plugins": 3}, "path of a Python file"),
        (EXAMPLE, {"plugins": ["mine.py", "./mine.py"]}, "defined twice"),
        (EXAMPLE, {"estimator": "shrink"}, "did you mean 'shrunk'"),
        ("x = 1\ndef estimator_a(data:\n", {}, "mine.py, line 2 is not valid Python"),
        ("def target_a(w, r): pass\nreturn", {}, "line 2 is not valid Python"),
        ("def estimator_ridge(data): pass", {}, "'ridge' is built in"),
        ("def target_a(weights): pass", {}, r"must take \(weights, rng\)"),
        ("def shrunk(data): pass", {}, "defines no function"),
    ],
)
def test_planning_refuses_a_bad_file_without_running_it(plugin, text, change, message):
    plugin.write_text(text + "\nopen('ran', 'w')", encoding="utf-8")
    with pytest.raises(SweepError, match=message):
        run(TINY | change)
    assert not Path("ran").exists()
