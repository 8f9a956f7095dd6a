"""Relative axes, infinite width and seeds to a precision, on cubes that real sweeps made."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure
from scipy import stats

from mdlsweep import check_claims, paired_difference, plots, summarise, table
from mdlsweep.analysis.export import export
from mdlsweep.report.figures.general import general_figures
from mdlsweep.report.judging.claims import judged
from mdlsweep.report.kinds import regression, report_of, spectrum
from mdlsweep.report.kinds.risk import scaling
from mdlsweep.report.troubles import short_of_precision
from tests.support import sweep

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def cubes():
    until = {"until": {"risk": 0.4}, "min": 4, "max": 12}
    studies = {
        "ratio": {"kind": "risk", "d": [2, 3], "m": {"per_D": [10, 40]}, "n": [50, 500], "seeds": until},
        "limit": {
            "kind": "risk",
            "d": 2,
            "m": [100, 400, "inf"],
            "n": 300,
            "estimator": ["mdl", "mdl_exact", "mdl_gaussian"],
        },
        "features": {"d": 2, "m": {"per_D": [10, 40]}, "n": 50, "directions": 3, "population": 128}
        | {"activation": ["relu", "tanh"], "bias": [0, 1], "seeds": until},
        "spectrum": {"d": 5, "m": [200, 400, "inf"], "exact_width": 300},
    }
    tree = sweep(studies, {"alpha": 2, "seeds": 4})
    return {name: node.to_dataset() for name, node in tree.children.items()}


def test_each_point_is_summarised_over_its_own_seeds(cubes):
    cube = cubes["ratio"]
    counts = (cube.status == 1).sum("seed").squeeze()
    assert counts.min() < counts.max()
    for name in ("risk", "resolvability", "null_risk"):
        mean = summarise(cube[name]).sel(statistic="mean", drop=True)
        np.testing.assert_allclose(
            mean,
            cube[name].mean("seed").squeeze("replicate")
            if "replicate" in cube[name].dims
            else cube[name].mean("seed"),
        )
    both = paired_difference(cube.kl, 40, 10, dim="m_per_D").sel(statistic="count").squeeze()
    np.testing.assert_array_equal(both, counts.min("m_per_D"))
    row = check_claims(cube).set_index("claim").loc["Sharp bound"]
    assert (row.checked, row.untested) == (counts.sum(), "")
    assert len(short_of_precision(cube)) == len(json.loads(cube.attrs["at_max"])) > 0


def test_the_figure_against_the_ratio_has_a_line_for_each_d(cubes):
    cube = cubes["ratio"]
    (arguments,) = general_figures(cube, ["risk"], each=False).values()
    ax = plots.curves(cube, Figure().subplots(), **arguments)
    lines = {line.get_label(): line.get_xydata() for line in ax.lines}
    for d in (2, 3):
        means = cube.risk.sel(d=d, n=500).mean("seed").squeeze()
        np.testing.assert_allclose(lines[f"d = {d}"], np.transpose([[10, 40], means]))
    (line,) = (
        each
        for each in plots.risk_against_m(cube, Figure().subplots(), d=3).lines
        if each.get_label().startswith("risk:")
    )
    assert line.get_xdata().tolist() == [90, 360]
    assert table(cube, "risk", rows="m", d=3, n=50).index.tolist() == [(10, 90), (40, 360)]


@pytest.mark.parametrize("study", ["ratio", "limit", "spectrum", "features"])
def test_every_figure_and_finding_works(cubes, study):
    report = report_of(cube := cubes[study])
    for plot in report.figures:
        if plot.has_a_curve(cube) and plot.name != "degree4_gain":
            ax = plot(cube, Figure().subplots())
            assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()
    assert len(found := report.findings(cube)) >= (2 if study == "spectrum" else 4) and "nan" not in " ".join(
        found
    )
    assert check_claims(cube).violated.sum() == 0


def test_export_has_the_widths_and_each_points_own_seeds(cubes, tmp_path):
    tree = xr.DataTree.from_dict({"ratio": cubes["ratio"]})
    cells, summary = (pd.read_csv(export(tree, tmp_path, "csv", summary)[0]) for summary in (False, True))
    assert (cells.m == cells.m_per_D * cells.d * (cells.d + 3) / 2).all() and "skipped" not in cells
    expected = cells[cells.status == "ok"].groupby(["d", "m", "n"]).risk.agg(["mean", "sem", "count"])
    np.testing.assert_allclose(
        summary.set_index(["d", "m", "n"])[["risk_mean", "risk_se", "risk_count"]], expected
    )
    back = xr.load_dataset(export(tree, tmp_path, "netcdf")[0])
    np.testing.assert_allclose(summarise(back.risk), summarise(cubes["ratio"].risk))


def test_infinite_width_is_the_asymptote_and_the_reference(cubes):
    cube = cubes["limit"]
    means = cube.risk.mean("seed").squeeze()
    ax = plots.risk_against_m(cube, Figure().subplots())
    levels = [line.get_ydata()[0] for line in ax.lines if line.get_gid() == "asymptote"]
    assert means.sel(m=np.inf, estimator="mdl").item() in [pytest.approx(level) for level in levels]
    (judgement,) = scaling.risk_stays.judge(cube.assign(even_axes=0 * cube.even_axes))
    slack = judgement.slack.squeeze()
    np.testing.assert_allclose(
        slack.sel(estimator="mdl"), (means / means.sel(m=np.inf)).sel(estimator="mdl")[:2]
    )
    widest = np.inf if means.sel(m=np.inf, estimator="mdl_exact").notnull() else 400
    assert slack.sel(estimator="mdl_exact", m=100) == pytest.approx(
        (means.sel(m=100) / means.sel(m=widest)).sel(estimator="mdl_exact")
    )


def test_a_statistical_error_is_not_passed_off_as_proved(cubes):
    (result,) = judged("spectrum", cubes["spectrum"], spectrum.share)
    assert list(result.remarks.values()) == [4] and "not proved" in next(iter(result.remarks))


def test_the_findings_compare_each_code_with_predicting_zero_and_with_the_papers(cubes):
    cube = cubes["limit"].sel(m=[100, 400], estimator=["mdl", "mdl_gaussian"])
    wobble = 1 + 0.01 * cube.seed
    risk = (
        cube.null_risk
        + xr.DataArray([[1, -1], [0.001, -1]], [cube.m, cube.estimator])
        + xr.where(cube.m == 400, wobble - 1.015, 0)
    )
    assert stats.ttest_1samp((risk - cube.null_risk).sel(m=400, estimator="mdl").squeeze(), 0).pvalue > 0.05
    assert regression.against_zero(cube.assign(risk=risk)) == (
        "mdl does worse than predicting 0 at 2 of 2 grid points (1 beyond the 95% interval); "
        "mdl_gaussian at 0 of 2."
    )
    kl = cube.kl.sel(estimator="mdl", drop=True) * xr.DataArray(
        [[1, 0.5], [1, 1.004]], [cube.m, cube.estimator]
    )
    assert "KL is 0.5 to 1.004 times mdl's, and lower at 1 of 2 grid points" in regression.gaussian_gain(
        cube.assign(kl=kl)
    )
