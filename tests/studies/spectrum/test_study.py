import numpy as np
import pytest
from scipy.linalg import subspace_angles

import mdlsweep
from mdlsweep import theory
from mdlsweep.errors import SweepError
from mdlsweep.statuses import reasons
from mdlsweep.studies.gram import spec as gram
from mdlsweep.studies.spectrum.spec import KIND, SpectrumSettings
from mdlsweep.sweep.protocol import Settings
from tests.models import paper
from tests.support import sweep

GRID = {"d": [2, 5], "m": [7, 20, 101, 401], "seeds": 2}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return tmp_path_factory.mktemp("spectrum")


@pytest.fixture(scope="module")
def tree(results):
    ranks = {"leading": "leading", "few": "3", "more": 30, "all": "all"}
    return sweep({name: {"kind": "spectrum", "ranks": value} for name, value in ranks.items()}, GRID, results)


@pytest.mark.parametrize(("d", "m"), [(2, 7), (2, 401), (5, 20), (5, 101), (5, 401)])
def test_cells_follow_from_their_replayed_weights(tree, results, d, m):
    W = mdlsweep.replay(results, "all", d=d, m=m, seed=1)["weights"].values
    cell, J, U = tree["all"].sel(d=d, m=m, seed=1), paper.fisher(W), paper.refined(W)
    values, vectors = np.linalg.eigh(J)
    D = len(U)
    assert np.all(np.abs(cell["eigenvalue"][:m] - values[::-1]) <= cell["eigenvalue_error"][:m])
    assert np.all(cell["eigenvalue_error"][:D] <= 1e-9 * cell["eigenvalue"][:D])
    assert cell["eigenvalue"][m:].isnull().all()
    expected = {
        "trace": J.trace(),
        "leading_share": values[-D:].sum() / J.trace(),
        "remainder_trace": np.trace(J - U.T * theory.approx_eigenvalues(d) @ U),
    }
    assert {name: cell[name].item() for name in expected} == pytest.approx(expected, rel=1e-9)
    angle = subspace_angles(U.T, vectors[:, -D:]).max()
    assert cell["subspace_angle"].item() == pytest.approx(angle, rel=1e-4, abs=1e-12)


def test_ranks_change_the_length_and_no_leading_value(tree):
    assert {name: node.sizes["rank"] for name, node in tree.children.items()} == {
        "leading": 20,
        "few": 3,
        "more": 30,
        "all": 401,
    }
    cells = {name: node.sel(d=2, m=401, seed=0) for name, node in tree.children.items()}
    for name, count in [("leading", 5), ("few", 3), ("more", 30)]:
        assert cells[name]["eigenvalue"].count() == count
        assert np.array_equal(cells[name]["eigenvalue"][:count], cells["all"]["eigenvalue"][:count])
        assert cells[name]["leading_share"] == cells["all"]["leading_share"]


def test_a_network_narrower_than_d_is_undefined(tree):
    cube = tree["leading"].to_dataset()
    assert (cube.status == np.where((cube.d == 5) & (cube.m == 7), 2, 1)[..., None]).all()
    assert "m = 7 is below D = 20" in reasons(cube).sel(d=5, m=7, seed=0).item()
    assert cube.eigenvalue.sel(d=5, m=7).isnull().all()


def test_a_cell_does_not_depend_on_the_grid(tree):
    alone = sweep({"spectrum": {"d": 5, "m": 401, "seeds": [1]}})["spectrum"]
    for name in ("eigenvalue", "eigenvalue_error", "subspace_angle"):
        assert np.array_equal(alone[name].squeeze(), tree["leading"][name].sel(d=5, m=401, seed=1))


def test_wide_networks_approach_the_limit_and_not_the_approximation():
    cube = sweep({"spectrum": {"d": 3, "m": 3000, "seeds": 30}})["spectrum"].to_dataset().squeeze()
    quadratic = cube.sel(rank=cube.degree == 2).mean("rank")
    mean, error = quadratic.eigenvalue.mean(), quadratic.eigenvalue.std() / np.sqrt(30)
    assert abs(mean - quadratic.limit_eigenvalue) < 4 * error < 0.05 * mean
    assert mean - quadratic.approx_eigenvalue > 10 * error


@pytest.mark.parametrize("ranks", [0, 2.5, "al", True, None, [3]])
def test_bad_ranks_are_refused(ranks):
    with pytest.raises(SweepError, match=r"ranks.*leading, all or a count"):
        sweep({"spectrum": {"ranks": ranks}}, GRID)


def test_a_dense_matrix_that_cannot_fit_is_refused_before_any_work():
    with pytest.raises(SweepError, match="dense"):
        sweep({"spectrum": {"d": 5, "m": 1e6, "seeds": 1, "ranks": "all"}})


def test_above_exact_width_the_error_is_statistical_and_the_cube_says_so(tree):
    keys = {"kind": "spectrum", "exact_width": 101}
    found = sweep({"wide": keys, "more": keys | {"ranks": 30}}, GRID)
    wide, exact = found["wide"].to_dataset(), tree["leading"].to_dataset()
    assert wide.sel(m=[7, 20, 101]).equals(exact.sel(m=[7, 20, 101]))
    np.testing.assert_equal(wide.error_proven.sel(d=5, seed=0).values, [np.nan, 1, 1, 0])
    wide, exact = wide.sel(m=401), exact.sel(m=401)
    share = abs(wide.eigenvalue - exact.eigenvalue) / wide.eigenvalue_error
    assert share.count() == 50
    assert 0.01 < share.max() < 1
    assert wide.subspace_angle.isnull().all()
    for name in ("trace", "remainder_trace", "leading_share"):
        np.testing.assert_allclose(wide[name], exact[name], rtol=3e-4)
    assert found["more"].to_dataset().equals(tree["more"].to_dataset())


def test_a_wide_cell_costs_what_its_gram_cell_does_and_depends_on_no_other_width():
    cost = KIND.cost({"d": [5], "m": [10**9]}, SpectrumSettings())
    assert cost[:2] == gram.KIND.cost({"d": [5], "m": [10**9]}, Settings())[:2]
    both, alone = (sweep({"spectrum": {"d": 3, "m": m, "seeds": 1}})["spectrum"] for m in ([3e5, 5e5], 5e5))
    assert np.array_equal(both.eigenvalue.sel(m=500_000), alone.eigenvalue.sel(m=500_000))


def test_infinite_width_is_the_limit_of_finite_ones():
    grid = {"d": 3, "m": [4e6, "inf"], "seeds": 1}
    tree = sweep({"spectrum": {}, "more": {"kind": "spectrum", "m": "inf", "ranks": 40}}, grid)
    finite, limit = (tree["spectrum"].to_dataset().sel(m=m) for m in (4e6, np.inf))
    for name in ("eigenvalue", "trace", "remainder_trace", "leading_share"):
        np.testing.assert_allclose(finite[name], limit[name], rtol=5e-3)
    assert (limit.error_proven.item(), limit.subspace_angle.item()) == (1, 0)
    assert (tree["more"].eigenvalue == tree["more"].limit_eigenvalue).sum() == 40
    with pytest.raises(SweepError, match="ranks cannot be all"):
        sweep({"spectrum": {"ranks": "all"}}, grid)
