import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdlsweep.estimators.search import branching, solve
from mdlsweep.estimators.search.budget import DEFAULT_NODES
from mdlsweep.estimators.search.solve import minimise, rounded_minimum_norm
from tests.estimators.search.problems import SEEDED, cell_search_problem, regression, small_problems
from tests.estimators.search.references import brute_force, excess, scip, sphere_decode


def tolerance(H):
    return 1.01e-9 * H.max()


def without_heuristics(patch):
    """Tabu search nearly always finds the minimiser, which would hide a proof that proves anything."""
    for module in (solve, branching):
        patch.setattr(module, "tabu_search", lambda problem, start, patience: start)


@SEEDED
@given(small_problems())
def test_small_problems_are_solved_and_proved(problem):
    H, b, counts = problem
    solution = minimise(H, b, counts, DEFAULT_NODES)
    assert solution.point.dtype == np.int64
    assert ((solution.point >= 0) & (solution.point < counts)).all()
    assert solution.gap == 0
    assert excess(H, b, solution.point, brute_force(*problem)) <= tolerance(H)


@SEEDED
@given(small_problems(), st.sampled_from([0, 1, 5, 20, 5000]))
def test_the_gap_covers_the_true_excess_at_any_budget(problem, nodes):
    H, b, _ = problem
    with pytest.MonkeyPatch.context() as patch:
        without_heuristics(patch)
        solution = minimise(*problem, nodes)
    assert 0 <= solution.nodes <= nodes
    assert excess(H, b, solution.point, brute_force(*problem)) <= solution.gap + tolerance(H)


@SEEDED
@given(small_problems(), st.sampled_from([2**18, 8]), st.sampled_from([10_000, 30_000, 10**9]))
def test_branching_alone_finds_the_minimiser_or_bounds_it(problem, memory, nodes):
    H, b, _ = problem
    with pytest.MonkeyPatch.context() as patch:
        without_heuristics(patch)
        patch.setattr(branching, "walk", lambda certificate, room, limit: (None, 0, False))
        patch.setattr(branching.Effort, "hopeless", lambda self, excess: False)
        patch.setattr(branching, "MOST_OPEN_COORDINATES", memory)
        solution = minimise(*problem, nodes)
    assert solution.gap == 0 or nodes < 10**9
    assert excess(H, b, solution.point, brute_force(*problem)) <= solution.gap + tolerance(H)


@pytest.mark.parametrize("count", [10**7, 10**12, 2**45])
@pytest.mark.parametrize("seed", range(4))
def test_huge_axes_lose_no_precision(count, seed):
    H, b, counts = regression(4, 8, count, seed)
    solution = minimise(H, b, counts, DEFAULT_NODES)
    assert solution.gap == 0
    steps = np.indices([5] * 4).reshape(4, -1).T - 2
    assert min(excess(H, b, solution.point + step, solution.point) for step in steps) == 0


def test_a_near_tie_far_from_the_origin_is_broken_correctly():
    # The two best points differ by 2e-7, where the objective's own rounding error is 0.1.
    H, centre = np.array([[4.0, 1.0], [1.0, 4.0]]), np.array([9_000_000.5, 8_000_000.0])
    for nudge, expected in [(-1e-7, 9_000_000), (1e-7, 9_000_001)]:
        solution = minimise(H, H @ centre + [nudge, 0], np.full(2, 2 * 10**7), DEFAULT_NODES)
        assert (solution.point.tolist(), solution.gap) == ([expected, 8_000_000], 0)


def test_a_near_tie_far_from_the_start_is_broken_correctly(monkeypatch):
    # The start is (0, 2e7); the minimum over the face z₁ = 0 is at z₂ = 5e6 + ½ + nudge/4.
    without_heuristics(monkeypatch)
    H, b = np.array([[4.0, 3.0], [3.0, 4.0]]), np.array([-2e7, 2e7 + 2])
    for nudge, expected in [(-1e-6, 5_000_000), (1e-6, 5_000_001)]:
        solution = minimise(H, b + np.array([0, nudge]), np.full(2, 10**8), DEFAULT_NODES)
        assert (solution.point.tolist(), solution.gap) == ([0, expected], 0)


@pytest.mark.parametrize("seed", range(6))
def test_a_minimum_far_outside_a_huge_box_is_proved_on_its_faces(seed):
    H, _, counts = regression(6, 9, 10**7, seed)
    b = H @ np.random.default_rng(seed).uniform(-2e7, 3e7, 6)
    solution = minimise(H, b, counts, DEFAULT_NODES)
    assert solution.gap == 0
    around = solution.point + np.indices([3] * 6).reshape(6, -1).T - 1
    inside = around[((around >= 0) & (around < counts)).all(axis=1)]
    assert len(inside) < len(around)
    assert min(excess(H, b, z, solution.point) for z in inside) == 0


def test_a_singular_problem_on_huge_axes_has_a_small_honest_gap():
    H, b, counts = regression(20, 5, 10**5, seed=0)
    solution = minimise(H, b, counts, DEFAULT_NODES)
    residual = H @ solution.point - b
    above_least_squares = residual @ np.linalg.pinv(H, 1e-10) @ residual
    assert above_least_squares - 1e-3 <= solution.gap <= above_least_squares + 0.2


@pytest.mark.parametrize(
    ("H", "b", "counts", "expected"),
    [
        (np.empty((0, 0)), [], [], []),
        (np.eye(2), [5, 5], [1, 1], [0, 0]),
        ([[2]], [5.2], [10], [3]),
        (np.zeros((3, 3)), [1, -1, 0], [5, 5, 5], [4, 0, 2]),
        (np.diag([0, 1, 1]), [1, 1.9, 7], [3, 9, 1], [2, 2, 0]),
    ],
)
def test_degenerate_problems(H, b, counts, expected):
    solution = minimise(H, b, counts, 100)
    assert (solution.point.tolist(), solution.gap) == (expected, 0)


def test_among_exact_ties_the_minimum_norm_point_is_kept():
    # Every point with z₁ + z₂ = 14 fits exactly, and (6, 8) is the nearest to the centre (4, 6).
    solution = minimise(np.ones((2, 2)), np.full(2, 14.0), np.array([9, 13]), DEFAULT_NODES)
    assert (solution.point.tolist(), solution.gap) == ([6, 8], 0)


@pytest.mark.parametrize("n", [1, 10, 30, 100])
def test_the_start_is_the_rounded_pseudo_inverse_solution(n):
    H, b, counts = regression(30, n, 200, seed=0)
    centre = (counts - 1) / 2
    expected = np.clip(np.rint(centre + np.linalg.pinv(H, 1e-12) @ (b - H @ centre)), 0, counts - 1)
    assert np.array_equal(rounded_minimum_norm(H, b, counts - 1.0), expected)


@pytest.mark.parametrize(
    ("d", "n", "alpha", "sigma"),
    [
        (5, 25, 2, 0.1),
        (7, 100, 1.1, 1),
        (7, 300, 4, 1),
        (8, 100, 2, 1),
        (8, 10_000, 2, 0.01),
        (10, 1000, 4, 1),
    ],
)
def test_cells_agree_with_sphere_decoding(d, n, alpha, sigma, monkeypatch):
    problem = cell_search_problem(d, 1024, n, alpha, sigma, 2)
    reference = sphere_decode(*problem, 10**9)
    assert reference.proved
    assert np.array_equal(minimise(*problem, DEFAULT_NODES).point, reference.point)
    without_heuristics(monkeypatch)
    solution = minimise(*problem, DEFAULT_NODES)
    assert (solution.point.tolist(), solution.gap) == (reference.point.tolist(), 0)


def test_a_cell_agrees_with_scip():
    problem = cell_search_problem(4, 256, 200, 2, 1, 0)
    reference = scip(*problem, 600)
    assert reference.proved
    assert np.array_equal(minimise(*problem, DEFAULT_NODES).point, reference.point)


@pytest.mark.parametrize(
    ("d", "m", "n"), [(10, 256, 1000), (10, 1024, 300), (10, 1024, 100), (20, 1000, 10_000)]
)
def test_the_default_budget_proves_usual_cells(d, m, n):
    for seed, alpha in enumerate([1.1, 2, 4]):
        assert minimise(*cell_search_problem(d, m, n, alpha, 1, seed), DEFAULT_NODES).gap == 0


@pytest.mark.parametrize("seed", range(3))
def test_more_nodes_never_do_worse_and_prove_in_the_end(seed, monkeypatch):
    without_heuristics(monkeypatch)
    H, b, counts = regression(70, 200, 3, seed)
    solutions = [minimise(H, b, counts, nodes) for nodes in (0, 10**4, 10**5, 10**6, 10**9)]
    gaps = [solution.gap for solution in solutions]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[0] > gaps[-1] == 0
    for solution in solutions:
        assert 0 <= excess(H, b, solution.point, solutions[-1].point) <= solution.gap


@pytest.mark.parametrize(("D", "n"), [(230, 100), (230, 500), (860, 1000)])
def test_hopeless_problems_spend_little_and_still_beat_rounding(D, n):
    H, b, counts = regression(D, n, 3, seed=0)
    solution = minimise(H, b, counts, DEFAULT_NODES)
    assert solution.nodes < DEFAULT_NODES / 20
    start = rounded_minimum_norm(H, b, counts - 1.0)
    assert start @ (H @ start - 2 * b) > solution.point @ (H @ solution.point - 2 * b) + 1
    residual = H @ solution.point - b
    assert 0 < solution.gap <= residual @ np.linalg.pinv(H, 1e-10, hermitian=True) @ residual + 0.5


def test_the_result_ignores_memory_layout_and_earlier_calls_and_leaves_its_inputs():
    H, b, counts = regression(65, 150, 3, seed=0)
    first = minimise(H, b, counts, 10**5)
    for array in (H, b, counts):
        array.setflags(write=False)
    minimise(*regression(65, 100, 4, seed=1), 10**5)
    again = minimise(np.asfortranarray(H), b, counts, 10**5)
    assert (again.point.tolist(), again.gap, again.nodes) == (first.point.tolist(), first.gap, first.nodes)


@pytest.mark.parametrize(
    ("H", "b", "counts", "nodes", "cause"),
    [
        (np.eye(3), [0, 0], [2, 2], 1, "D×D"),
        (np.eye(2), [0, np.nan], [2, 2], 1, "finite"),
        (np.eye(2), [0, 0], [2, 0], 1, "counts"),
        (np.eye(2), [0, 0], [2, 2.5], 1, "counts"),
        (np.eye(2), [0, 0], [2, 2**60], 1, "counts"),
        (np.eye(2), [0, 0], [2, 2], -1, "nodes"),
        ([[1, 2], [2, 1]], [0, 0], [2, 2], 1, "semi-definite"),
        ([[0, 0.5], [0.5, 0]], [0, 0], [2, 2], 1, "semi-definite"),
    ],
)
def test_bad_input_is_refused_by_name(H, b, counts, nodes, cause):
    with pytest.raises(ValueError, match=cause):
        minimise(H, b, counts, nodes)
