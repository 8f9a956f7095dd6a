from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from mdlsweep.report.kinds import linear
from mdlsweep.report.slices import NothingToShow
from tests.support import sweep

DIABETES = {"table": str(Path(__file__).parents[3] / "data" / "diabetes.csv"), "response": "progression"}


@pytest.fixture(scope="module")
def cube():
    designs = {
        "decay": {"m": 30, "power_law": 2},
        "raw": DIABETES | {"standardize": False},
        "scaled": DIABETES,
    }
    study = {"design": designs, "directions": [1, 5, 10, 20, 31], "n": 1000, "alpha": 2, "seeds": 3}
    return sweep({"linear": study | {"target": ["principal", "response"]}})["linear"].to_dataset()


def test_findings_name_the_void_bound_and_the_best_directions(cube):
    void, _, decay, raw, scaled = linear.findings(cube)
    assert "‖ṽ‖ ≥ 1" in void and "raw" in void and "scaled" not in void
    assert "bound" not in raw
    assert "target = response" in scaled and "bound is least at D = 10: " in scaled
    part = cube.sel(design="decay", target="principal").mean(["seed", "replicate"]).squeeze()
    risk, bound = (f"at D = {part[name].idxmin('directions').item():.0f}" for name in ("risk", "bound"))
    assert risk != bound and f"risk is least {risk}: " in decay
    assert f"bound is least {bound}, the largest swept: " in decay


def test_the_figures_show_beta_and_star_each_minimum(cube):
    ax = linear.beta_against_directions(cube, Figure().subplots())
    mu = np.arange(1, 31) ** -2.0
    np.testing.assert_allclose(ax.lines[0].get_ydata()[:4], 1 - mu.cumsum()[[0, 4, 9, 19]] / mu.sum())
    ax = linear.risk_against_directions(cube, Figure().subplots())
    part = cube.sel(design="decay", target="principal").mean(["seed", "replicate"]).squeeze()
    stars = [line.get_xydata()[0] for line in ax.lines if line.get_marker() == "*"]
    names = ("bound", "bound_sharp", "risk")
    np.testing.assert_allclose(stars, [(part[name].idxmin("directions"), part[name].min()) for name in names])
    ax = linear.directions_by_design(cube, Figure().subplots())
    assert sum(line.get_marker() == "*" for line in ax.lines) == 5


def test_a_cube_of_undefined_cells_has_nothing_to_say(cube):
    empty = cube.sel(directions=[31], target=["principal"])
    assert linear.findings(empty) == []
    for plot in linear.REPORT.figures:
        with pytest.raises(NothingToShow):
            plot(empty, Figure().subplots())
