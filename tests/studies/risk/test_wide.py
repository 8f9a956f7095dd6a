"""Cells above `exact_width`, and at infinite width."""

import math
import tracemalloc

import numpy as np
import pytest

import mdlsweep
from mdlsweep import theory
from mdlsweep.errors import SweepError
from mdlsweep.memo import remembering
from mdlsweep.models.relu import TARGETS, wide
from mdlsweep.statuses import reasons
from mdlsweep.studies.risk.spec import KIND, RiskSettings
from tests.studies.risk.batches import cells, evaluate, grid
from tests.support import sweep

PLUGIN = """
import numpy as np
import mdlsweep

def code_three(network, n, alpha, sigma):
    step = 2 * sigma * np.sqrt(alpha / (n * network.mu[:3]))
    return mdlsweep.Code(directions=network.U[:3], step=step, points=np.ceil(2.1 / step))

def target_first(W, rng):
    return W[0] / 2
"""


def risk_cube(results=None, **study):
    return sweep({"risk": {"alpha": 2, "seeds": 1, **study}}, results=results)["risk"].to_dataset().load()


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "mine.py"
    path.write_text(PLUGIN)
    return str(path)


def test_beyond_exact_width_the_same_estimate_gets_its_kl_within_the_stated_error(plugin, tmp_path):
    study = {"d": 3, "m": 1500, "n": 300, "plugins": plugin, "target": [*TARGETS, "first"]}
    study["estimator"] = ["mdl", "mdl_gaussian", "three", "ridge"]
    exact, found = (
        risk_cube(tmp_path / "exact", **study),
        risk_cube(tmp_path / "wide", **study, exact_width=1499),
    )
    assert (found.status == 1).all()
    for name in ("bound", "redundancy", "epsilon1"):
        np.testing.assert_allclose(found[name], exact[name], rtol=1e-5, err_msg=name)
    assert (found.kl_mc_error > 0).all() and (found.kl_mc_error <= 0.01 * found.kl).all()
    assert (found.kl_mc_error < 1e-3 * found.kl).sel(estimator="mdl", target=list(TARGETS)).all()
    assert (abs(found.kl - exact.kl) < 4 * found.kl_mc_error).all()
    assert (abs(found.risk - exact.risk) < 4 * (found.risk_mc_error + exact.risk_mc_error)).all()
    for name in ("resolvability", "null_risk", "worst_null_risk"):
        np.testing.assert_allclose(found[name], exact[name], rtol=0.04, err_msg=name)
    np.testing.assert_allclose(found.kl_dropped, exact.kl_dropped, rtol=0.04, atol=1e-5)
    ratio = (found.bound_sharp / exact.bound_sharp).sel(estimator=["mdl", "mdl_gaussian"])
    assert ((ratio > 1) & (ratio < 1.02)).all()
    cell = {"d": 3, "m": 1500, "n": 300, "alpha": 2, "target": "tail", "estimator": "mdl", "seed": 0}
    replays = [mdlsweep.replay(tmp_path / name, "risk", **cell).v_hat for name in ("exact", "wide")]
    np.testing.assert_allclose(*replays, rtol=0, atol=1e-12)


def test_the_stretch_of_the_sharp_bound_is_never_below_the_exact_one():
    for seed in range(8):
        (exact,), (found,) = (evaluate(cells(d=2, m=300, seed=seed, exact=exact)) for exact in (True, False))
        assert exact["stretch"] < found["stretch"] < 1.1 * exact["stretch"]


def test_where_the_moments_are_too_rough_test_points_keep_kl_to_one_percent():
    axes = {"d": 4, "m": 16, "n": 200, "sigma": 0.1, "target": "tail", "estimator": "least_squares"}
    (exact,), (found,) = (evaluate(cells(**axes, exact=exact)) for exact in (True, False))
    assert abs(found["kl"] - exact["kl"]) < 4 * found["kl_mc_error"] < 0.04 * found["kl"]


def test_infinite_width_is_paired_with_finite_widths_by_seed():
    study = {"d": 3, "n": 40, "sigma": 0.2, "seeds": 2, "target": list(TARGETS), "estimator": "least_squares"}
    cube = risk_cube(m=[300_000, "inf"], **study)
    finite, limit = cube.isel(m=0), cube.isel(m=1)
    for name in ("kl", "risk", "kl_dropped", "null_risk", "worst_null_risk"):
        np.testing.assert_allclose(finite[name], limit[name], rtol=0.02, atol=2e-4, err_msg=name)
    assert (abs(limit.kl.diff("seed")) > 0.1 * limit.kl).all()
    assert (limit.kl_mc_error == 0).all() and (limit.epsilon1 == 0).all()
    assert (limit.null_risk.sel(target="sphere") == 0).all()
    np.testing.assert_allclose(limit.kl_dropped.sel(target="tail"), theory.limit_eigenvalue(3, 4) / 0.08)


def test_at_infinite_width_only_what_needs_all_weights_is_undefined(plugin, tmp_path):
    estimators = ["mdl", "mdl_odd", "mdl_gaussian", "three", "mdl_exact", "ridge"]
    study = {"d": 3, "n": 300, "plugins": plugin, "target": ["principal", "first"], "estimator": estimators}
    cube = risk_cube(tmp_path, m="inf", **study)
    undefined = cube.estimator.isin(["mdl_exact", "ridge"]) | (cube.target == "first")
    assert (cube.status == 1 + undefined).all()
    assert "needs all m weights" in reasons(cube).sel(estimator="ridge", target="principal").item()
    mdl = cube.sel(estimator="mdl", target="principal")
    assert mdl.risk.item() < mdl.resolvability.item() < mdl.bound_sharp.item() < mdl.bound.item()
    assert mdl.bound_tail.item() == pytest.approx(3 * (1 - theory.APPROX_SHARE))
    finite = risk_cube(m=20_000, **study | {"estimator": "three", "target": "principal"})
    assert cube.kl.sel(estimator="three", target="principal").item() == pytest.approx(
        finite.kl.item(), rel=0.1
    )
    with pytest.raises(SweepError, match="no weights"):
        mdlsweep.replay(
            tmp_path, "risk", d=3, m=math.inf, n=300, alpha=2, target="principal", estimator="mdl", seed=0
        )


def test_no_bit_depends_on_the_widths_before_it_or_on_what_is_kept(monkeypatch):
    batches = [cells(d=2, m=m, n=30, target="tail", exact=False) for m in (700, 20_480, 45_001, 1000)]
    alone = [evaluate(batch) for batch in batches]
    monkeypatch.setattr(wide, "MEMO_BYTES", 0)
    with remembering():
        np.testing.assert_equal([evaluate(batch) for batch in batches], alone)


def test_memory_is_flat_in_m(monkeypatch):
    def peak(m):
        tracemalloc.start()
        evaluate(cells(d=2, m=m, n=10, exact=False))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    monkeypatch.setattr(wide, "MEMO_BYTES", 0)
    evaluate(cells(exact=False))
    assert peak(1_000_000) < 1.05 * peak(100_000)
    costs = [KIND.cost(grid(d=5, m=m, n=1000), RiskSettings()) for m in (10**8, 10**10, math.inf)]
    assert costs[2].bytes < costs[0].bytes == costs[1].bytes < 5e8
