"""Relative axes give the cells of any other grid with the same sizes."""

import itertools
import json

import numpy as np
import pytest
import xarray as xr

import mdlsweep
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.plan.planning import make_plan
from tests.support import sweep

GRID = {"d": [2, 3], "m": {"per_D": [2, 4.5]}, "n": {"per_m": [0.5, 3]}, "alpha": 2, "seeds": 2}
WIDTHS = [[10, 22], [18, 40]]
EXAMPLES = [[[5, 30], [11, 66]], [[9, 54], [20, 120]]]


def plan(results, studies, grid):
    return make_plan(parse_config({"results": results, "grid": grid, "studies": studies}))


@pytest.mark.parametrize("kind", ["gram", "spectrum", "risk", "penalty", "bayes"])
def test_a_chained_relative_cube_holds_the_cells_of_plain_grids(kind, tmp_path):
    cube = sweep({kind: {}}, GRID, tmp_path)[kind].to_dataset()
    assert (cube.status == 1).all()
    assert (cube.m.dims, cube.m.values.tolist(), cube.m.dtype) == (("d", "m_per_D"), WIDTHS, np.int64)
    assert "n" not in cube.coords or cube.n.values.tolist() == EXAMPLES
    for i, j in [(0, 1), (1, 0)]:
        sizes = {"d": GRID["d"][i], "m": WIDTHS[i][j], "n": EXAMPLES[i][j]}
        assert plan(tmp_path, {kind: {}}, GRID | sizes).work == []
        plain = sweep({kind: {}}, GRID | sizes)[kind].to_dataset().isel(d=0, m=0)
        there = cube.isel(d=i, m_per_D=j, rank=slice(plain.sizes.get("rank")), missing_dims="ignore")
        for name, variable in plain.data_vars.items():
            np.testing.assert_array_equal(there[name], variable, err_msg=name)


def test_ratios_that_round_to_one_size_share_a_cell_and_so_do_two_studies(tmp_path):
    grid = {"d": [2, 10], "m": {"per_d": [5, 5.1, 6]}, "seeds": 3}
    studies = {"gram": {}, "plain": {"kind": "gram", "m": [10, 11, 51]}}
    relative, plain = plan(tmp_path, studies, grid).studies
    assert [sum(item.cells for item in study.work) for study in (relative, plain)] == [3 * 5, 3 * 4]
    tree = sweep(studies, grid, tmp_path)
    assert tree["gram"].m.values.tolist() == [[10, 10, 12], [50, 51, 60]]
    for d, ratio in itertools.product(grid["d"], grid["m"]["per_d"]):
        trace = tree["gram"].trace.sel(d=d, m_per_d=ratio, seed=1)
        for named in ({"m": trace.m}, {"m_per_d": ratio}):
            weights = mdlsweep.replay(tmp_path, "gram", d=d, seed=1, **named).weights
            assert weights.shape == (d, round(d * ratio))
            assert float((weights**2).sum() / 2) == pytest.approx(trace.item(), rel=1e-5)
    xr.testing.assert_equal(
        tree["gram"].trace.sel(d=10, m_per_d=5.1, drop=True).variable,
        tree["plain"].trace.sel(d=10, m=51, drop=True).variable,
    )
    with pytest.raises(mdlsweep.SweepError, match="m: 50 is not on the grid"):
        mdlsweep.replay(tmp_path, "gram", d=2, m=50, seed=1)


def test_a_users_study_takes_relative_axes(tmp_path):
    plugin = tmp_path / "mine.py"
    plugin.write_text(
        "def study_sizes(d, m, k):\n    return {'total': len(range(m)) + 1000 * len(range(k))}\n"
    )
    keys = {"plugins": str(plugin), "d": [2, 3], "m": {"per_D": [2, 4.5]}, "k": {"per_m": [0.5, 3]}}
    cube = sweep({"sizes": keys})["sizes"]
    assert cube.total.dims == ("d", "m_per_D", "k_per_m")
    np.testing.assert_array_equal(cube.total, np.array(WIDTHS)[..., None] + 1000 * np.array(EXAMPLES))


@pytest.mark.parametrize(
    ("kind", "keys"), [("penalty", {}), ("bayes", {}), ("features", {"directions": 2, "population": 64})]
)
def test_a_kind_without_a_limit_is_undefined_at_infinite_width(kind, keys, tmp_path):
    cube = sweep({kind: keys}, {"d": 2, "m": [9, "inf"], "n": 5, "alpha": 2, "seeds": 1}, tmp_path)[kind]
    assert cube.m.dtype == float
    assert (cube.status.sel(m=9) == 1).all() and (cube.status.sel(m=np.inf) == 2).all()
    for text in (cube.attrs["config"], (tmp_path / "sweep.json").read_text()):
        json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("risk", {"m": {"per_m": 2}}, "studies.risk.m: per_m would make m relative to itself"),
        ("risk", {"d": {"per_m": 0.1}}, "d and m are each relative to the other"),
        ("risk", {"m": {"per_n": 2}}, "unknown key 'per_n'; choose from per_D, per_d, per_m"),
        ("risk", {"m": [8, {"per_d": 2}]}, "m: an axis is relative as a whole"),
        ("risk", {"m": {"per_d": 2, "per_D": 2}}, "m: an axis is relative as a whole, and to one unit"),
        ("risk", {"m": {"per_d": 0}}, "m: must be above 0"),
        ("risk", {"m": {"per_d": []}}, "m: has no values"),
        ("risk", {"n": {"per_m": 0.01}}, "n: per_m=0.01 at m=10: must be at least 1, not 0"),
        ("risk", {"m": [8, "inf"]}, "grid.n: per_m=0.5 at m=inf"),
        ("risk", {"sigma": {"per_d": 2}}, "sigma: per_d is for sizes"),
        ("risk", {"seeds": {"per_d": 2}}, "seeds: per_d is for sizes"),
        ("risk", {"target": {"per_d": 2}}, "target: per_d=2 at d=2"),
        ("gram", {"epsilon": {"per_d": 2}}, "epsilon: per_d is for sizes"),
        ("greedy", {"terms": 2}, "grid.n: per_m needs the axis m"),
    ],
)
def test_a_bad_relative_axis_is_refused_by_name(kind, keys, message):
    with pytest.raises(mdlsweep.SweepError, match=message):
        parse_config({"grid": GRID, "studies": {kind: keys}})


def test_a_resolved_config_keeps_ratios_and_infinity_in_strict_json():
    studies = {
        "risk": {},
        "gram": {"m": [float("inf"), "inf", 1e3]},
        "spectrum": {"m": {"per_d": [2, "inf"]}},
    }
    config = parse_config({"grid": GRID, "studies": studies})
    resolved = json.loads(json.dumps(config.resolved(), allow_nan=False))
    assert resolved["studies"]["gram"]["m"] == [1000, "inf"]
    assert parse_config(resolved).resolved() == config.resolved()
    widths = config.studies[2].values["m"]
    assert widths == (4, 6, float("inf")) and isinstance(widths[0], int)
