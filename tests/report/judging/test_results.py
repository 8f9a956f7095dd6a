import numpy as np
import pytest
import xarray as xr
from scipy import stats

from mdlsweep import check, check_claims
from mdlsweep.errors import SweepError
from mdlsweep.plugins import find
from mdlsweep.report.judging.claims import Claim, Result, Source, judged, users_check
from mdlsweep.report.judging.results import answer, entries

pytestmark = pytest.mark.filterwarnings("error")


def test_a_users_inequality_gets_the_verdicts_of_the_built_in_one(small_tree):
    cube = small_tree["risk"].to_dataset()
    assert (cube.optimality_gap.fillna(0) == 0).all()
    cube = cube.assign(kl_mc_error=0 * cube.kl_mc_error)
    built_in = check_claims(cube).query("claim == 'Resolvability'").reset_index(drop=True)
    own = check(cube.redundancy, cube.resolvability, name="mine")
    assert list(own.columns) == list(built_in.columns) and set(own.claim + own.source) == {"mineuser"}
    same = ["basis", "verdict", "checked", "held", "violated", "undecided"]
    assert own[same].equals(built_in[same]) and own.held.min() > 0


def test_a_check_is_students_test_on_the_seeds_that_both_sides_have():
    values = xr.DataArray(np.random.default_rng(0).normal(size=(200, 9)), {"x": range(200), "seed": range(9)})
    values = values + xr.DataArray(np.linspace(-4, 9, 200), dims="x")
    left = values.assign_coords(skipped=values.seed >= 6).fillna(0)
    above, below = (
        stats.ttest_1samp(values[:, :6], 0, axis=1, alternative=side).pvalue for side in ("greater", "less")
    )
    row = check(left, 0).squeeze()
    assert (row.held, row.violated) == ((below <= 0.025).sum(), (above < 0.001 / 200).sum())
    assert min(row.held, row.violated, row.undecided) > 0 and row.slack_is == "upper side − lower"


def test_sides_without_seeds_are_compared_as_they_are_and_one_seed_decides_nothing():
    x = xr.DataArray([1, 2, 3], {"x": [1, 2, 3]})
    row = check(x, 2).squeeze()
    assert (row.basis, row.held, row.violated_at) == ("each cell", 2, "x = 3")
    assert check(x.assign_coords(seed=0), 2).verdict.tolist() == ["undecided"]
    assert check(1, 2).verdict.tolist() == ["held"]


@pytest.mark.parametrize(
    ("right", "message"),
    [
        (np.ones(3), "a DataArray or a number, not a ndarray"),
        (xr.DataArray(["a"]), "real numbers"),
        (xr.DataArray([1, 2], dims="x"), "do not line up"),
    ],
)
def test_a_bad_side_is_named(right, message):
    with pytest.raises(SweepError, match=message):
        check(xr.DataArray([1, 2, 3], dims="x"), right)


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("return cube.y, 2 * cube.x", ""),
        ("cube.y[:] = 9; return 0, 1", ""),
        ("return cube.y <= 2", "claim_mine: it must return the two sides, as in `return left, right`"),
        ("return cube.risk, 1", "claim_mine: the cube has no variable risk"),
        ("return 1 / 0", "claim_mine: ZeroDivisionError('division by zero')"),
    ],
)
def test_a_plugins_claim_is_judged_or_its_mistake_is_named(tmp_path, body, error):
    (tmp_path / "mine.py").write_text(f'def claim_mine(cube):\n    """In words."""\n    {body}\n')
    cube = xr.Dataset({"y": ("x", [1.0, 3.0])}, {"x": [1, 2]})
    (result,) = judged("study", cube, users_check(find([tmp_path / "mine.py"])["claim_mine"]))
    assert (result.error, result.verdict) == (error, "not checked" if error else "held")
    assert cube.y.values.tolist() == [1, 3] and result.claim.terms == "In words."
    assert (result.claim.statement == "E[y] ≤ E[2 * x]") == ("2 * cube.x" in body)


def test_an_entry_gives_every_count_and_a_violation_on_any_basis_leads():
    lemma, theorem, own = (
        Claim(name, "", Source.PROJECT if name == "own" else Source.PAPER)
        for name in ("lemma", "theorem", "own")
    )
    results = [
        Result("a", lemma, held=1, vacuous=7, untested={"d ≤ 4": 3}),
        Result("b", lemma, vacuous=4),
        Result("a", theorem, "each network", undecided=80),
        Result("a", theorem, "pooled over seeds", held=10),
        Result("a", own, "each network", violated=1, held=79),
        Result("a", own, "pooled over seeds", held=10),
    ]
    groups = entries(results)
    assert [(entry.verdict, entry.tally) for group in groups.values() for entry in group] == [
        ("held in part", "held at 1 of 12 points, vacuous at 11; 3 more not tested"),
        ("held", "held at 10 of 10 points"),
        ("violated", "violated at 1 of 80 points, held at 79"),
    ]
    assert [answer(*item) for item in groups.items()] == [
        "None of the paper's claims is violated (2 tested: 1 held throughout, 1 held in part).",
        "1 of mdlsweep's own claims is violated: own.",
    ]
    assert answer(Source.PAPER, entries([])[Source.PAPER]) == "This sweep tests none of the paper's claims."


def test_sides_with_no_point_in_common_are_refused():
    x = xr.DataArray([1, 2], {"n": [10, 20]})
    with pytest.raises(SweepError, match="no value of n in common"):
        check(x[:1], x[1:])
