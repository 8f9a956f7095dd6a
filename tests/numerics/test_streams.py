import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from mdlsweep.numerics import streams
from mdlsweep.numerics.streams import BLOCK, generator, normals


@pytest.fixture(scope="module")
def draws():
    return normals("test", (0,), 0, 2_000_000, 4)


def assert_counts(counts, probabilities):
    """Pearson's statistic is within four standard errors of its mean."""
    expected, freedom = counts.sum() * probabilities / probabilities.sum(), len(counts) - 1
    assert abs(np.sum((counts - expected) ** 2 / expected) - freedom) < 4 * np.sqrt(2 * freedom)


def test_values_are_pinned():
    """Stored cells stand for these streams, so a library that changes them must be noticed."""
    assert generator("pin", 1, 2).standard_normal(2) == pytest.approx(
        [0.5786803266598868, 0.658679292805631], rel=1e-14
    )
    assert normals("pin", (1, 2), 10_239, 10_240, 2)[0] == pytest.approx(
        [0.061233496843344115, 1.0036687357759035], rel=1e-11
    )


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.integers(0, 3 * BLOCK), st.integers(0, 2 * BLOCK), st.integers(1, 7))
def test_any_range_is_a_slice_of_a_larger_one(start, length, width):
    whole = normals("test", (3,), 0, 5 * BLOCK, width)
    assert np.array_equal(normals("test", (3,), start, start + length, width), whole[start : start + length])


def test_purpose_and_key_name_a_stream():
    names = [("a", 1, 23), ("a", 12, 3), ("b", 1, 23), ("a", 1, 23, 0), ("a", 10**15), ("a",)]
    assert len({generator(*name).random() for name in names}) == len(names)
    assert len({normals(name[0], name[1:], 0, 1, 1).item() for name in names}) == len(names)
    assert generator("a", np.int64(1)).random() == generator("a", 1).random()


def test_the_bits_are_numpys_sfc64():
    reference = np.random.SFC64(5)
    state = reference.state["state"]["state"]
    for expected in reference.random_raw(20):
        bits, state = streams._step(tuple(map(np.uint64, state)))
        assert bits == expected


def test_the_top_layer_has_the_area_of_the_others():
    edges = streams._EDGES
    areas = edges[1:-1] * np.diff(np.exp(-(edges[1:] ** 2) / 2))
    assert areas == pytest.approx(edges[0] * np.exp(-(edges[1] ** 2) / 2), rel=1e-9)


def test_the_distribution_is_normal(draws):
    assert_counts(np.bincount((special.ndtr(draws.ravel()) * 2000).astype(int)), np.ones(2000))
    for power, mean, variance in [(1, 0, 1), (2, 1, 2), (4, 3, 96)]:
        assert abs(np.mean(draws**power) - mean) < 4 * np.sqrt(variance / draws.size)


def test_the_tails_are_normal():
    """Beyond the last layer, at 4.04, values come from another sampler."""
    edges = np.array([3.2, 3.5, 3.8, 4.04, 4.2, 4.4, 4.7, np.inf])
    counts = np.zeros((2, len(edges) - 1))
    for seed in range(100):
        x = normals("tails", (seed,), 0, 1_000_000, 1)
        x = x[np.abs(x) > edges[0]]
        counts += [np.histogram(x, edges)[0], np.histogram(-x, edges)[0]]
    expected = -1e8 * np.diff(special.ndtr(-edges))
    assert np.all(np.abs(counts - expected) < 4 * np.sqrt(expected))


@pytest.mark.parametrize("lag", [1, 4, 4 * BLOCK])
def test_neighbours_are_independent(draws, lag):
    bins = (special.ndtr(draws.ravel()[:2_000_000]) * 20).astype(int)
    assert_counts(np.bincount(20 * bins[lag:] + bins[:-lag]), np.ones(400))


def test_the_first_values_of_neighbouring_blocks_and_seeds_are_independent(draws):
    by_seed = np.array([normals("test", (seed,), 0, 1, 1).item() for seed in range(8000)])
    for firsts in (draws[::BLOCK, 0], by_seed):
        bins = (special.ndtr(firsts) * 8).astype(int)
        assert_counts(np.bincount(8 * bins[1:] + bins[:-1]), np.ones(64))
