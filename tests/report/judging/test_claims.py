import numpy as np
import pytest
import xarray as xr

from mdlsweep.errors import SweepError
from mdlsweep.report.judging.claims import judged
from mdlsweep.report.judging.results import check_claims
from mdlsweep.report.judging.verdicts import Verdict
from mdlsweep.report.kinds import regression, risk, spectrum
from tests.support import sweep

pytestmark = pytest.mark.filterwarnings("error")


def violated(cube):
    table = check_claims(cube)
    return set(table.claim[table.violated > 0])


def pooled(cube, claim):
    table = check_claims(cube)
    return table[(table.claim == claim) & (table.basis != "each network")].squeeze()


def test_every_claim_is_checked_and_none_is_violated(small_tree):
    table = check_claims(small_tree)
    assert set(table.claim[table.checked > 0]) >= {
        *("Lemma 1", "Lemma 2", "Lemma 3", "Assumption 1", "Eigenvalue groups", "97.7% share"),
        *("Theorem 1", "Theorem 2", "Theorem 4", "Theorem 5", "Corollary 1", "Sharp bound"),
        *("Resolvability", "Confidence bound", "Independence of m (risk)", "Independence of m (bound)"),
    }
    assert table.violated.sum() == 0
    assert (table.held + table.vacuous + table.undecided == table.checked).all()


def only(cube, estimator, target):
    return (cube.estimator == estimator) & (cube.target == target)


WRONG = [
    ("gram", "lemma1_bound", lambda c: c.lemma1_bound * 0 + 0.9, {"Lemma 1"}),
    ("gram", "lemma2_bound", lambda c: c.lemma2_bound * 0 + 0.9, {"Lemma 2"}),
    ("gram", "lemma3_bound", lambda c: c.lemma3_bound * 0 + 0.9, {"Lemma 3"}),
    ("gram", "assumption1_bound_sharp", lambda c: c.assumption1_bound_sharp * 0 + 0.9, {"Assumption 1"}),
    ("spectrum", "approx_eigenvalue", lambda c: c.approx_eigenvalue * 2, {"Eigenvalue groups"}),
    ("spectrum", "approx_eigenvalue", lambda c: c.approx_eigenvalue / 2, {"Eigenvalue groups"}),
    ("spectrum", "leading_share", lambda c: c.leading_share - 0.02, {"97.7% share"}),
    ("risk", "redundancy", lambda c: c.redundancy / 1e3, {"Theorem 1"}),
    ("risk", "resolvability", lambda c: c.resolvability / 2, {"Resolvability"}),
    ("risk", "bound_sharp", lambda c: c.bound_sharp / 2, {"Sharp bound"}),
    ("risk", "discrepancy", lambda c: -c.discrepancy, {"Confidence bound"}),
    ("risk", "bound", lambda c: c.bound.where(~only(c, "mdl", "principal"), 1e-5), {"Theorem 4"}),
    ("risk", "bound", lambda c: c.bound.where(~only(c, "mdl", "misspecified"), 1e-5), {"Theorem 5"}),
    (
        "risk",
        "bound",
        lambda c: c.bound.where(~only(c, "mdl_exact", "principal"), 1e-5),
        {"Theorem 2", "Corollary 1"},
    ),
    ("risk", "bound", lambda c: c.bound * c.m, {"Independence of m (bound)"}),
    ("risk", "risk", lambda c: c.risk * (c.m / 400) ** 2, {"Independence of m (risk)"}),
]


@pytest.mark.parametrize(("study", "name", "wrong", "claims"), WRONG, ids=[min(row[3]) for row in WRONG])
def test_a_wrong_number_violates_its_own_claim_and_no_other(small_tree, study, name, wrong, claims):
    cube = small_tree[study].to_dataset()
    assert violated(cube.assign({name: wrong(cube)})) == claims


def test_a_violation_is_located(small_tree):
    cube = small_tree["spectrum"].to_dataset().copy(deep=True)
    cube.leading_share.loc[{"d": 5, "m": 200, "seed": 3}] = 0.977
    row = pooled(cube, "97.7% share")
    assert (row.verdict, row.violated, row.violated_at) == ("violated", 1, "d = 5, m = 200, seed = 3")


def test_counts_and_slack_match_a_direct_computation(small_tree):
    cube = small_tree["risk"].to_dataset()
    part = cube.sel(m=[200, 400], estimator="mdl_exact", target="principal")
    assert (part.optimality_gap == 0).all()
    bound = part.bound.mean("seed")
    slack = bound / part.risk.mean(["seed", "replicate"])
    row = pooled(cube, "Corollary 1")
    assert (row.checked, row.vacuous) == (16, (bound > part.worst_null_risk.mean("seed")).sum())
    assert 0 < row.vacuous < 16
    assert [row.slack_min, row.slack_median, row.slack_max] == pytest.approx(np.quantile(slack, [0, 0.5, 1]))


def test_an_unproved_search_excuses_exactly_its_gap(small_tree):
    cube = small_tree["risk"].to_dataset()
    worse = cube.assign(redundancy=cube.redundancy + 1000 / cube.n)
    assert "Resolvability" in violated(worse.assign(optimality_gap=cube.optimality_gap + 500))
    assert not violated(worse.assign(optimality_gap=cube.optimality_gap + 1000))


def test_the_confidence_claim_counts_the_cubes_coverage():
    grid = {"d": 2, "m": 20, "n": 1, "alpha": 8, "sigma": 0.5, "delta": 0.99, "seeds": 4, "replicates": 10}
    cube = sweep({"risk": grid})["risk"].to_dataset()
    assert 0 < cube.coverage.item() < 1
    assert pooled(cube, "Confidence bound").slack_median == pytest.approx(cube.coverage.item() - 0.01)


def test_the_confidence_bound_allows_alpha_log_1_over_delta(small_tree):
    cube = small_tree["risk"].to_dataset().sel(m=[400])
    cube["discrepancy"] = (
        xr.zeros_like(cube.discrepancy) - cube.alpha * np.log(20) * (1 + (cube.seed < 2)) * 0.9
    )
    judgement = regression.confidence_bound.judge(cube)[-1]
    np.testing.assert_allclose(judgement.slack.sel(delta=0.05), 0.75 - 0.95)
    np.testing.assert_allclose(judgement.slack.sel(delta=0.2), 0 - 0.8)


def test_a_change_of_parity_is_a_finding_and_no_violation(small_tree):
    cube = small_tree["risk"].to_dataset().sel(m=[200, 400], d=[5])
    widest = cube.risk.sel(m=400, drop=True)
    cube["risk"] = widest / xr.where(cube.m == 200, 3, 1)
    same, flipped = (cube.assign(even_axes=cube.even_axes * 0 + axes * (cube.m == 200)) for axes in (10, 11))
    assert (violated(same), violated(flipped)) == ({"Independence of m (risk)"}, set())
    for part in (same, flipped):  # the finding leaves no case out
        assert "by up to 3×" in " ".join(risk.findings(part))
    assert "by up to" not in " ".join(risk.findings(flipped.isel(seed=[0])))
    assert "by up to" not in " ".join(risk.findings(cube.assign(risk=widest + 0 * cube.m)))


def test_the_groups_are_ranks_1_then_d_then_the_rest_up_to_D(small_tree):
    cube = small_tree["spectrum"].to_dataset()
    judgement, point = spectrum.groups.judge(cube)[0], {"d": 5, "m": 400}
    values = cube.eigenvalue.sel(point).mean("seed").values
    expected = [values[0] / (11 / 4 / np.pi), values[1:6].mean() * 4, values[6:20].mean() * 14 * np.pi]
    np.testing.assert_allclose(judgement.slack.sel(point), expected)
    assert (judgement.verdict.sel(d=3) == Verdict.UNCHECKED).all()


def test_a_tight_inequality_raises_no_false_alarm():
    # Each axis has the single point 0, so the mean redundancy equals the resolvability.
    grid = {
        "d": 2,
        "m": 20,
        "n": [1, 2, 4, 8],
        "alpha": [8, 16],
        "sigma": [1, 3],
        "seeds": 6,
        "replicates": 4,
    }
    cube = sweep({"risk": grid})["risk"]
    assert (cube["code_length"].fillna(0) == 0).all()
    assert not violated(cube)


def test_slices_and_lazy_cubes_are_judged_like_any_cube(small_tree):
    cube = small_tree["risk"].to_dataset()
    expected = check_claims(cube.sel(d=[5], estimator=["mdl"]))
    assert check_claims(cube.sel(d=5, estimator="mdl").chunk()).equals(expected)


def test_one_seed_decides_no_mean(small_tree):
    table = check_claims(small_tree["risk"].to_dataset().isel(seed=[0], replicate=[0]))
    assert table[table.basis != "each cell"].held.sum() == 0


def test_what_is_no_cube_is_refused(small_tree):
    with pytest.raises(SweepError, match="no attribute `kind`"):
        check_claims(xr.Dataset({"risk": 1.0}))
    with pytest.raises(SweepError, match="not a DataArray"):
        check_claims(small_tree["risk"]["risk"])


def test_some_of_a_cubes_variables_judge_the_claims_that_they_can(small_tree):
    cube = small_tree["gram"].to_dataset()
    table = check_claims(cube[["lemma2_probability", "lemma2_bound", "seeds_used"]]).set_index("claim")
    whole = check_claims(cube).set_index("claim")
    assert table.loc["Lemma 2"].equals(whole.loc["Lemma 2"]) and table.checked["Lemma 2"] > 0
    assert table.untested["Lemma 1"] == "the cube has no variable lemma1_probability"
    for study, names in [("risk", ["risk", "bound"]), ("spectrum", ["eigenvalue"]), ("gram", ["trace"])]:
        with pytest.raises(
            SweepError, match=r"^no claim can be judged: the cube has no variable \w+\. Select"
        ):
            check_claims(small_tree[study].to_dataset()[names])
    with pytest.raises(SweepError, match="the cube has no variable estimator"):
        check_claims(small_tree["risk"].to_dataset().isel(estimator=0, drop=True))


def test_every_point_is_tested_or_has_its_reason(small_tree):
    cube = small_tree["risk"].to_dataset().sel(d=[5], estimator=["mdl"], target=["principal"]).copy(deep=True)
    assert (cube.epsilon1.sel(m=400) < 1).all()
    cube.epsilon1.loc[{"m": 200}], cube.epsilon1.loc[{"m": 400, "seed": 0}] = 1.5, 1.5
    cube["bound"] = cube.bound.where(cube.epsilon1 < 1)
    *_, result = judged("risk", cube, regression.theorem_4)
    assert (result.checked, result.untested) == (4, {"the cells are undefined": 4, "ε₁ ≥ 1": 4})
    assert result.remarks["the seeds are left out in which ε₁ ≥ 1"] == 4
    assert (
        pooled(cube, "Theorem 4").untested == "4 points where the cells are undefined; 4 points where ε₁ ≥ 1"
    )


def test_the_evidence_is_the_line_through_the_closest_point(small_tree):
    cube = small_tree["risk"].to_dataset().sel(m=[200, 400], estimator=["mdl_exact"], target=["principal"])
    cube = cube.assign(bound=cube.bound.where((cube.m != 200) | (cube.d != 3) | (cube.alpha != 4), -1))
    *_, result = judged("risk", cube, regression.corollary_1)
    line = cube.sel(m=200, d=3, alpha=4).squeeze().mean(["seed", "replicate"])
    assert (result.evidence.axis, result.evidence.labels) == ("n", [300, 3000])
    assert result.evidence.at.startswith("d = 3, m = 200, α = 4") and set(result.evidence.verdicts) == {
        Verdict.VIOLATED
    }
    np.testing.assert_allclose(result.evidence.compared["left"], line.risk)
    np.testing.assert_allclose(result.evidence.compared["trivial"], line.worst_null_risk)
