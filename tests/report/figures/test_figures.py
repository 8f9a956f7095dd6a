import re

import numpy as np
import pytest
import xarray as xr
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import stats

from mdlsweep import plots
from mdlsweep.errors import SweepError
from mdlsweep.report.figures.drawing import add_axes, band, finish, legend_below
from mdlsweep.report.judging.results import check_claims
from mdlsweep.report.kinds import report_of
from mdlsweep.report.slices import NothingToShow, take
from mdlsweep.report.wording import describe

pytestmark = pytest.mark.filterwarnings("error")


def drawn(plot, cube, **selectors):
    """A figure's lines by the first words of their labels."""
    ax = plot(cube, Figure().add_subplot(), **selectors)
    return {re.split(r":| \(not", line.get_label())[0]: line for line in ax.lines}


@pytest.fixture
def cube(small_tree):
    return small_tree["risk"].to_dataset().copy(deep=True)


POINT = {"d": 5, "alpha": 2, "sigma": 1, "target": "principal", "estimator": "mdl_exact"}


def test_the_chain_shows_the_means_and_intervals_of_its_slice(cube):
    lines = drawn(plots.risk_chain, cube, m=200, estimator="mdl_exact")
    part = cube.sel(POINT).sel(m=200).mean("replicate")
    labels = {"risk": "risk", "redundancy": "redundancy", "resolvability": "resolvability"}
    labels |= {
        "bound": "the paper's bound",
        "bound_sharp": "sharp bound",
        "null_risk": "risk of predicting 0",
        "worst_null_risk": "worst risk of predicting 0",
    }
    for name, label in labels.items():
        np.testing.assert_allclose(lines[label].get_ydata(), part[name].mean("seed"))
    ax = lines["risk"].axes
    bars = ax.collections[[line.get_label() for line in ax.lines].index(lines["risk"].get_label())]
    expected = stats.ttest_1samp(part.risk.sel(n=300), 0).confidence_interval()
    np.testing.assert_allclose(bars.get_segments()[0][:, 1], expected)
    assert ax.texts[0].get_text().replace("\n", " ") == (
        "d = 5, m = 200, α = 2, σ = 1, target = principal, estimator = mdl_exact; 8 seeds × 2 replicates"
    )
    assert "n from 300 to 3,000" in lines["risk"].get_label()


def test_the_terms_add_up_to_the_bound(cube):
    lines = drawn(plots.bound_terms, cube, target="misspecified")
    total = sum(lines[f"{term} term"].get_ydata() for term in ("code", "tail", "misspecification"))
    np.testing.assert_allclose(total, lines["the paper's bound"].get_ydata())


def test_the_naive_cost_is_alpha_m_log_n_over_2n(cube):
    line = drawn(plots.risk_against_m, cube, alpha=4, n=300)["coding every weight"]
    np.testing.assert_allclose(line.get_ydata(), np.array([8, 200, 400]) * 4 * np.log(300) / 600)


def test_alpha_is_compared_by_kl(cube):
    line = drawn(plots.kl_against_alpha, cube, estimator="mdl_exact")["n = 300"]
    kl = cube.kl.sel({**POINT, "alpha": [2, 4], "m": 400, "n": 300})
    np.testing.assert_allclose(line.get_ydata(), kl.mean(["seed", "replicate"]))


def test_unproved_cells_and_changes_of_parity_are_marked(cube):
    cube["even_axes"][:] = 0
    assert not {"search not proved optimal", "grid changes parity"} & drawn(plots.risk_chain, cube).keys()
    cube.optimality_gap.loc[{"n": 3000, "seed": 1}] = 0.1
    cube.even_axes.loc[{"n": 300}] = 5
    lines = drawn(plots.risk_chain, cube)
    assert list(lines["search not proved optimal"].get_xdata()) == [3000]
    assert lines["grid changes parity"].get_xdata() == pytest.approx([np.sqrt(300 * 3000)])


def test_a_bound_that_some_seeds_lack_is_not_averaged_and_the_legend_says_so(cube):
    cube.bound.loc[{"seed": 1, "m": 200}] = np.nan
    line = drawn(plots.risk_against_m, cube, estimator="mdl_exact")["the paper's bound"]
    assert np.isnan(line.get_ydata()).tolist() == [True, True, False]
    assert "some seeds lack it" in line.get_label()


def test_the_bounds_on_probability_pass_through_the_cubes(small_tree):
    gram = small_tree["gram"].to_dataset()
    lines = drawn(plots.probability_against_m, gram, delta=0.9, epsilon=0.9)
    part = gram.sel(d=5, delta=0.9, epsilon=0.9)
    np.testing.assert_array_equal(lines["Lemma 2"].get_ydata(), part.lemma2_probability)
    curve = np.interp(8000, *lines["its sharp bound"].get_data())
    assert curve == pytest.approx(float(part.assumption1_bound_sharp[-1]), abs=0.002)


def test_the_spectrum_is_drawn_beside_its_levels(small_tree):
    lines = drawn(plots.spectrum_by_rank, small_tree["spectrum"], d=3)
    expected = [7 / 4 / np.pi] + [1 / 4] * 3 + [1 / 10 / np.pi] * 5
    np.testing.assert_allclose(lines["the paper's μ̃"].get_ydata(), expected)
    errors = drawn(plots.eigenvalue_error_against_m, small_tree["spectrum"])["second group"].get_ydata()
    values = small_tree["spectrum"]["eigenvalue"].sel(d=5, m=400).values[:, 1:6]
    assert errors[-1] == pytest.approx(np.abs(4 * values - 1).mean())


def spoilt(cube):
    return cube.assign({name: v * np.nan for name, v in cube.data_vars.items() if v.dtype.kind == "f"})


GRIDS = {
    "one cell": lambda cube: cube.isel({dim: [-1] for dim in cube.dims}),
    "below D": lambda cube: cube.isel(m=[0]),
    "a seed is missing": lambda cube: xr.concat(
        [cube.isel(seed=[0]), spoilt(cube.isel(seed=[1]))], "seed", "minimal", "minimal", "override"
    ),
    "nothing": spoilt,
}


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("study", ["gram", "spectrum", "risk"])
def test_figures_findings_and_claims_adapt_to_any_grid(small_tree, study, grid):
    cube = GRIDS[grid](small_tree[study].to_dataset())
    kind, shown = report_of(cube), 0
    for plot in kind.figures:
        try:
            ax = plot(cube, Figure().add_subplot())
        except NothingToShow:
            continue
        shown += 1
        assert ax.get_title("left").endswith("?") and ax.get_xlabel() and ax.get_ylabel()
        assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()
    assert (shown == 0) == (grid == "nothing" or (grid == "below D" and study != "gram"))
    assert not re.search(r"\b(nan|inf)\b", " ".join(kind.findings(cube)))
    assert check_claims(cube).violated.sum() == 0


def test_the_default_slice_has_data(cube):
    cube.risk.loc[{"m": 400}] = np.nan
    cube.risk.loc[{"estimator": "mdl"}] = np.nan
    assert describe(take(cube, "risk", ["n"], {}).risk).startswith(
        "d = 5, m = 200, α = 2, σ = 1, target = principal, estimator = mdl_exact"
    )


@pytest.mark.parametrize(
    ("selectors", "message"),
    [
        ({"m": 7}, "m = 7 is not in the cube, which has 8; 200; 400"),
        ({"w": 1}, "no axis 'w'"),
        ({"m": 8}, "no values"),
    ],
)
def test_a_bad_slice_is_named_and_leaves_no_figure_open(cube, selectors, message):
    before = pyplot.get_fignums()
    with pytest.raises(SweepError, match=message):
        plots.risk_chain(cube, **selectors)
    assert pyplot.get_fignums() == before


def test_a_whole_tree_is_refused_with_the_remedy(small_tree):
    with pytest.raises(SweepError, match=r"choose one, such as tree\['gram'\]"):
        plots.risk_chain(small_tree)


def test_dollars_stay_text():
    ax, text = add_axes(Figure()), r"$\nonsense$"  # as mathtext, it could not be drawn
    band(ax, [1, 2], [1, 2], label=text)
    finish(ax, text, xr.DataArray(0, {"target": text}), text, text)
    legend_below(ax).figure.draw_without_rendering()
    assert "nonsense" in ax.get_legend().get_texts()[0].get_text()


def test_a_bare_plot_keeps_the_curves_and_drops_the_words(small_tree):
    full, bare = (plots.risk_chain(small_tree["risk"], Figure().subplots(), bare=b) for b in (False, True))
    assert full.get_title("left") and full.texts and full.get_legend()
    assert not (bare.get_title("left") or bare.texts or bare.get_legend())
    assert len(bare.lines) == len(full.lines) and "risk" in bare.get_legend_handles_labels()[1]


def test_panels_that_share_an_axis_keep_all_their_data_in_view(small_tree):
    cube = small_tree["risk"].to_dataset()
    left, right = Figure().subplots(1, 2, sharey=True)
    plots.risk_chain(cube.assign(risk=cube.risk / 1000), left)
    plots.risk_chain(cube, right)
    assert left.get_ylim()[0] < left.dataLim.minposy < right.dataLim.minposy / 100


def test_a_title_above_a_long_slice_stays_on_its_sheet():
    ax = add_axes(sheet := Figure())
    finish(ax, "A question?", ", ".join(f"parameter_{i} = 1,000" for i in range(30)), "x", "y", "")
    assert ax.get_tightbbox().y1 < sheet.bbox.y1
