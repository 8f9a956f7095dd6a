"""The report on the four studies of Barron's talk: a false value must turn each verdict."""

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

from mdlsweep.analysis.summary import estimate
from mdlsweep.report.figures.drawing import add_axes
from mdlsweep.report.judging.results import check_claims
from mdlsweep.report.kinds import bayes, report_of
from mdlsweep.report.slices import NothingToShow
from tests.support import sweep

KINDS = ["penalty", "bayes", "greedy", "deep"]


@pytest.fixture(scope="module")
def cubes():
    studies = {
        "penalty": {"penalty": ["ridge", "fisher"], "delta": 0.2, "seeds": 24},
        "bayes": {"test_points": 32, "seeds": 8},
        "risk": {"alpha": [1.5, 8], "n": [400, 500], "estimator": ["mdl", "least_squares"], "seeds": 4},
        "greedy": {"method": ["omp", "relaxed"], "terms": [1, 4, 32], "atoms": 256, "test_points": 50},
        "deep": {"width": 8, "epochs": 20, "test_points": 50, "sigma": 1, "delta": 0.2},
    }
    tree = sweep(studies, {"d": 2, "m": 12, "n": [3, 400], "sigma": 0.3, "seeds": 4})
    return {name: node.to_dataset() for name, node in tree.children.items()}


def verdicts(cube):
    return check_claims(cube).set_index("claim")


def drawn(plot, cube, **selectors):
    ax = plot(cube, add_axes(Figure()), **selectors)
    return {line.get_label(): line.get_ydata() for line in ax.lines}


@pytest.mark.parametrize("kind", KINDS)
def test_real_cubes_violate_nothing_and_can_be_shown(cubes, kind):
    cube, table = (
        bayes.beside(cubes[kind], cubes.values()) if kind == "bayes" else cubes[kind],
        verdicts(cubes[kind]),
    )
    assert table.checked.min() > 0
    assert table.violated.sum() == 0
    found = report_of(cube).findings(cube)
    assert len(found) >= 2
    assert "nan" not in " ".join(found).replace("unnamed", "")
    for plot in report_of(cube).figures:
        assert len(drawn(plot, cube)) >= 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_cube_without_values_has_nothing_to_say(cubes, kind):
    empty = (cubes[kind] * np.nan).assign_attrs(cubes[kind].attrs)
    if "seeds_used" in empty:
        empty["seeds_used"] = empty.seeds_used.fillna(0)
    assert verdicts(empty).checked.sum() == 0
    assert report_of(empty).findings(empty) == []
    for plot in report_of(empty).figures:
        with pytest.raises(NothingToShow):
            drawn(plot, empty)


@pytest.mark.parametrize(
    ("kind", "variable", "factor", "claims"),
    [
        ("penalty", "least_discrepancy", -1, ["Risk validity"]),
        ("penalty", "resolvability", 0.01, ["Risk by resolvability"]),
        ("penalty", "coverage", 0.2, ["Confidence, minimiser"]),
        ("penalty", "coverage_overfit", 0.2, ["Confidence, over-fit"]),
        ("penalty", "coverage_observable", 0.2, ["Confidence, observable"]),
        ("penalty", "coverage_uniform", 0.2, ["Confidence, every estimate"]),
        ("bayes", "averaged_kl", 2, ["Time-averaged estimator"]),
        ("bayes", "bound_gaussian", 0.2, ["Bayes resolvability"]),
        ("bayes", "bound_box", 0.1, ["Bayes resolvability, by a box", "Order of the Bayes bounds"]),
        ("greedy", "bound_variation", 1e-4, ["Greedy, by variation"]),
        ("greedy", "bound_comparison", 1e-4, ["Greedy, by comparison"]),
    ],
)
def test_a_false_value_violates_its_claim_alone(cubes, kind, variable, factor, claims):
    table = verdicts(cubes[kind].assign({variable: factor * cubes[kind][variable]}))
    assert table.index[table.violated > 0].tolist() == claims


def test_an_asymptotic_penalty_gets_no_verdict(cubes):
    assert verdicts(cubes["penalty"].sel(penalty=["fisher"])).checked.sum() == 0


def test_a_bound_that_holds_but_says_nothing_is_vacuous(cubes):
    assert set(verdicts(cubes["deep"]).verdict) == {"vacuous"}
    assert "for 8 of 8 networks" in report_of(cubes["deep"]).findings(cubes["deep"])[0]
    assert verdicts(cubes["penalty"]).verdict["Confidence, minimiser"] == "held"


def test_mdl_is_set_beside_bayes_on_the_cells_that_they_share(cubes):
    shared = {"n": 400, "seed": range(4)}
    mdl = cubes["risk"].kl.sel(estimator="mdl", alpha=1.5, **shared).mean().item()
    lines = drawn(bayes.bayes_beside_mdl, cubes["bayes"], risk=cubes["risk"])
    assert lines["MDL, α = 1.5"] == pytest.approx([mdl])
    assert lines["Bayes predictive"] == pytest.approx([cubes["bayes"].kl.sel(shared).mean().item()])
    assert drawn(bayes.bayes_beside_mdl, cubes["bayes"].sel(d=2), risk=cubes["risk"].sel(alpha=8))[
        "MDL, α = 8"
    ]
    xr.testing.assert_identical(bayes.beside(cubes["bayes"], [cubes["deep"]]), cubes["bayes"])


def test_an_interval_that_misses_the_rare_seeds_is_marked():
    study = {"d": 2, "m": 12, "n": 30, "sigma": 100, "penalty": ["l1", "ridge"], "seeds": 200}
    cube = sweep({"penalty": study})["penalty"].to_dataset()
    report, truth = report_of(cube), cube.loss.mean("seed").squeeze()
    missed = 0
    for start in range(0, 200, 10):
        sample = cube.isel(seed=slice(start, start + 10))
        found = estimate(sample.loss).doubting(report.rare(sample)["loss"])
        missed += not found.low.squeeze()[0] <= truth[0].item() <= found.high.squeeze()[0]
        assert found.doubtful.squeeze()[0] and not report.rare(sample)["loss"].sel(penalty="ridge").any()
    assert missed > 10
    assert "At 1 of 2 grid points nearly every seed's estimate is 0" in report.findings(sample)[1]
