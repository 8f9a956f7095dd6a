import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml
from matplotlib.figure import Figure

import mdlsweep
from mdlsweep.report.kinds import features
from tests.support import sweep

ROOT = Path(__file__).parents[3]
BOUND, RISK = (f"Independence of m (other features, {name})" for name in ("bound", "risk"))


@pytest.fixture(scope="module")
def cube():
    axes = {"d": 2, "m": [8, 100, 200], "activation": ["relu", "tanh"], "bias": [0, 1], "population": 64}
    study = axes | {"directions": 3, "n": 300, "alpha": 2, "seeds": 4}
    return sweep({"features": study})["features"].to_dataset()


def verdicts(cube):
    table = mdlsweep.check_claims(cube)
    return dict(zip(table.claim, table.verdict, strict=True))


def with_risk(cube, factor):
    """The cube with a risk that is `factor` times as large for tanh with a bias at m = 100."""
    moved = (cube.m == 100) & (cube.activation == "tanh") & (cube.bias == 1)
    noise = xr.DataArray(np.random.default_rng(0).normal(1, 1e-3, cube.risk.shape), cube.risk.coords)
    return cube.assign(risk=cube.risk.copy(data=(1e-4 * noise * xr.where(moved, factor, 1)).values))


def test_no_theorem_is_violated(cube):
    assert {verdict for name, verdict in verdicts(cube).items() if name not in (BOUND, RISK)} & {
        "violated"
    } == set()
    assert {"Theorem 1", "Corollary 1", "Sharp bound", BOUND, RISK} <= set(verdicts(cube))


def test_a_risk_or_a_bound_that_moves_with_m_is_found(cube):
    assert verdicts(with_risk(cube, 1.1))[RISK] == "held"
    assert verdicts(with_risk(cube, 2))[RISK] == "violated"
    assert verdicts(cube.assign(bound=0 * cube.bound + 1))[BOUND] == "held"
    assert verdicts(cube.assign(bound=0 * cube.bound + cube.m))[BOUND] == "violated"
    finding = features.REPORT.findings(with_risk(cube, 2))[0]
    assert all(words in finding for words in ("4 combinations", "m = 100", "tanh", "bias = 1")), finding
    assert float(re.search(r": ([\d.]+)×", finding)[1]) == pytest.approx(2, rel=0.01)


def test_the_figures_draw_each_mean(cube):
    ax = features.risk_by_activation(cube, Figure().subplots(), bias=1)
    (line,) = (line for line in ax.lines if "tanh" in line.get_label())
    np.testing.assert_allclose(
        line.get_ydata(), cube.risk.sel(activation="tanh", bias=1).mean("seed").squeeze()
    )
    for plot in features.REPORT.figures:
        assert plot(cube, Figure().subplots()).lines


def test_the_shipped_and_the_documented_sweeps_are_valid(tmp_path):
    (documented,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/features.md").read_text(), re.DOTALL)
    for text in (documented, (ROOT / "config/features.yaml").read_text()):
        assert "features" in mdlsweep.plan(yaml.safe_load(text) | {"results": tmp_path})["studies"]
